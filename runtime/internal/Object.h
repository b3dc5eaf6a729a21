// Reference counting. Nothing in this folder is installed or stable.
#pragma once

#include <atomic>
#include <concepts>
#include <cstdint>
#include <utility>

namespace skerry::runtime {

/// Starts with one reference, and deletes itself when the last one goes.
class Object {
public:
  Object() = default;
  Object(const Object &) = delete;
  Object &operator=(const Object &) = delete;
  virtual ~Object() = default;

  void retain() const { references.fetch_add(1, std::memory_order_relaxed); }
  void release() const {
    // A sole owner races with nobody, so it can skip the locked instruction.
    if (references.load(std::memory_order_acquire) == 1 ||
        references.fetch_sub(1, std::memory_order_acq_rel) == 1)
      delete this;
  }

  /// The size of the arrays that it keeps alive.
  virtual int64_t bytes() const { return 0; }

private:
  mutable std::atomic<int64_t> references = 1;
};

/// One reference to an Object, or none.
template <typename T>
class Ref {
public:
  Ref() = default;
  /// Adds a reference.
  explicit Ref(T *shared) : object(shared) {
    if (object)
      object->retain();
  }
  Ref(const Ref &other) : Ref(other.object) {}
  Ref(Ref &&other) noexcept : object(other.take()) {}
  template <std::derived_from<T> U>
  Ref(Ref<U> other) : object(other.take()) {}
  Ref &operator=(Ref other) noexcept {
    std::swap(object, other.object);
    return *this;
  }
  ~Ref() {
    if (object)
      object->release();
  }

  /// Takes over the caller's reference.
  static Ref adopt(T *owned) {
    Ref ref;
    ref.object = owned;
    return ref;
  }
  /// Hands the reference to the caller.
  T *take() { return std::exchange(object, nullptr); }
  /// The same reference, to what the caller knows is a U.
  template <typename U>
  Ref<U> cast() && {
    return Ref<U>::adopt(static_cast<U *>(take()));
  }

  T *get() const { return object; }
  T *operator->() const { return object; }
  T &operator*() const { return *object; }
  explicit operator bool() const { return object != nullptr; }

private:
  T *object = nullptr;
};

template <typename T, typename... Arguments>
Ref<T> make(Arguments &&...arguments) {
  return Ref<T>::adopt(new T(std::forward<Arguments>(arguments)...));
}

} // namespace skerry::runtime
