/* Skerry's runtime: tensors, patterns, memory and threads, in plain C.
 *
 * The ABI only grows. No function exits, aborts or throws. */
#ifndef SKERRY_RUNTIME_RUNTIME_H
#define SKERRY_RUNTIME_RUNTIME_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define SKERRY_API __attribute__((visibility("default")))

/* Rises whenever this header gains something. */
#define SKERRY_RUNTIME_VERSION 2
#define SKERRY_MAX_RANK 9
#define SKERRY_MAX_THREADS 1024

typedef enum SkerryElement {
  SKERRY_I1, /* one byte: 0 is false. A result's true is 1 */
  SKERRY_I8,
  SKERRY_UI8,
  SKERRY_I16,
  SKERRY_I32,
  SKERRY_I64,
  SKERRY_F16,
  SKERRY_BF16,
  SKERRY_F32,
  SKERRY_F64,
  SKERRY_COMPLEX_F32,
  SKERRY_COMPLEX_F64,
  SKERRY_UI16,
  SKERRY_UI32,
  SKERRY_UI64
} SkerryElement;

typedef enum SkerryFormat { SKERRY_DENSE, SKERRY_CSR, SKERRY_COO } SkerryFormat;

#define SKERRY_DYNAMIC (-1)

/* A tensor type. Every field is 64 bits wide, so it has no padding. */
typedef struct SkerryType {
  int64_t element;   /* SkerryElement */
  int64_t format;    /* SkerryFormat */
  int64_t index;     /* SKERRY_I32 or SKERRY_I64; 0 when dense */
  int64_t denseDims; /* the trailing dense axes of hybrid COO */
  int64_t rank;
  int64_t shape[SKERRY_MAX_RANK]; /* extents, or SKERRY_DYNAMIC */
} SkerryType;

typedef struct SkerryError SkerryError;
typedef struct SkerryContext SkerryContext;
typedef struct SkerryPattern SkerryPattern;
typedef struct SkerryTensor SkerryTensor;

/* A compiled function. It returns null and one new tensor per result, or an
 * error and no tensors. A null context means the default one. */
typedef SkerryError *(*SkerryEntryPoint)(SkerryContext *context,
                                         SkerryTensor *const *arguments,
                                         SkerryTensor **results);

/* ---- For hosts -------------------------------------------------------------
 *
 * A function that can fail returns null or an error, which the caller releases,
 * and sets `*result` to a new reference or, on failure, to null. Every object
 * may be used from many threads at once, and every release accepts null. */

/* The SKERRY_RUNTIME_VERSION of the loaded library. */
SKERRY_API int64_t skerryRuntimeVersion(void);

/* 0 if `element` is no SkerryElement. */
SKERRY_API int64_t skerryElementBytes(int64_t element);
/* Writes a type as MLIR text, in the manner of snprintf: at most `capacity`
 * bytes with the terminator. Returns the length of the whole text. */
SKERRY_API size_t skerryTypePrint(const SkerryType *type, char *text,
                                  size_t capacity);

typedef enum SkerryStatus {
  SKERRY_OK,
  SKERRY_INVALID_INPUT,   /* a bad index, extent, type or pointer */
  SKERRY_OUT_OF_MEMORY,   /* also a size that could never fit */
  SKERRY_INVALID_PROGRAM, /* the compiler refused it */
  SKERRY_UNSUPPORTED,     /* this CPU or runtime cannot run it */
  SKERRY_INTERNAL_ERROR,
  SKERRY_CANCELLED /* see SkerryCancellation */
} SkerryStatus;

/* Copies `message`. Never null, even when memory has run out. */
SKERRY_API SkerryError *skerryErrorCreate(SkerryStatus status,
                                          const char *message);
/* SKERRY_OK for null. */
SKERRY_API SkerryStatus skerryErrorStatus(const SkerryError *error);
/* Lives as long as the error. Empty for null. */
SKERRY_API const char *skerryErrorMessage(const SkerryError *error);
SKERRY_API void skerryErrorRelease(SkerryError *error);

/* A way to end long work early: a call, a compilation, or the making of a
 * pattern or tensor. The host owns it, and starts from zeros. Work that is
 * cancelled frees what it took and returns SKERRY_CANCELLED; work that was
 * about to end may succeed all the same. */
typedef struct SkerryCancellation {
  /* Set by skerryCancel, or when `poll` asks for it. Skerry never clears it. */
  int requested;
  /* Optional. Returns non-zero to cancel. It is called on the watching thread
   * alone, about every 50 ms and never in the first 50 ms of its work, with no
   * lock held. It may use Skerry. If it forks, the child's work is cancelled.
   */
  int (*poll)(void *state);
  void *pollState;
} SkerryCancellation;

/* From now on `cancellation`, or none for null, governs what the calling thread
 * asks of Skerry, in any context. Returns the one that it watched before, which
 * the caller puts back before this one's life ends. It costs nanoseconds.
 * Several threads may watch the same one. */
SKERRY_API SkerryCancellation *
skerryWatchCancellation(SkerryCancellation *cancellation);
/* May be called from any thread, and from a signal handler. */
SKERRY_API void skerryCancel(SkerryCancellation *cancellation);
/* 1 if the calling thread's work is cancelled, otherwise 0. It polls first, if
 * that is due. */
SKERRY_API int skerryIsCancelled(void);

/* One run of a kernel or of a pattern op. Its strings last as long as the code.
 */
typedef struct SkerryStep {
  const char *name, *lines;
  int64_t nanoseconds;
  /* Of a kernel's arrays, or those that a pattern op took. */
  int64_t bytes;
} SkerryStep;

typedef struct SkerryProfiler {
  void (*record)(void *state, const SkerryStep *step);
  void *state;
} SkerryProfiler;

/* From now on `profiler`, or none for null, gets the steps of the calling
 * thread's calls, if their code was compiled with SKERRY_PROFILE. Returns the
 * one that it had before. */
SKERRY_API SkerryProfiler *skerryWatchSteps(SkerryProfiler *profiler);

typedef void (*SkerryTask)(void *argument, int64_t task);

/* A context is where memory and threads come from. Start from zeros, which
 * select the defaults. The callbacks may be called from any thread, until the
 * context and everything made with it have been released. */
typedef struct SkerryContextOptions {
  size_t size; /* sizeof(SkerryContextOptions), which may grow */
  /* At most SKERRY_MAX_THREADS. The default is the environment variable
   * SKERRY_NUM_THREADS, or else the least of OMP_NUM_THREADS, the CPUs that the
   * process may run on, and its container's CPU quota. */
  int64_t threads;
  /* The most freed memory to keep for reuse; negative for none. */
  int64_t poolBytes;

  /* Both or neither. They replace the pool for values and indices, and get each
   * array's exact size, never 0. `alignment` is the least that will do, and
   * divides `bytes`; 64 is fastest. Null means out of memory. */
  void *(*allocate)(void *state, size_t bytes, size_t alignment);
  void (*deallocate)(void *state, void *data, size_t bytes);
  void *allocatorState;

  /* Replaces Skerry's threads. Calls `run(argument, task)` once for each task
   * in [0, tasks), on any threads and in any order, and waits for them all.
   * `tasks` is at most `threads`. It must order memory as starting and joining
   * threads do. */
  void (*parallelFor)(void *state, int64_t tasks, SkerryTask run,
                      void *argument);
  void *parallelForState;
} SkerryContextOptions;

/* Null options select the defaults. Everywhere else, a null context stands for
 * the process's default one. */
SKERRY_API SkerryError *skerryContextCreate(const SkerryContextOptions *options,
                                            SkerryContext **result);
/* Tensors and patterns may outlive their context's handle. */
SKERRY_API void skerryContextRelease(SkerryContext *context);
SKERRY_API int64_t skerryContextThreads(SkerryContext *context);
/* Sets the thread count for later work; 0 selects the default anew. */
SKERRY_API SkerryError *skerryContextSetThreads(SkerryContext *context,
                                                int64_t threads);

typedef enum SkerryStatistic {
  SKERRY_CURRENT_BYTES, /* in live values, indices and temporaries */
  SKERRY_PEAK_BYTES,    /* the most of those since the last reset */
  SKERRY_POOLED_BYTES   /* freed, and kept for reuse */
} SkerryStatistic;

SKERRY_API int64_t skerryContextStatistic(SkerryContext *context,
                                          SkerryStatistic statistic);
SKERRY_API void skerryContextResetPeak(SkerryContext *context);

/* A view of index arrays, which span a tensor's sparse axes only. */
typedef struct SkerryIndices {
  int64_t format; /* SKERRY_CSR (rank 2, or 3 for a batch) or SKERRY_COO */
  int64_t index;  /* the arrays' type: SKERRY_I32 or SKERRY_I64 */
  int64_t rank;
  int64_t shape[SKERRY_MAX_RANK];
  int64_t count; /* of entries */
  /* CSR: where each row starts, and where the last ends. It starts at 0 and
   * runs on through a batch, so B matrices of M rows have B * M + 1. What lies
   * between its end and `count` is spare room, which is not read or counted. */
  const void *offsets;
  /* An array of `count` per axis. CSR has only the last: its columns. */
  const void *coordinates[SKERRY_MAX_RANK];
} SkerryIndices;

/* Checks `indices` and copies them into an immutable pattern of any format and
 * index type. Entries are sorted and repeats merged; the pattern remembers the
 * order they were given in. What is later cached on the pattern takes its
 * memory from this context too. */
SKERRY_API SkerryError *skerryPatternCreate(SkerryContext *context,
                                            const SkerryIndices *indices,
                                            int64_t format, int64_t index,
                                            SkerryPattern **result);
/* The same entries, and the same given order, in a format and index type. */
SKERRY_API SkerryError *skerryPatternConvert(SkerryContext *context,
                                             SkerryPattern *pattern,
                                             int64_t format, int64_t index,
                                             SkerryPattern **result);
SKERRY_API void skerryPatternRetain(SkerryPattern *pattern);
SKERRY_API void skerryPatternRelease(SkerryPattern *pattern);
/* The sorted, unique entries. The arrays live as long as the pattern. */
SKERRY_API void skerryPatternIndices(const SkerryPattern *pattern,
                                     SkerryIndices *indices);
/* How many entries the pattern was given, repeats included. */
SKERRY_API int64_t skerryPatternGivenCount(const SkerryPattern *pattern);
/* 1 if they were given sorted and unique, otherwise 0. */
SKERRY_API int skerryPatternGivenInOrder(const SkerryPattern *pattern);
/* 1 if `indices` hold exactly the shape and entries that the pattern was given,
 * in the same order. Otherwise, or if it is cancelled, 0. It costs one pass. */
SKERRY_API int skerryPatternMatches(SkerryContext *context,
                                    const SkerryPattern *pattern,
                                    const SkerryIndices *indices);
/* Frees what was derived from the pattern, such as its transpose. */
SKERRY_API void skerryPatternClearCache(SkerryPattern *pattern);

typedef enum SkerryTensorFlags {
  /* Never borrow the values, which then need no alignment. */
  SKERRY_COPY_VALUES = 1,
  /* The values are in the pattern's sorted order, not in the given one. */
  SKERRY_SORTED_VALUES = 2
} SkerryTensorFlags;

/* A tensor over `values`. With a null pattern it is dense, of `denseShape`.
 * Otherwise `values` has one row-major block of `denseShape` (rank 0, unless it
 * is hybrid COO) for each entry that the pattern was given, in that order.
 *
 * If that order is sorted and unique, the values are borrowed: they must be
 * aligned for their type, outlive the tensor and not change during a call.
 * Otherwise they are copied into sorted order, and repeats are added (i1: or).
 * In an i1 tensor, any byte other than 0 is true. */
SKERRY_API SkerryError *skerryTensorCreate(SkerryContext *context,
                                           SkerryPattern *pattern,
                                           int64_t element, int64_t denseRank,
                                           const int64_t *denseShape,
                                           const void *values, int64_t flags,
                                           SkerryTensor **result);
/* Likewise, but the tensor owns its values, in sorted order. They start
 * uninitialized: fill them through skerryTensorData. */
SKERRY_API SkerryError *skerryTensorAllocate(SkerryContext *context,
                                             SkerryPattern *pattern,
                                             int64_t element, int64_t denseRank,
                                             const int64_t *denseShape,
                                             SkerryTensor **result);
SKERRY_API void skerryTensorRetain(SkerryTensor *tensor);
SKERRY_API void skerryTensorRelease(SkerryTensor *tensor);

/* The next three results live as long as the tensor. Its type is static. */
SKERRY_API const SkerryType *skerryTensorType(const SkerryTensor *tensor);
/* The values in sorted order; never null. */
SKERRY_API void *skerryTensorData(const SkerryTensor *tensor);
/* Null for a dense tensor. */
SKERRY_API SkerryPattern *skerryTensorPattern(const SkerryTensor *tensor);
/* How many elements skerryTensorData holds. */
SKERRY_API int64_t skerryTensorCount(const SkerryTensor *tensor);
/* Copies out one block for each entry that `pattern` was given, in that order.
 * Each repeat gets its cell's value, as a gradient should. The tensor must have
 * the same entries as `pattern`. */
SKERRY_API SkerryError *skerryTensorCopyAsGiven(SkerryContext *context,
                                                const SkerryTensor *tensor,
                                                SkerryPattern *pattern,
                                                void *values);

/* ---- For generated code only ----------------------------------------------
 *
 * A frame is one call. It holds a reference to every pointer that a function
 * below returns, until skerryFrameRelease or the frame's end, so a failing
 * call leaks nothing. A function that fails records why in the frame and
 * returns null; `where` is the op's source location, which starts the message.
 * Empty arrays are not null. Arrays of a pattern or map have the index type of
 * the pattern they were derived from. */

typedef struct SkerryFrame SkerryFrame;
/* How the entries of a source become those of a derived pattern. */
typedef struct SkerryMap SkerryMap;
/* A number, an array or a pattern for each trip of a loop. */
typedef struct SkerryTape SkerryTape;

/* Null when out of memory; skerryFrameEnd accepts that. */
SKERRY_API SkerryFrame *skerryFrameBegin(SkerryContext *context);
/* Hands the results over if nothing failed; otherwise returns the error. */
SKERRY_API SkerryError *skerryFrameEnd(SkerryFrame *frame,
                                       SkerryTensor **results);
/* Records a failure. Each `{}` in `message` stands for the next value, and each
 * `{:g}` for the double that has its bits. */
SKERRY_API void skerryFrameFail(SkerryFrame *frame, const char *where,
                                const char *message, const int64_t *values);
/* Returns null once the call has failed or is cancelled. A loop that may run
 * long asks now and then, which costs nanoseconds. So may a chunk's body, on
 * any thread: after a null it may return with its work undone. */
SKERRY_API const void *skerryFramePoll(SkerryFrame *frame);
/* These stand around a step. Negative `bytes` mean those that it took. */
SKERRY_API void skerryFrameBeginStep(SkerryFrame *frame);
SKERRY_API void skerryFrameEndStep(SkerryFrame *frame, const char *name,
                                   const char *lines, int64_t bytes);
/* Takes a further reference to a pattern, and returns it. */
SKERRY_API SkerryPattern *skerryFrameRetain(SkerryFrame *frame,
                                            const char *where,
                                            SkerryPattern *pattern);
/* Drops one of the frame's references. */
SKERRY_API void skerryFrameRelease(SkerryFrame *frame, const void *held);

/* Checks an argument against its type and fills `shape`. Returns its values,
 * which last as long as the call and are not to be released. Those of an i1
 * argument are 0 or 1. */
SKERRY_API const void *
skerryFrameArgument(SkerryFrame *frame, SkerryTensor *const *arguments,
                    int64_t position, const SkerryType *type, int64_t *shape);
/* A checked sparse argument's pattern, which is not to be released either. */
SKERRY_API SkerryPattern *skerryArgumentPattern(SkerryTensor *const *arguments,
                                                int64_t position);
/* Memory with the `values` of a donated argument, one of `count`, that the call
 * may change and give as a result. It is the argument's own, unless another
 * argument overlaps that. */
SKERRY_API void *skerryFrameDonation(SkerryFrame *frame, const char *where,
                                     SkerryTensor *const *arguments,
                                     int64_t count, int64_t position,
                                     const void *values);
/* Precedes a change to such memory. If the call fails, those of the `targets`
 * that are among its `rows` get back what they hold now. */
SKERRY_API const void *skerryFrameSaveRows(SkerryFrame *frame,
                                           const char *where, void *values,
                                           int64_t rows, int64_t rowBytes,
                                           const int64_t *targets,
                                           int64_t count);
/* Appends a result over values that were allocated or donated. `pattern` is
 * null for a dense one. Returns null on failure. */
SKERRY_API const void *skerryFrameResult(SkerryFrame *frame,
                                         const SkerryType *type,
                                         const int64_t *shape,
                                         SkerryPattern *pattern, void *values);

/* Uninitialized memory for the product of `extents` elements. */
SKERRY_API void *skerryFrameAllocate(SkerryFrame *frame, const char *where,
                                     int64_t elementBytes, int64_t rank,
                                     const int64_t *extents);

SKERRY_API SkerryTape *skerryFrameTape(SkerryFrame *frame, const char *where);
/* These fill a place of the tape, in any order but only once, and return the
 * tape. The second takes over one of the frame's references. */
SKERRY_API SkerryTape *skerryFrameTapeNumber(SkerryFrame *frame,
                                             const char *where,
                                             SkerryTape *tape, int64_t position,
                                             int64_t number);
SKERRY_API SkerryTape *skerryFrameTapeHeld(SkerryFrame *frame,
                                           const char *where, SkerryTape *tape,
                                           int64_t position, const void *held);
/* The number, or the address, which lives as long as the tape. */
SKERRY_API int64_t skerryTapeRead(const SkerryTape *tape, int64_t position);
/* Copies `row` into `stack`, and releases it. An empty stack is first replaced
 * by one of `count` such rows. Returns the stack. */
SKERRY_API void *skerryFrameStack(SkerryFrame *frame, const char *where,
                                  void *stack, int64_t count, int64_t position,
                                  const void *row, int64_t rowBytes);

typedef void (*SkerryChunkBody)(void *captures, int64_t chunk, void *scratch);
/* Runs each chunk once; a single chunk runs on the calling thread. Bodies that
 * run at the same time get scratch of their own. Returns null on failure. */
SKERRY_API const void *skerryFrameParallelFor(SkerryFrame *frame,
                                              const char *where, int64_t chunks,
                                              int64_t scratchBytes,
                                              SkerryChunkBody body,
                                              void *captures);
/* The same throughout a call. */
SKERRY_API int64_t skerryFrameThreads(SkerryFrame *frame);
/* The first segment of `chunk`, when `count` segments are cut into `chunks`
 * of about equal entries plus segments. Chunk `chunks` starts at `count`. */
SKERRY_API int64_t skerrySplitSegments(const void *offsets, int64_t indexBytes,
                                       int64_t count, int64_t chunk,
                                       int64_t chunks);

/* The percentage of these indices that are near none of the few hundred before
 * them, going by a sample. */
SKERRY_API int64_t skerryMeasureScatter(const void *indices, int64_t indexBytes,
                                        int64_t count);

/* For each of `rows` rows of `length` keys of the type `index`, the positions
 * in it that sort it. Equal keys keep their order. */
SKERRY_API const int64_t *skerryFrameOrder(SkerryFrame *frame,
                                           const char *where, const void *keys,
                                           int64_t index, int64_t rows,
                                           int64_t length);

/* A pattern spans a tensor's sparse axes only. Either format answers every
 * query; what it does not store is derived once and cached on it. */
SKERRY_API int64_t skerryPatternNnz(const SkerryPattern *pattern);
/* Each entry's coordinate along `axis`. */
SKERRY_API const void *skerryFrameCoordinates(SkerryFrame *frame,
                                              const char *where,
                                              SkerryPattern *pattern,
                                              int64_t axis);
/* Where the entries of each cell of the first `axes` axes start, and nnz last.
 * `longest` gets the most entries in one cell. */
SKERRY_API const void *skerryFrameOffsets(SkerryFrame *frame, const char *where,
                                          SkerryPattern *pattern, int64_t axes,
                                          int64_t *longest);

/* What a loop over a pattern's first axis can make use of, and the array that
 * tells how. */
typedef enum SkerryFinding {
  /* Nothing. The array is empty. */
  SKERRY_IRREGULAR,
  /* There are over `gap` rows to an entry. The array has each entry's row. */
  SKERRY_GAPS,
  /* Many rows start a band: `band` rows of at most `longest` entries, each with
   * the columns of the last plus 1. The array has 1 for those, and otherwise 0.
   */
  SKERRY_BANDS,
  /* Most entries are in runs of neighbouring columns, cut at `run` entries. The
   * array has, for each row and one more, where in it the row's runs are. There
   * it has each run's first entry, and nnz last. */
  SKERRY_RUNS
} SkerryFinding;

/* Gives the first finding that holds. `offsets` are those of the first axis.
 * One whose parameter is 0 is not looked for. */
SKERRY_API const void *skerryFrameSurvey(SkerryFrame *frame, const char *where,
                                         SkerryPattern *pattern,
                                         const void *offsets, int64_t gap,
                                         int64_t band, int64_t longest,
                                         int64_t run, int64_t *finding);

/* The same entries in the same order, under another shape of as many cells,
 * format or index type. Fails if a coordinate or nnz overflows that type. */
SKERRY_API SkerryPattern *
skerryFrameReshape(SkerryFrame *frame, const char *where,
                   SkerryPattern *pattern, int64_t format, int64_t index,
                   int64_t rank, const int64_t *shape);
/* Each entry becomes a full block over `rank` more axes. The result is COO
 * with `i64` indices. */
SKERRY_API SkerryPattern *skerryFrameExpand(SkerryFrame *frame,
                                            const char *where,
                                            SkerryPattern *pattern,
                                            int64_t rank, const int64_t *block);
/* The union or intersection of two patterns of one shape, format and index
 * type; `left` itself if they are equal. */
SKERRY_API SkerryPattern *
skerryFrameMerge(SkerryFrame *frame, const char *where, SkerryPattern *left,
                 SkerryPattern *right, int64_t intersect);
/* The cells in which the product of two matrices, or of two batches of them,
 * has a term. Unless `mask` is null, only those that it has too. A result that
 * overflows its index type or memory is refused before it is made. */
SKERRY_API SkerryPattern *
skerryFrameMultiply(SkerryFrame *frame, const char *where, SkerryPattern *left,
                    SkerryPattern *right, SkerryPattern *mask, int64_t format,
                    int64_t index);
/* Such operands and any cells of their product, as three CSR matrices with the
 * same entries in the same order, whose extents are within a few times those
 * entries. Gives number `which` of them, and its rows, or for the last its
 * columns. */
SKERRY_API SkerryPattern *
skerryFrameCompact(SkerryFrame *frame, const char *where, SkerryPattern *left,
                   SkerryPattern *right, SkerryPattern *product, int64_t which,
                   int64_t *extent);
/* A `stencil` has four numbers for each of up to four axes: the kernel's
 * extent, the stride, the padding before, and the dilation. Through tap t, the
 * output o takes the input o * stride - padding + t * dilation. None of these
 * may overflow. This gives the outputs within `shape` that take an entry. */
SKERRY_API SkerryPattern *
skerryFrameReach(SkerryFrame *frame, const char *where, SkerryPattern *inputs,
                 const int64_t *stencil, const int64_t *shape);
/* COO with `i64` indices, that has [o, t, i] if entry o of `outputs` takes
 * entry i of `inputs` through number t of the `taps`. */
SKERRY_API SkerryPattern *
skerryFramePairs(SkerryFrame *frame, const char *where, SkerryPattern *inputs,
                 SkerryPattern *outputs, int64_t taps, const int64_t *stencil);
/* The entries of each `block` of rows, in groups that share their second
 * coordinate. For block b, the array has at 2b and 2b + 1 a range of its own
 * positions. At each of those and the next it has a group's range, in which
 * stand each member's entry and then its row. */
SKERRY_API const int64_t *skerryFrameGroups(SkerryFrame *frame,
                                            const char *where,
                                            SkerryPattern *pattern,
                                            int64_t block);
/* The cells of a dense array of bytes that are not 0. */
SKERRY_API SkerryPattern *
skerryFrameNonzeros(SkerryFrame *frame, const char *where, const uint8_t *mask,
                    int64_t format, int64_t index, int64_t rank,
                    const int64_t *shape);
/* For each entry of `to`, its position in `from` or -1, in `from`'s index
 * type. The two have one shape. If they hold the same entries, `same` gets 1
 * and the array is empty. */
SKERRY_API const void *skerryFrameAlign(SkerryFrame *frame, const char *where,
                                        SkerryPattern *from, SkerryPattern *to,
                                        int64_t *same);

/* Result axis i is the source's axis perm[i]. */
SKERRY_API SkerryMap *skerryFramePermute(SkerryFrame *frame, const char *where,
                                         SkerryPattern *pattern, int64_t format,
                                         const int64_t *perm);
/* The window of `shape` at `starts`, which lies inside the source. */
SKERRY_API SkerryMap *skerryFrameWindow(SkerryFrame *frame, const char *where,
                                        SkerryPattern *pattern,
                                        const int64_t *starts,
                                        const int64_t *shape);
/* The cells of the first `axes` axes that hold an entry, as COO. With 0 axes,
 * the result has the shape [1]. Entries keep their order, so this map needs no
 * sources. */
SKERRY_API SkerryMap *skerryFramePrefix(SkerryFrame *frame, const char *where,
                                        SkerryPattern *pattern, int64_t axes);
/* Checks, sorts and merges `coordinates[rank, count]`. The map's arrays have
 * the type `index`. The context keeps the maps of coordinates that recur. */
SKERRY_API SkerryMap *skerryFrameAssemble(SkerryFrame *frame, const char *where,
                                          const int64_t *coordinates,
                                          int64_t count, int64_t format,
                                          int64_t index, int64_t rank,
                                          const int64_t *shape);

SKERRY_API SkerryPattern *
skerryFrameMapPattern(SkerryFrame *frame, const char *where, SkerryMap *map);
/* The source entries in the result's order; repeats keep their order. */
SKERRY_API const void *skerryFrameMapSources(SkerryFrame *frame,
                                             const char *where, SkerryMap *map);
/* For each source entry, the result entry that it went to, or -1. */
SKERRY_API const void *skerryFrameMapTargets(SkerryFrame *frame,
                                             const char *where, SkerryMap *map);
/* For a prefix or assembly: where each result entry's sources start, and
 * their count last. `longest` gets the most sources of one entry. */
SKERRY_API const void *skerryFrameMapOffsets(SkerryFrame *frame,
                                             const char *where, SkerryMap *map,
                                             int64_t *longest);

/* ---- For libraries that generated code calls, such as that of Solvers.h ---
 */

typedef void (*SkerryDestructor)(void *object);

/* Records a failure that has a SkerryStatus, and a message as it stands. */
SKERRY_API void skerryFrameFailWith(SkerryFrame *frame, const char *where,
                                    int64_t status, const char *message);
/* Has the frame hold `object`, and returns it. On failure it is destroyed. */
SKERRY_API void *skerryFrameAdopt(SkerryFrame *frame, const char *where,
                                  void *object, SkerryDestructor destroy);
/* Caches `object` on the pattern, or destroys it if the key has one already. */
SKERRY_API void skerryPatternKeep(SkerryPattern *pattern, int64_t key,
                                  void *object, int64_t bytes,
                                  SkerryDestructor destroy);
/* Hands it back, to one caller alone. Null if there is none. */
SKERRY_API void *skerryPatternTake(SkerryPattern *pattern, int64_t key);

#ifdef __cplusplus
}
#endif

#endif /* SKERRY_RUNTIME_RUNTIME_H */
