// The memory and the parallel loops of one operation.
#pragma once

#include "skerry/runtime/internal/Cancellation.h"
#include "skerry/runtime/internal/Context.h"
#include "skerry/runtime/internal/Types.h"

#include <algorithm>
#include <vector>

namespace skerry::runtime {

struct Range {
  int64_t size() const { return end - begin; }
  int64_t begin, end;
};

/// Part `part` of `whole`, cut into `parts` whose sizes differ by at most one.
inline Range cut(Range whole, int64_t part, int64_t parts) {
  int64_t size = whole.size() / parts, longer = whole.size() % parts;
  int64_t begin = whole.begin + part * size + std::min(part, longer);
  return {begin, begin + size + (part < longer)};
}

/// The first number in `range` of which `isBefore` is false, or its end.
template <typename Predicate>
int64_t partitionPoint(Range range, Predicate isBefore) {
  while (range.size() > 0) {
    int64_t middle = range.begin + range.size() / 2;
    if (isBefore(middle))
      range.begin = middle + 1;
    else
      range.end = middle;
  }
  return range.begin;
}

/// A range, cut into at least one chunk.
struct Chunks {
  Range operator[](int64_t chunk) const { return cut(whole, chunk, count); }
  Range whole;
  int64_t count;
};

class Executor {
public:
  /// The fewest cheap steps that are worth handing to another thread.
  static constexpr int64_t defaultGrain = 1 << 15;
  /// The most grains between two checks for cancellation: some milliseconds.
  static constexpr int64_t grainsPerCheck = 64;

  /// What is cached on a pattern takes the memory of the pattern's context,
  /// but the threads of the caller's.
  Executor(SkerryContext &memory, SkerryContext &caller)
      : memory(memory), caller(caller) {}
  explicit Executor(SkerryContext &context) : Executor(context, context) {}

  Ref<Buffer> allocate(int64_t count, int64_t elementBytes) const {
    return make<Buffer>(memory, count, elementBytes);
  }
  Ref<Buffer> allocateIndices(int64_t count, int64_t index) const {
    return allocate(count, indexBytes(index));
  }

  /// How many more bytes could be allocated.
  int64_t getRoom() const { return memory.allowedBytes - memory.currentBytes; }
  int64_t countThreads() const { return caller.threads; }

  /// For an array that one chunk may write all over. That chunk would wait for
  /// every fresh page, alone and past the reach of cancellation.
  Ref<Buffer> allocateResident(int64_t count, int64_t elementBytes) const;

  /// See skerryFrameParallelFor. Bodies must not throw. If it is cancelled, it
  /// throws, so that nothing reads what was left undone.
  void run(int64_t chunks, int64_t scratchBytes, SkerryChunkBody body,
           void *captures) const;

  /// Calls `body(chunk, scratch)` for each chunk.
  template <typename Body>
  void forEachWithScratch(int64_t chunks, int64_t scratchBytes,
                          Body body) const {
    auto call = [](void *captures, int64_t chunk, void *scratch) {
      (*static_cast<Body *>(captures))(chunk, scratch);
    };
    run(chunks, scratchBytes, call, &body);
  }

  /// The chunks follow the thread count, so no result may depend on them.
  Chunks split(Range whole, int64_t grain = defaultGrain) const {
    int64_t grains = whole.size() / grain;
    int64_t most = std::max(8 * caller.threads, grains / grainsPerCheck);
    return {whole, std::clamp<int64_t>(grains, 1, most)};
  }

  /// For a chunk's body, whose work may be far above its share: calls
  /// `body(range)` for the pieces of `whole` in order. False if it is cancelled
  /// first.
  template <typename Body>
  bool walk(Range whole, Body body) const {
    constexpr int64_t step = grainsPerCheck * defaultGrain;
    for (int64_t at = whole.begin; at < whole.end; at += step) {
      if (at > whole.begin && watch.isCancelled())
        return false;
      body(Range{at, std::min(at + step, whole.end)});
    }
    return true;
  }

  /// Calls `body(chunk, range)` for each chunk.
  template <typename Body>
  void forEach(Chunks chunks, Body body) const {
    forEachWithScratch(chunks.count, 0, [&](int64_t chunk, void *) {
      body(chunk, chunks[chunk]);
    });
  }

  /// Calls `body(range)` for ranges that cover [0, count).
  template <typename Body>
  void forRanges(int64_t count, Body body, int64_t grain = defaultGrain) const {
    forEach(split({0, count}, grain),
            [&](int64_t, Range range) { body(range); });
  }

  /// Likewise, and folds what the calls return into `initial`, in any order.
  template <typename Combine, typename Body>
  int64_t reduce(int64_t count, int64_t initial, Combine combine,
                 Body body) const {
    std::atomic<int64_t> total = initial;
    forRanges(count, [&](Range range) {
      int64_t part = body(range), seen = total;
      while (!total.compare_exchange_weak(seen, combine(seen, part))) {
      }
    });
    return total;
  }

  /// Where each chunk's output starts, and the total last, given that a chunk
  /// has `count(chunk, range)` outputs.
  template <typename Count>
  std::vector<int64_t> findStarts(Chunks chunks, Count count) const {
    std::vector<int64_t> starts(chunks.count + 1);
    forEach(chunks, [&](int64_t chunk, Range range) {
      starts[chunk + 1] = count(chunk, range);
    });
    for (int64_t chunk = 0; chunk < chunks.count; ++chunk)
      starts[chunk + 1] += starts[chunk];
    return starts;
  }

private:
  SkerryContext &memory, &caller;
  CancellationWatch watch;
};

} // namespace skerry::runtime
