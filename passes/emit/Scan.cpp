// Scans. The chunks share out strips of columns, and each goes down its own.

#include "skerry/passes/emit/Task.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::emit;

/// Goes down the columns in the lanes, in one cell of the first axis.
static void runColumns(Emitter &e, skc::ScanOp scan, Index outer,
                       Lanes column) {
  IndexBuilder &b = e.getBuilder();
  Block &step = scan.getStep().front();
  ValueRange extents = skc::getExtents(scan.getBuffer());
  ValueRange indices = step.getArguments().take_front(3),
             state = step.getArguments().drop_front(3);
  Index length = e.getUniform(extents[1]);
  Values zeros = llvm::map_to_vector(state, [&](Value part) {
    return e.getIdentity(skc::Combiner::Sum, part.getType());
  });
  e.bind(indices[0], Lanes{outer});
  e.bind(indices[2], column);
  e.forEach({b.index(0), length}, 1, zeros, [&](Index i, ValueRange last) {
    e.bind(indices[1], Lanes{i});
    e.bind(state, last);
    Values next = e.emitBlock(step);
    e.write(e.getUniform(scan.getBuffer()),
            getElementTypeOrSelf(scan.getBuffer()),
            e.add({(outer * length + i) * e.getUniform(extents[2])}, column),
            ValueRange(next).drop_front(state.size()));
    next.truncate(state.size());
    return next;
  });
}

void emit::emitParallel(Kernel &kernel, skc::ScanOp scan) {
  assert(scan.getChunks() && "a scan has no schedule");
  Emitter &caller = kernel.getCaller();
  IndexBuilder &outer = caller.getBuilder();
  ValueRange extents = skc::getExtents(scan.getBuffer());
  skc::LanesAttr lanes = scan.getLanesAttr();
  int64_t width = lanes ? std::max(lanes.getMain(), lanes.getTail()) : 1;
  Index across = caller.getUniform(extents[2]).ceilDiv(width);
  Index strips = caller.getUniform(extents[0]) * across;
  Real work = asReal(outer, strips * caller.getUniform(extents[1])) *
              (width * *scan.getWork());
  Index chunks = countChunks(outer, scan.getChunksAttr(), work).min(strips);
  Index share = strips.ceilDiv(chunks.max(1));

  Task task(kernel);
  Emitter &e = task.getEmitter();
  Index first = task.getChunk() * task.import(share);
  e.forEach({first, (first + task.import(share)).min(task.import(strips))}, 1,
            [&](Index strip) {
              if (!lanes)
                return runColumns(e, scan, strip, {e.getBuilder().index(0)});
              Index cell = strip / task.import(across),
                    left = strip % task.import(across) * width;
              e.forVectors(
                  {left, (left + width).min(e.getUniform(extents[2]))}, lanes,
                  [&](Lanes column) { runColumns(e, scan, cell, column); });
            });
  task.run(chunks);
}
