// What another library has a frame or a pattern hold.
#include "skerry/runtime/internal/Frame.h"

#include <memory>

using namespace skerry::runtime;

using Owned = std::unique_ptr<void, SkerryDestructor>;

namespace {
struct Foreign final : Object {
  Foreign(Owned object, int64_t size) : object(std::move(object)), size(size) {}
  int64_t bytes() const override { return size; }

  Owned object;
  const int64_t size;
};
} // namespace

void skerryFrameFailWith(SkerryFrame *frame, const char *where, int64_t status,
                         const char *message) {
  frame->run(where, [&]() -> void * {
    fail(static_cast<SkerryStatus>(status), message);
  });
}

void *skerryFrameAdopt(SkerryFrame *frame, const char *where, void *object,
                       SkerryDestructor destroy) {
  Owned owned(object, destroy);
  return frame->run(where, [&] {
    frame->held.add(object, make<Foreign>(std::move(owned), 0));
    return object;
  });
}

void skerryPatternKeep(SkerryPattern *pattern, int64_t key, void *object,
                       int64_t bytes, SkerryDestructor destroy) {
  Owned owned(object, destroy);
  skerryErrorRelease(guard([&] {
    pattern->cached({CacheKey::Foreign, key}, [&] {
      return Derived{make<Foreign>(std::move(owned), bytes)};
    });
  }));
}

void *skerryPatternTake(SkerryPattern *pattern, int64_t key) {
  Ref<Foreign> kept =
      pattern->take({CacheKey::Foreign, key}).object.cast<Foreign>();
  return kept ? kept->object.release() : nullptr;
}
