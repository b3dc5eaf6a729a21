// Where memory and threads come from, and the buffers that it hands out.
#pragma once

#include "skerry/runtime/Runtime.h"
#include "skerry/runtime/internal/BufferPool.h"
#include "skerry/runtime/internal/Object.h"

#include <array>

struct SkerryContext final : skerry::runtime::Object {
  /// `options` has been checked, and its defaults filled in.
  SkerryContext(const SkerryContextOptions &options, int64_t allowedBytes)
      : options(options), allowedBytes(allowedBytes), threads(options.threads),
        pool(options.poolBytes) {}

  const SkerryContextOptions options;
  const int64_t allowedBytes;
  /// Starts as the options say, and may be set at any time.
  std::atomic<int64_t> threads;
  std::atomic<int64_t> currentBytes = 0, peakBytes = 0;
  skerry::runtime::BufferPool pool;
  /// See Assemblies.cpp. They refer to the context, so its handle ends them.
  std::array<skerry::runtime::Ref<skerry::runtime::Object>, 4> assemblies;
};

namespace skerry::runtime {

/// The default context for null. It fails if SKERRY_NUM_THREADS is bad.
SkerryContext &resolve(SkerryContext *context);

/// An uninitialized array. Its address is unique even if it is empty.
class Buffer final : public Object {
public:
  Buffer(SkerryContext &context, int64_t count, int64_t elementBytes);
  ~Buffer() override;

  template <typename T = void>
  T *data() const {
    return static_cast<T *>(region.data);
  }
  int64_t bytes() const override { return size; }

private:
  bool isFromHost() const { return context->options.allocate && size > 0; }

  Ref<SkerryContext> context;
  int64_t size;
  Region region;
};

/// What an empty array points to if no Buffer is behind it.
void *emptyArray();

} // namespace skerry::runtime
