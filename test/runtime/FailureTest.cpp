// Fails each allocation in turn, the runtime's bookkeeping included. This is a
// program of its own, since it replaces operator new.
#include "skerry/runtime/Handles.h"
#include "skerry/test/support/Allocators.h"

#include <gtest/gtest.h>

#include <new>

namespace {
std::atomic<int64_t> liveObjects = 0, untilFailure = INT64_MAX;
/// Whether memory stays out, so that even the error cannot be allocated.
bool keepsFailing = false;

void release(void *data) {
  liveObjects -= data != nullptr;
  std::free(data);
}
} // namespace

void *operator new(size_t bytes, const std::nothrow_t &) noexcept {
  int64_t left = untilFailure--;
  if (left == 0 || (left < 0 && keepsFailing))
    return nullptr;
  ++liveObjects;
  return std::malloc(bytes);
}

void *operator new(size_t bytes) {
  if (void *data = operator new(bytes, std::nothrow))
    return data;
  throw std::bad_alloc();
}

void operator delete(void *data) noexcept { release(data); }
void operator delete(void *data, size_t) noexcept { release(data); }
void operator delete(void *data, const std::nothrow_t &) noexcept {
  release(data);
}

namespace skerry::testing {
namespace {

/// Calls each frame function that allocates, and stops at the first failure.
bool runBody(SkerryFrame *frame, SkerryPattern *pattern) {
  const int64_t shape[] = {4, 5}, flat = 20, swap[] = {1, 0}, size[] = {3, 3};
  const int64_t coordinates[] = {3, 0, 3, 1, 2, 1};
  const uint8_t mask[20] = {0, 1, 1, 1, 0, 0, 1};
  const SkerryType type{SKERRY_F32, SKERRY_DENSE, 0, 0, 2, {4, 5}};
  const char *at = "a location too long for a short string";
  int64_t number;
  auto useMap = [&](SkerryMap *map) {
    return map && skerryFrameMapPattern(frame, at, map) &&
           skerryFrameMapSources(frame, at, map) &&
           skerryFrameMapTargets(frame, at, map) &&
           skerryFrameMapOffsets(frame, at, map, &number);
  };

  void *values = skerryFrameAllocate(frame, at, 4, 2, shape);
  if (!values || !skerryFrameResult(frame, &type, shape, nullptr, values))
    return false;
  SkerryPattern *other =
      skerryFrameNonzeros(frame, at, mask, SKERRY_CSR, SKERRY_I32, 2, shape);
  if (!other || !skerryFrameMerge(frame, at, pattern, other, 0) ||
      !skerryFrameAlign(frame, at, pattern, other, &number) ||
      !skerryFrameCoordinates(frame, at, pattern, 0) ||
      !skerryFrameOffsets(frame, at, pattern, 2, &number) ||
      !skerryFrameExpand(frame, at, pattern, 2, size))
    return false;
  SkerryPattern *coo =
      skerryFrameReshape(frame, at, pattern, SKERRY_COO, SKERRY_I64, 1, &flat);
  return coo && useMap(skerryFrameWindow(frame, at, coo, swap, size)) &&
         useMap(skerryFrameWindow(frame, at, pattern, swap, size)) &&
         useMap(skerryFramePermute(frame, at, pattern, SKERRY_CSR, swap)) &&
         useMap(skerryFramePrefix(frame, at, pattern, 0)) &&
         useMap(skerryFramePrefix(frame, at, pattern, 1)) &&
         useMap(skerryFrameAssemble(frame, at, coordinates, 3, SKERRY_CSR,
                                    SKERRY_I32, 2, shape)) &&
         skerryFrameParallelFor(
             frame, at, 4, 100, [](void *, int64_t, void *) {}, nullptr);
}

/// All that a host does around a call.
Status runAll(SkerryContextOptions options) {
  options.threads = 2;
  Result<Context> context = Context::create(options);
  if (!context.ok())
    return context.takeStatus();
  const int64_t rows[] = {2, 0, 2, 2}, columns[] = {4, 1, 0, 4};
  Result<Pattern> given = Pattern::create(
      {SKERRY_COO, SKERRY_I64, 2, {4, 5}, 4, nullptr, {rows, columns}},
      *context);
  if (!given.ok())
    return given.takeStatus();
  Result<Pattern> pattern = given->convert(SKERRY_CSR, SKERRY_I32, *context);
  if (!pattern.ok())
    return pattern.takeStatus();
  const float values[] = {1, 2, 3, 4};
  const int64_t pooled[] = {100'000};
  Result<Tensor> sparse =
      Tensor::create(*pattern, SKERRY_F32, {}, values, 0, *context);
  if (!sparse.ok())
    return sparse.takeStatus();
  Result<Tensor> dense = Tensor::allocate({}, SKERRY_I8, pooled, *context);
  if (!dense.ok())
    return dense.takeStatus();

  SkerryFrame *frame = skerryFrameBegin(context->get());
  bool succeeded = frame && runBody(frame, pattern->get());
  SkerryTensor *result = nullptr;
  Status status(skerryFrameEnd(frame, &result));
  EXPECT_EQ(status.ok(), succeeded);
  EXPECT_EQ(result != nullptr, succeeded);
  skerryTensorRelease(result);
  return status;
}

TEST(AllocationFailure, OfEachBuffer) {
  CountingAllocator allocator;
  for (int64_t count = 0;; ++count) {
    allocator.failAfter(count);
    Status status = runAll(allocator.options());
    ASSERT_EQ(allocator.liveBuffers(), 0) << count;
    if (!allocator.hasFailed()) {
      EXPECT_TRUE(status.ok());
      EXPECT_GT(count, 50);
      break;
    }
    ASSERT_EQ(status.code(), SKERRY_OUT_OF_MEMORY) << count;
    ASSERT_TRUE(status.message().ends_with(" bytes")) << status.message();
  }
}

TEST(AllocationFailure, OfEachObject) {
  for (bool forGood : {false, true}) {
    keepsFailing = forGood;
    int64_t failures = 0;
    for (int64_t count = 0;; ++count) {
      int64_t before = liveObjects;
      untilFailure = count;
      SkerryStatus code = runAll({}).code();
      bool wasInjected = untilFailure.exchange(INT64_MAX) < 0;
      ASSERT_EQ(liveObjects, before) << count;
      if (!wasInjected) {
        EXPECT_EQ(code, SKERRY_OK);
        EXPECT_GT(failures, 150);
        // The pool tries a second time for the one large buffer.
        EXPECT_EQ(failures, forGood ? count : count - 1);
        break;
      }
      failures += code == SKERRY_OUT_OF_MEMORY;
    }
  }
}

TEST(AllocationFailure, OfAnError) {
  untilFailure = 0;
  Status status(skerryErrorCreate(SKERRY_UNSUPPORTED, "anything"));
  untilFailure = INT64_MAX;
  EXPECT_EQ(status.code(), SKERRY_OUT_OF_MEMORY);
  EXPECT_EQ(status.message(), "out of memory");
}

} // namespace
} // namespace skerry::testing
