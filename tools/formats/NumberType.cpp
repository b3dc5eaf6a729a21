#include "skerry/tools/formats/NumberType.h"

#include "skerry/tools/formats/Formats.h"

#include "llvm/ADT/APInt.h"
#include "llvm/ADT/StringExtras.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>

using namespace skerry;
using namespace skerry::formats;

namespace {

/// In the order of SkerryElement.
constexpr struct {
  NumberType element;
  const char *name;
} tensorElements[] = {{{PartType::Bool}, "i1"},
                      {{PartType::I8}, "i8"},
                      {{PartType::U8}, "ui8"},
                      {{PartType::I16}, "i16"},
                      {{PartType::I32}, "i32"},
                      {{PartType::I64}, "i64"},
                      {{PartType::F16}, "f16"},
                      {{PartType::BF16}, "bf16"},
                      {{PartType::F32}, "f32"},
                      {{PartType::F64}, "f64"},
                      {{PartType::F32, true}, "complex<f32>"},
                      {{PartType::F64, true}, "complex<f64>"},
                      {{PartType::U16}, "ui16"},
                      {{PartType::U32}, "ui32"},
                      {{PartType::U64}, "ui64"}};

template <typename T>
constexpr bool isHalf = llvm::is_one_of<T, _Float16, BFloat16>::value;
template <typename T>
constexpr bool isFloat = isHalf<T> || std::is_floating_point_v<T>;

/// Like `visit`, but compiles `function` only for the scalars of tensors.
template <typename Function>
void visitTensorScalar(int64_t element, Function function) {
  visit(NumberType::of(element).scalar, [&]<typename T>(T value) {
    if constexpr (!llvm::is_one_of<T, Int128, long double>::value)
      function(value);
  });
}

/// Rounds to odd, after which rounding to a half type is as if done directly.
template <typename V>
float roundToOdd(V value) {
  using Exact = std::conditional_t<std::is_floating_point_v<V>, V, long double>;
  auto exact = static_cast<Exact>(value);
  auto rounded = static_cast<float>(exact);
  auto bits = std::bit_cast<uint32_t>(rounded);
  if (std::isnan(rounded) || rounded == exact || bits % 2)
    return rounded;
  return std::bit_cast<float>(std::abs(rounded) < std::abs(exact) ? bits + 1
                                                                  : bits - 1);
}

template <typename T, typename V>
T roundTo(V value) {
  if constexpr (std::is_same_v<T, BFloat16>) {
    float single = roundToOdd(value);
    auto bits = std::bit_cast<uint32_t>(single);
    bits = std::isnan(single) ? bits | 0x400000 // stays NaN when cut short
                              : bits + 0x7FFF + (bits >> 16 & 1);
    return {static_cast<uint16_t>(bits >> 16)};
  } else if constexpr (std::is_same_v<T, _Float16>) {
    return static_cast<T>(roundToOdd(value));
  } else {
    return static_cast<T>(value);
  }
}

template <typename T>
using IntegerLimits =
    std::numeric_limits<std::conditional_t<std::is_same_v<T, Bool>, bool, T>>;

/// Whether an integer type's range holds `value`. It does not hold NaN.
template <typename T, typename V>
bool isInRange(V value) {
  using Common = std::conditional_t<std::is_floating_point_v<V>, V, Int128>;
  // Both are 0 or a power of two, and so exact in any float type.
  constexpr Common first = IntegerLimits<T>::min();
  constexpr auto end = static_cast<Common>(Int128{IntegerLimits<T>::max()} + 1);
  return value >= first && value < end;
}

template <typename T>
T wrapInteger(int64_t value) {
  if constexpr (std::is_same_v<T, Bool>)
    return {static_cast<uint8_t>(value)};
  else
    return static_cast<T>(value);
}

/// False if more than rounding is lost.
template <typename T, typename V>
bool narrow(V value, T &result) {
  if constexpr (isFloat<T>) {
    result = roundTo<T>(value);
    if (!std::isinf(load<T>(&result, 0)))
      return true;
    if constexpr (std::is_floating_point_v<V>)
      return std::isinf(value);
    return false;
  } else {
    if (!isInRange<T>(value))
      return false;
    auto whole = static_cast<int64_t>(value);
    result = wrapInteger<T>(whole);
    return static_cast<V>(whole) == value;
  }
}

/// Returns how many scalars it converted before one would not fit.
template <typename From, typename To>
int64_t convertScalars(const void *source, void *target, int64_t stride,
                       int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    To result;
    if (!narrow(load<From>(source, i), result))
      return i;
    store(target, i * stride, result);
  }
  return count;
}

template <typename... Arguments>
std::string toChars(Arguments... arguments) {
  char text[64];
  return {text, std::to_chars(text, std::end(text), arguments...).ptr};
}

/// std::to_chars knows no half types, so this tries ever more digits.
template <typename T>
std::string formatHalf(float value) {
  for (int digits = 1; std::isfinite(value); ++digits) {
    std::string text = toChars(value, std::chars_format::general, digits);
    double parsed = 0;
    std::from_chars(text.data(), text.data() + text.size(), parsed);
    T rounded = roundTo<T>(parsed);
    if (load<T>(&rounded, 0) == value)
      return toChars(parsed);
  }
  return toChars(value);
}

} // namespace

std::string formats::quote(llvm::StringRef text) {
  constexpr size_t longest = 60;
  std::string quoted = "'";
  llvm::raw_string_ostream os(quoted);
  os.write_escaped(text.take_front(longest), /*UseHexEscapes=*/true);
  os << (text.size() > longest ? "...'" : "'");
  return quoted;
}

NumberType NumberType::of(int64_t skerryElement) {
  return tensorElements[skerryElement].element;
}

llvm::Error formats::convertElements(NumberType from, const void *source,
                                     int64_t to, void *target, int64_t count) {
  auto [element, name] = tensorElements[to];
  if (from.isComplex && !element.isComplex)
    return fail("its values are complex, and {0} would lose their imaginary "
                "parts",
                name);
  if (from == element && from.scalar != PartType::Bool) {
    std::memcpy(target, source, count * from.bytes());
    return llvm::Error::success();
  }

  int64_t scalars = count * from.parts(), done = 0;
  int64_t stride = element.parts() / from.parts();
  if (stride > 1)
    std::memset(target, 0, count * element.bytes());
  visit(from.scalar, [&]<typename From>(From) {
    visitTensorScalar(to, [&]<typename To>(To) {
      done = convertScalars<From, To>(source, target, stride, scalars);
    });
  });
  if (done == scalars)
    return llvm::Error::success();
  return fail("the value {0} does not fit in {1}",
              formatScalar(from.scalar, source, done), name);
}

std::string formats::formatScalar(PartType scalar, const void *data,
                                  int64_t position) {
  return visit(scalar, [&]<typename T>(T) -> std::string {
    auto value = load<T>(data, position);
    if constexpr (std::is_same_v<T, Int128>) {
      uint64_t words[] = {static_cast<uint64_t>(value),
                          static_cast<uint64_t>(value >> 64)};
      return llvm::toString(llvm::APInt(128, words), 10, /*Signed=*/true);
    } else if constexpr (isFloat<T>) {
      if (std::isnan(value))
        return "nan";
      if constexpr (isHalf<T>)
        return formatHalf<T>(value);
      return toChars(value);
    } else {
      return toChars(value);
    }
  });
}

std::complex<double> skerry::loadValue(const Tensor &tensor, int64_t position) {
  NumberType element = NumberType::of(tensor.type().element);
  return visit(element.scalar, [&]<typename T>(T) {
    auto part = [&](int64_t which) {
      return static_cast<double>(
          load<T>(tensor.data(), position * element.parts() + which));
    };
    return std::complex(part(0), element.isComplex ? part(1) : 0.0);
  });
}

void skerry::storeValue(const Tensor &tensor, int64_t position,
                        std::complex<double> value) {
  int64_t parts = NumberType::of(tensor.type().element).parts();
  double real = value.real();
  visitTensorScalar(tensor.type().element, [&]<typename T>(T) {
    if constexpr (isFloat<T>) {
      store(tensor.data(), position * parts, roundTo<T>(real));
      if (parts == 2)
        store(tensor.data(), position * parts + 1, roundTo<T>(value.imag()));
    } else {
      int64_t whole = isInRange<T>(real) ? static_cast<int64_t>(real)
                      : real > 0         ? IntegerLimits<T>::max()
                      : real < 0         ? IntegerLimits<T>::min()
                                         : 0;
      store(tensor.data(), position, wrapInteger<T>(whole));
    }
  });
}
