// Inside the library a failure is an exception; at its edge, a SkerryError.
#pragma once

#include "skerry/runtime/Runtime.h"
#include "skerry/runtime/internal/Object.h"

#include <span>
#include <string>
#include <string_view>

struct SkerryError {
  SkerryStatus status;
  std::string message;
};

namespace skerry::runtime {

void append(std::string &text, std::string_view part);
void append(std::string &text, int64_t number);
/// Appends "[1, 2, 3]".
void append(std::string &text, std::span<const int64_t> numbers);

/// Throws a SkerryError whose message is the parts, joined.
template <typename... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(SkerryStatus status,
                                                 Parts... parts) {
  std::string message;
  (append(message, parts), ...);
  throw SkerryError{status, std::move(message)};
}

template <typename... Parts>
[[noreturn]] void refuse(Parts... parts) {
  fail(SKERRY_INVALID_INPUT, parts...);
}

/// Refuses a null pointer, which the message calls `name`.
template <typename T>
T &required(T *pointer, const char *name) {
  if (!pointer)
    refuse(name, " is null");
  return *pointer;
}

/// The error that needs no memory. Releasing it does nothing.
SkerryError *outOfMemoryError() noexcept;

/// The exception being handled, with `where` before it unless that is empty.
SkerryError *caughtError(const char *where = "") noexcept;

/// Runs the body of a C function that returns an error.
template <typename Body>
SkerryError *guard(Body body) noexcept {
  try {
    body();
    return nullptr;
  } catch (...) {
    return caughtError();
  }
}

/// Likewise, and hands the Ref that the body returns over to `*result`.
template <typename T, typename Body>
SkerryError *guard(T **result, Body body) noexcept {
  return guard([&] {
    required(result, "the result pointer") = nullptr;
    *result = body().take();
  });
}

} // namespace skerry::runtime
