// What the runtime's tests share: plain lists of cells, and a scoped frame.
#pragma once

#include "skerry/runtime/Handles.h"
#include "skerry/test/support/Allocators.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <random>
#include <set>
#include <stdexcept>
#include <vector>

namespace skerry::testing {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

using Numbers = std::vector<int64_t>;
using Cell = Numbers;
using Cells = std::vector<Cell>;

struct Layout {
  bool allows(const Numbers &shape) const {
    return format == SKERRY_COO || shape.size() == 2 || shape.size() == 3;
  }
  int64_t format, index;
};
inline constexpr Layout coo32{SKERRY_COO, SKERRY_I32},
    coo64{SKERRY_COO, SKERRY_I64}, csr32{SKERRY_CSR, SKERRY_I32},
    csr64{SKERRY_CSR, SKERRY_I64};
inline constexpr Layout layouts[] = {coo32, coo64, csr32, csr64};

/// An error ends the test, with its message.
template <typename T>
T take(Result<T> result) {
  if (!result.ok())
    throw std::runtime_error(std::string(result.status().message()));
  return *std::move(result);
}

template <typename T>
std::string messageOf(const Result<T> &result) {
  return std::string(result.status().message());
}

inline Context withThreads(int64_t threads, SkerryContextOptions options = {}) {
  options.threads = threads;
  return take(Context::create(options));
}

Numbers readIndices(const void *array, int64_t index, int64_t count);
Cells cellsOf(const SkerryPattern *pattern);
Cells randomCells(const Numbers &shape, int64_t count, uint64_t seed);
Cells sortedUnique(const Cells &cells);

/// Index arrays as a host would hold them. For CSR the rows must be in order.
class HostIndices {
public:
  HostIndices(Layout layout, const Numbers &shape, const Cells &cells);
  HostIndices(const HostIndices &) = delete;
  SkerryIndices view = {};

private:
  const void *store(const Numbers &numbers);
  std::vector<std::vector<int32_t>> narrow;
  std::vector<Numbers> wide;
};

inline Pattern makePattern(Layout layout, const Numbers &shape,
                           const Cells &cells, const Context &context = {}) {
  return take(Pattern::create(HostIndices(coo64, shape, cells).view,
                              layout.format, layout.index, context));
}

/// Stands in for one call of generated code.
class Frame {
public:
  explicit Frame(const Context &context = {})
      : frame(skerryFrameBegin(context.get())) {}
  Frame(const Frame &) = delete;
  ~Frame() { skerryErrorRelease(skerryFrameEnd(frame, nullptr)); }

  operator SkerryFrame *() const { return frame; }
  Status end(SkerryTensor **results = nullptr) {
    return Status(skerryFrameEnd(std::exchange(frame, nullptr), results));
  }
  /// The error's message, given that `returned` reports a failure.
  std::string failure(const void *returned) {
    EXPECT_EQ(returned, nullptr);
    return std::string(end().message());
  }

  template <typename T>
  T *allocate(int64_t count) {
    return static_cast<T *>(
        skerryFrameAllocate(frame, "", sizeof(T), 1, &count));
  }
  /// Calls `body(chunk, scratch)` for each chunk.
  template <typename Body>
  const void *parallelFor(int64_t chunks, int64_t scratchBytes, Body body) {
    auto call = [](void *captures, int64_t chunk, void *scratch) {
      (*static_cast<Body *>(captures))(chunk, scratch);
    };
    return skerryFrameParallelFor(frame, "", chunks, scratchBytes, call, &body);
  }

private:
  SkerryFrame *frame;
};

/// Runs `body` in a forked child that may take 20 seconds. True if it returns
/// true there.
bool holdsInChild(const std::function<bool()> &body);

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
/// Sanitizers reserve terabytes, and their allocators do not survive a fork.
inline constexpr bool isSanitized = true;
#else
inline constexpr bool isSanitized = false;
#endif

/// Leaves the process only `bytes` more of address space.
void limitAddressSpace(int64_t bytes);

} // namespace skerry::testing
