// One call of generated code: what it holds, its results and its error.
#pragma once

#include "skerry/runtime/internal/Cpu.h"
#include "skerry/runtime/internal/Donations.h"
#include "skerry/runtime/internal/Error.h"
#include "skerry/runtime/internal/Tensor.h"

#include <unordered_map>

namespace skerry::runtime {

/// References, found by the pointer that generated code knows them by. Most
/// calls hold only a few, which need no allocation and no hashing.
class HeldReferences {
public:
  void add(const void *pointer, Ref<Object> object);
  /// Null if `pointer` is not held.
  Object *find(const void *pointer) const;
  /// Drops one reference, if there is any.
  void drop(const void *pointer);

private:
  struct Slot {
    const void *pointer;
    Ref<Object> object;
  };
  struct Counted {
    Ref<Object> object;
    int64_t count = 0;
  };

  static constexpr int slotCount = 16;
  Slot slots[slotCount];
  int usedSlots = 0;
  std::unordered_map<const void *, Counted> others;
};

} // namespace skerry::runtime

struct SkerryFrame {
  template <typename T>
  using Ref = skerry::runtime::Ref<T>;

  /// Runs the body of a frame function. Returns null if it fails, or if
  /// something has failed before.
  template <typename Body>
  auto run(const char *where, Body body) noexcept -> decltype(body()) {
    if (hasFailed())
      return nullptr;
    try {
      return body();
    } catch (...) {
      record(skerry::runtime::caughtError(where));
      return nullptr;
    }
  }

  bool hasFailed() const { return error.load() != nullptr; }
  /// Keeps the first error. Any thread may call it.
  void record(SkerryError *failure) {
    SkerryError *none = nullptr;
    if (!error.compare_exchange_strong(none, failure))
      skerryErrorRelease(failure);
  }

  /// Holds an array, and returns its elements.
  void *hold(Ref<skerry::runtime::Buffer> buffer) {
    void *data = buffer->data();
    held.add(data, std::move(buffer));
    return data;
  }
  /// Holds a pattern or a map.
  template <typename T>
  T *hold(Ref<T> object) {
    T *pointer = object.get();
    held.add(pointer, std::move(object));
    return pointer;
  }

  /// Null only if the frame failed as it began.
  Ref<SkerryContext> context;
  /// The context's count as the call began.
  int64_t threads = 1;
  skerry::runtime::CancellationWatch watch;
  std::atomic<SkerryError *> error = nullptr;
  skerry::runtime::HeldReferences held;
  skerry::runtime::Donations donations;
  std::vector<Ref<SkerryTensor>> results;
  /// Covers what generated code computes outside parallel loops.
  skerry::runtime::DefaultFloatEnvironment environment;
};
