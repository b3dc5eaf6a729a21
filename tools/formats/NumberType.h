// The number types that files hold, and conversions between them.
#pragma once

#include "skerry/runtime/Runtime.h"

#include "llvm/Support/Error.h"
#include "llvm/Support/FormatVariadic.h"

#include <bit>
#include <cstring>
#include <string>

namespace skerry::formats {

template <typename... Arguments>
llvm::Error fail(const char *format, Arguments &&...arguments) {
  return llvm::createStringError(
      llvm::formatv(format, std::forward<Arguments>(arguments)...).str());
}

/// The start of a file's `text`, escaped and in quotes, for a message.
std::string quote(llvm::StringRef text);

/// I128 is in no file: it holds sums of repeated entries.
enum class PartType {
  // clang-format off
  Bool, I8, I16, I32, I64, I128, U8, U16, U32, U64,
  F16, BF16, F32, F64, LongDouble
  // clang-format on
};

/// Any byte but 0 is true, as in NumPy.
struct Bool {
  uint8_t byte;
};
struct BFloat16 {
  uint16_t bits;
};
using Int128 = __int128_t;

/// Calls `function` with a value of the C++ type that stores `scalar`.
template <typename Function>
auto visit(PartType scalar, Function function) {
  switch (scalar) {
    // clang-format off
  case PartType::Bool:       return function(Bool{});
  case PartType::I8:         return function(int8_t{});
  case PartType::I16:        return function(int16_t{});
  case PartType::I32:        return function(int32_t{});
  case PartType::I64:        return function(int64_t{});
  case PartType::I128:       return function(Int128{});
  case PartType::U8:         return function(uint8_t{});
  case PartType::U16:        return function(uint16_t{});
  case PartType::U32:        return function(uint32_t{});
  case PartType::U64:        return function(uint64_t{});
  case PartType::F16:        return function(_Float16{});
  case PartType::BF16:       return function(BFloat16{});
  case PartType::F32:        return function(float{});
  case PartType::F64:        return function(double{});
  case PartType::LongDouble: return function(0.0L);
    // clang-format on
  }
  llvm_unreachable("not a PartType");
}

/// Item `position` of an unaligned array of T, in a type that C++ computes in.
template <typename T>
auto load(const void *data, int64_t position) {
  T value;
  std::memcpy(&value, static_cast<const char *>(data) + position * sizeof(T),
              sizeof(T));
  if constexpr (std::is_same_v<T, Bool>)
    return static_cast<int>(value.byte != 0);
  else if constexpr (std::is_same_v<T, BFloat16>)
    return std::bit_cast<float>(static_cast<uint32_t>(value.bits) << 16);
  else if constexpr (std::is_same_v<T, _Float16>)
    return static_cast<float>(value);
  else
    return value;
}

template <typename T>
void store(void *data, int64_t position, T value) {
  std::memcpy(static_cast<char *>(data) + position * sizeof(T), &value,
              sizeof(T));
}

/// A scalar, or a pair of them.
struct NumberType {
  PartType scalar = PartType::U8;
  bool isComplex = false;

  static NumberType of(int64_t skerryElement);

  bool operator==(const NumberType &) const = default;
  bool isFloat() const { return scalar >= PartType::F16; }
  int64_t parts() const { return isComplex ? 2 : 1; }
  int64_t scalarBytes() const {
    return visit(scalar, [](auto value) -> int64_t { return sizeof value; });
  }
  int64_t bytes() const { return parts() * scalarBytes(); }
};

/// Converts `count` elements to a SkerryElement, rounding each once. Fails if
/// that would lose anything else.
llvm::Error convertElements(NumberType from, const void *source, int64_t to,
                            void *target, int64_t count);

/// The shortest text that reads back as the scalar at `position`.
std::string formatScalar(PartType scalar, const void *data, int64_t position);

} // namespace skerry::formats
