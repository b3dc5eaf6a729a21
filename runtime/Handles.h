// Owning C++ handles over Runtime.h. Failures are values: nothing here throws.
#pragma once

#include "skerry/runtime/Runtime.h"

#include <complex>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace skerry {

/// Owns one reference to a C object, or none. Copyable if it can be retained.
template <typename T, void (*Release)(T *), void (*Retain)(T *) = nullptr>
class Handle {
public:
  Handle() = default;
  /// Takes over the caller's reference.
  explicit Handle(T *owned) : object(owned) {}
  Handle(Handle &&other) noexcept : object(other.release()) {}
  Handle(const Handle &other)
    requires(Retain != nullptr)
      : object(other.object) {
    Retain(object);
  }
  Handle &operator=(Handle other) noexcept {
    std::swap(object, other.object);
    return *this;
  }
  ~Handle() { Release(object); }

  T *get() const { return object; }
  /// Hands the reference to the caller.
  T *release() { return std::exchange(object, nullptr); }

private:
  T *object = nullptr;
};

/// Success, or an error.
class [[nodiscard]] Status : public Handle<SkerryError, skerryErrorRelease> {
public:
  using Handle::Handle;
  Status(SkerryStatus code, const std::string &message)
      : Handle(skerryErrorCreate(code, message.c_str())) {}

  bool ok() const { return !get(); }
  SkerryStatus code() const { return skerryErrorStatus(get()); }
  std::string_view message() const { return skerryErrorMessage(get()); }
};

/// A value, or the error that prevented it and a default-constructed value.
template <typename T>
class [[nodiscard]] Result {
public:
  Result(T value) : value(std::move(value)) {}
  Result(Status error) : error(std::move(error)) {}

  bool ok() const { return error.ok(); }
  const Status &status() const { return error; }
  Status takeStatus() { return std::move(error); }

  T &operator*() & { return value; }
  const T &operator*() const & { return value; }
  T operator*() && { return std::move(value); }
  T *operator->() { return &value; }
  const T *operator->() const { return &value; }

private:
  T value{};
  Status error;
};

namespace detail {
/// Calls a C function whose last parameter receives a new reference.
template <typename Owner, typename Function, typename... Arguments>
Result<Owner> createHandle(Function function, Arguments... arguments) {
  decltype(Owner().get()) created = nullptr;
  if (SkerryError *error = function(arguments..., &created))
    return Status(error);
  return Owner(created);
}
} // namespace detail

/// Specialized, with a `value`, for each C++ type that is a SkerryElement.
template <typename T>
struct ElementOf;
template <SkerryElement Element>
using ElementConstant = std::integral_constant<SkerryElement, Element>;
// clang-format off
template <> struct ElementOf<bool> : ElementConstant<SKERRY_I1> {};
template <> struct ElementOf<int8_t> : ElementConstant<SKERRY_I8> {};
template <> struct ElementOf<uint8_t> : ElementConstant<SKERRY_UI8> {};
template <> struct ElementOf<int16_t> : ElementConstant<SKERRY_I16> {};
template <> struct ElementOf<uint16_t> : ElementConstant<SKERRY_UI16> {};
template <> struct ElementOf<int32_t> : ElementConstant<SKERRY_I32> {};
template <> struct ElementOf<uint32_t> : ElementConstant<SKERRY_UI32> {};
template <> struct ElementOf<int64_t> : ElementConstant<SKERRY_I64> {};
template <> struct ElementOf<uint64_t> : ElementConstant<SKERRY_UI64> {};
template <> struct ElementOf<float> : ElementConstant<SKERRY_F32> {};
template <> struct ElementOf<double> : ElementConstant<SKERRY_F64> {};
template <> struct ElementOf<std::complex<float>> : ElementConstant<SKERRY_COMPLEX_F32> {};
template <> struct ElementOf<std::complex<double>> : ElementConstant<SKERRY_COMPLEX_F64> {};
// clang-format on
template <typename T>
inline constexpr SkerryElement elementOf =
    ElementOf<std::remove_cv_t<T>>::value;

/// The type as MLIR text.
inline std::string toString(const SkerryType &type) {
  std::string text(skerryTypePrint(&type, nullptr, 0), '\0');
  skerryTypePrint(&type, text.data(), text.size() + 1);
  return text;
}

/// While it lives, its thread's work can be cancelled. See SkerryCancellation.
class CancellationScope {
public:
  explicit CancellationScope(SkerryCancellation &cancellation)
      : outer(skerryWatchCancellation(&cancellation)) {}
  CancellationScope(const CancellationScope &) = delete;
  CancellationScope &operator=(const CancellationScope &) = delete;
  ~CancellationScope() { skerryWatchCancellation(outer); }

private:
  SkerryCancellation *outer;
};

/// An empty handle stands for the default context.
class Context : public Handle<SkerryContext, skerryContextRelease> {
public:
  using Handle::Handle;

  /// Fills in `options.size`.
  static Result<Context> create(SkerryContextOptions options) {
    options.size = sizeof options;
    return detail::createHandle<Context>(skerryContextCreate, &options);
  }

  int64_t threads() const { return skerryContextThreads(get()); }
  Status setThreads(int64_t threads) const {
    return Status(skerryContextSetThreads(get(), threads));
  }
  int64_t statistic(SkerryStatistic which) const {
    return skerryContextStatistic(get(), which);
  }
  void resetPeak() const { skerryContextResetPeak(get()); }
};

class Pattern
    : public Handle<SkerryPattern, skerryPatternRelease, skerryPatternRetain> {
public:
  using Handle::Handle;

  static Result<Pattern> create(const SkerryIndices &indices, int64_t format,
                                int64_t index, const Context &context = {}) {
    return detail::createHandle<Pattern>(skerryPatternCreate, context.get(),
                                         &indices, format, index);
  }
  /// Keeps the format and index type of `indices`.
  static Result<Pattern> create(const SkerryIndices &indices,
                                const Context &context = {}) {
    return create(indices, indices.format, indices.index, context);
  }
  Result<Pattern> convert(int64_t format, int64_t index,
                          const Context &context = {}) const {
    return detail::createHandle<Pattern>(skerryPatternConvert, context.get(),
                                         get(), format, index);
  }

  explicit operator bool() const { return get() != nullptr; }
  SkerryIndices indices() const {
    SkerryIndices view;
    skerryPatternIndices(get(), &view);
    return view;
  }
  int64_t nnz() const { return indices().count; }
  int64_t givenCount() const { return skerryPatternGivenCount(get()); }
  bool givenInOrder() const { return skerryPatternGivenInOrder(get()) != 0; }
  bool matches(const SkerryIndices &indices,
               const Context &context = {}) const {
    return skerryPatternMatches(context.get(), get(), &indices) != 0;
  }
  void clearCache() const { skerryPatternClearCache(get()); }
};

class Tensor
    : public Handle<SkerryTensor, skerryTensorRelease, skerryTensorRetain> {
public:
  using Handle::Handle;

  /// See skerryTensorCreate. An empty pattern makes a dense tensor.
  static Result<Tensor> create(const Pattern &pattern, int64_t element,
                               std::span<const int64_t> denseShape,
                               const void *values, int64_t flags = 0,
                               const Context &context = {}) {
    return detail::createHandle<Tensor>(
        skerryTensorCreate, context.get(), pattern.get(), element,
        std::ssize(denseShape), denseShape.data(), values, flags);
  }
  static Result<Tensor> allocate(const Pattern &pattern, int64_t element,
                                 std::span<const int64_t> denseShape,
                                 const Context &context = {}) {
    return detail::createHandle<Tensor>(
        skerryTensorAllocate, context.get(), pattern.get(), element,
        std::ssize(denseShape), denseShape.data());
  }

  explicit operator bool() const { return get() != nullptr; }
  const SkerryType &type() const { return *skerryTensorType(get()); }
  std::span<const int64_t> shape() const {
    return {type().shape, static_cast<size_t>(type().rank)};
  }
  /// Empty for a dense tensor.
  Pattern pattern() const {
    SkerryPattern *shared = skerryTensorPattern(get());
    skerryPatternRetain(shared);
    return Pattern(shared);
  }
  void *data() const { return skerryTensorData(get()); }
  int64_t count() const { return skerryTensorCount(get()); }
  /// The values in sorted order, with null data if they are not of type T.
  template <typename T>
  std::span<T> values() const {
    if (type().element != elementOf<T>)
      return {};
    return {static_cast<T *>(data()), static_cast<size_t>(count())};
  }
  Status copyAsGiven(const Pattern &pattern, void *values,
                     const Context &context = {}) const {
    return Status(
        skerryTensorCopyAsGiven(context.get(), get(), pattern.get(), values));
  }
};

} // namespace skerry
