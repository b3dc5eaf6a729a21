// What `skerry-schedule` writes on a kernel, and `skerry-lower-to-loops` obeys.
// A choice that depends on sizes is given by its thresholds.

#ifndef SKERRY_DIALECT_INTERNAL_SCHEDULEATTRS_TD
#define SKERRY_DIALECT_INTERNAL_SCHEDULEATTRS_TD

include "skerry/dialect/internal/Base.td"

class Skc_ScheduleAttr<string name, dag fields, string text>
    : AttrDef<Skc_Dialect, name> {
  let mnemonic = !tolower(name);
  let parameters = fields;
  let description = text;
  let assemblyFormat = "`<` struct(params) `>`";
}

defvar Skc_Number = "int64_t";
defvar Skc_Optional = DefaultValuedParameter<"int64_t", "0">;
defvar Skc_Flag = DefaultValuedParameter<"bool", "false">;

//===----------------------------------------------------------------------===//
// Vectors and blocks
//===----------------------------------------------------------------------===//

def Skc_Lanes : Skc_ScheduleAttr<"Lanes",
    (ins Skc_Number:$main, Skc_Optional:$middle, Skc_Number:$tail,
         Skc_Flag:$pieces), [{
  The iterations are the lanes of vectors, which step through any loops inside
  together: `main` at a time and then `middle` at a time, unless those are 0, and
  the rest `tail` at a time under a mask. With `pieces`, a tail is stored as a
  few shorter vectors that need none.
}]>;

def Skc_Picks : Skc_ScheduleAttr<"Picks", (ins Skc_Flag:$overrun), [{
  A load that would gather finds and reads each lane's element by itself. A lane
  that is off repeats the last one. With `overrun`, in a short row it reads for
  the next rows' entries instead.
}]>;

def Skc_Tiles : Skc_ScheduleAttr<"Tiles",
    (ins Skc_Number:$rows, Skc_Number:$run, Skc_Number:$block,
         Skc_Number:$columns, Skc_Number:$ahead, Skc_Optional:$square,
         Skc_Optional:$fewRows, Skc_Optional:$fewTerms, Skc_Optional:$groups,
         StringRefParameter<"", [{""}]>:$pairs), [{
  On the loop over the rows of a product. The sums of so many `rows` stay in
  registers for a `run` of terms, and a `block` of rows shares each packed panel
  of the right operand. A `transposed` load of the left one is packed too, for so
  many `columns`, and prefetched `ahead` terms.

  A right operand that lies along the terms is transposed as it is packed, a
  `square` of that side at a time. With the intrinsic `pairs`, both operands are
  packed as pairs of bf16. Nothing is packed if there are only `fewRows`, and then
  the terms take the lanes, or only `fewTerms`.

  If each row sums over entries of its own, a tile's rows are entries of the block
  that share the right operand. Counting from 1, the kernel's survey has their
  `groups` at that position.
}]>;

def Skc_Sweep : Skc_ScheduleAttr<"Sweep", (ins Skc_Number:$block), [{
  The loop changes places with the sum in it: each panel of terms is added to a
  whole `block` of sums before the next is read.
}]>;

def Skc_Panels : Skc_ScheduleAttr<"Panels",
    (ins Skc_Number:$depth, Skc_Number:$run), [{
  On the innermost summed loop of tiles or a sweep. It runs `depth` iterations
  at a time, and the sums are compensated after each `run` of such panels.
}]>;

def Skc_Transpose : Skc_ScheduleAttr<"Transpose",
    (ins Skc_Number:$block, Skc_Number:$square, Skc_Number:$above), [{
  This loop and the one in it run a `block` by a `block` at a time. What their
  `transposed` loads read is first turned in registers, a `square` of that side
  at a time. The next block is prefetched if a buffer is `above` so many bytes.
}]>;

def Skc_Rows : Skc_ScheduleAttr<"Rows",
    (ins Skc_Optional:$gap, Skc_Optional:$vacant, Skc_Optional:$ahead,
         Skc_Optional:$band, Skc_Optional:$longest, Skc_Optional:$run), [{
  On the loop over a pattern's rows, which has a form for each finding of its
  kernel's `survey` whose parameter is not 0.

  With a `gap`, a chunk first runs as if all rows were empty: as one flat loop of
  `vacant` lanes, unless that is 0. Then it runs for the other rows, whose offsets
  it prefetches `ahead` entries. The rows of a `band` are the lanes of a vector,
  as are the entries of a `run`; in both, a `column` load counts up by lane. They
  are for rows of at most `longest` entries or runs.
}]>;

//===----------------------------------------------------------------------===//
// Threads
//===----------------------------------------------------------------------===//

def Skc_Work : Skc_ScheduleAttr<"Work",
    (ins Skc_Number:$each, Skc_Optional:$extra), [{
  The cost of `each` iteration, without the loops in it. A run of the loop costs
  `extra` iterations more than those that are known before the kernel starts.
}]>;

def Skc_Chunks : Skc_ScheduleAttr<"Chunks",
    (ins Skc_Number:$work, Skc_Number:$enough, Skc_Number:$longest,
         Skc_Number:$most, Skc_Optional:$perThread, Skc_Flag:$byEntries), [{
  An outermost loop or a scatter is worth a chunk for each so much `work`, until
  there are `enough`. It gets more, up to `most`, so that none has more work than
  `longest`. The chunks get about as many entries each, or else follow the `cut`s.
  Where those change no result, so many `perThread` are enough.
}]>;

def Skc_Cut : Skc_ScheduleAttr<"Cut",
    (ins Skc_Number:$multiple, DefaultValuedParameter<"int64_t", "1">:$least,
         DefaultValuedParameter<"int64_t", "1">:$enough,
         DefaultValuedParameter<"int64_t", "1">:$pieces), [{
  The loop is cut evenly into the chunks that the loops around it leave wanting.
  Each has a `multiple` of iterations, and at `least` so many. One that has less
  than `enough` is no smaller than if there were so many `pieces`, counting the
  parts of a sum, or that many for each thread if the chunks go by those.
}]>;

def Skc_Parts : Skc_ScheduleAttr<"Parts",
    (ins Skc_Number:$terms, Skc_Number:$sums), [{
  Before any `cut`, the panels in this loop are shared out in parts of at least
  so many `terms`, which keep at most so many partial `sums` in all. A second
  round of chunks adds those up.
}]>;

//===----------------------------------------------------------------------===//
// Scatters
//===----------------------------------------------------------------------===//

def Skc_Copies : Skc_ScheduleAttr<"Copies",
    (ins Skc_Number:$writes, Skc_Number:$most, Skc_Number:$cached), [{
  When the writes are made as they come. With a combiner they are cut into at
  `most` so many runs, each with its own copy of the rows and so many `writes` to
  a row. Rows of at most `cached` bytes in all need only one write each for two
  copies, and are never put in buckets.
}]>;

def Skc_Buckets : Skc_ScheduleAttr<"Buckets",
    (ins Skc_Number:$bytes, Skc_Number:$most, Skc_Number:$batch,
         Skc_Number:$ahead, Skc_Number:$columns, Skc_Number:$sparse,
         Skc_Flag:$values), [{
  Otherwise each chunk owns a bucket of rows, of about so many `bytes` unless
  that makes more than `most`. Unless the writes ascend, each `batch` of them is
  first sorted by bucket. Either the `values` are sorted with them, or the first
  `columns` of each are prefetched `ahead` writes. Only the rows that are written
  go through a table, if there are over `sparse` rows for each write.
}]>;

//===----------------------------------------------------------------------===//
// Caches
//===----------------------------------------------------------------------===//

def Skc_Prefetch : Skc_ScheduleAttr<"Prefetch",
    (ins Skc_Number:$ahead, Skc_Number:$lineAhead, Skc_Number:$above,
         Skc_Number:$scatter, Skc_Number:$outer), [{
  If its buffer is `above` so many bytes, and more than `scatter` percent of its
  indices jump, asks for what a load will read `ahead` iterations of its loop
  later, or of the one so many levels further out as `outer` says. Where it
  reads a run of at most one cache line, that is `lineAhead`.
}]>;

def Skc_Stream : Skc_ScheduleAttr<"Stream",
    (ins Skc_Number:$above, Skc_Number:$traffic, StringRefParameter<>:$fence), [{
  A store's whole lines bypass the caches if its buffer is `above` so many bytes
  and not read by the kernel, and with all the kernel's buffers, counting itself
  twice, above `traffic`. Each chunk then ends with the intrinsic `fence`.
}]>;

#endif // SKERRY_DIALECT_INTERNAL_SCHEDULEATTRS_TD
