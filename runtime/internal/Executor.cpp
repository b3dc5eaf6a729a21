#include "skerry/runtime/internal/Executor.h"

#include "skerry/runtime/internal/Cpu.h"
#include "skerry/runtime/internal/Workers.h"

namespace skerry::runtime {
namespace {

/// The chunks that one task does first. A repeated loop thus finds its data in
/// the same core's cache, and only what is left over moves.
struct Share {
  std::atomic<int64_t> next;
  int64_t end;
  Ref<Buffer> scratch;
  /// Keeps the counters on separate cache lines.
  char padding[40];
};

struct Loop {
  std::span<Share> shares;
  SkerryChunkBody body;
  void *captures;
  CancellationWatch watch;
};

void *dataOf(const Ref<Buffer> &scratch) {
  return scratch ? scratch->data() : emptyArray();
}

/// Does its own share, then what is left of the others.
void runTask(void *argument, int64_t task) {
  DefaultFloatEnvironment environment;
  auto [shares, body, captures, watch] = *static_cast<Loop *>(argument);
  void *scratch = dataOf(shares[task].scratch);
  for (size_t step = 0; step < shares.size(); ++step) {
    Share &share = shares[(task + step) % shares.size()];
    while (share.next.load(std::memory_order_relaxed) < share.end) {
      if (watch.isCancelled())
        return;
      int64_t chunk = share.next.fetch_add(1, std::memory_order_relaxed);
      if (chunk < share.end)
        body(captures, chunk, scratch);
    }
  }
}

} // namespace

Ref<Buffer> Executor::allocateResident(int64_t count,
                                       int64_t elementBytes) const {
  constexpr int64_t pageBytes = 4096, chunkBytes = 32 << 20;
  Ref<Buffer> buffer = allocate(count, elementBytes);
  forEachWithScratch(buffer->bytes() / chunkBytes, 0,
                     [&](int64_t chunk, void *) {
                       char *bytes = buffer->data<char>() + chunk * chunkBytes;
                       for (int64_t at = 0; at < chunkBytes; at += pageBytes)
                         bytes[at] = 0;
                     });
  return buffer;
}

void Executor::run(int64_t chunks, int64_t scratchBytes, SkerryChunkBody body,
                   void *captures) const {
  if (chunks <= 0)
    return;
  // As one element, scratch is aligned as far as its size allows.
  auto allocateScratch = [&] {
    return scratchBytes > 0 ? allocate(1, scratchBytes) : Ref<Buffer>();
  };
  const SkerryContextOptions &options = caller.options;
  int64_t tasks = std::min(chunks, caller.threads.load());
  if (tasks == 1) {
    Ref<Buffer> scratch = allocateScratch();
    DefaultFloatEnvironment environment;
    for (int64_t chunk = 0; chunk < chunks; ++chunk) {
      body(captures, chunk, dataOf(scratch));
      watch.check();
    }
    return;
  }

  std::vector<Share> shares(tasks);
  for (int64_t task = 0; task < tasks; ++task) {
    Range range = cut({0, chunks}, task, tasks);
    shares[task].next.store(range.begin, std::memory_order_relaxed);
    shares[task].end = range.end;
    shares[task].scratch = allocateScratch();
  }
  Loop loop{shares, body, captures, watch};
  if (options.parallelFor)
    options.parallelFor(options.parallelForState, tasks, runTask, &loop);
  else
    runWithWorkers(tasks, runTask, &loop);
  watch.check();
}

} // namespace skerry::runtime

int64_t skerrySplitSegments(const void *offsets, int64_t indexBytes,
                            int64_t count, int64_t chunk, int64_t chunks) {
  using namespace skerry::runtime;
  if (chunk >= chunks)
    return count;
  auto workBefore = [&](int64_t segment) {
    return segment + (indexBytes == 4
                          ? static_cast<const int32_t *>(offsets)[segment]
                          : static_cast<const int64_t *>(offsets)[segment]);
  };
  int64_t goal = cut({workBefore(0), workBefore(count)}, chunk, chunks).begin;
  return partitionPoint(
      {0, count}, [&](int64_t segment) { return workBefore(segment) < goal; });
}
