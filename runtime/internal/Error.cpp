#include "skerry/runtime/internal/Error.h"

#include <new>

using namespace skerry::runtime;

/// Stands for "out of memory" by its address alone.
static SkerryError outOfMemory{SKERRY_OUT_OF_MEMORY, {}};

static SkerryError *createError(SkerryStatus status, const char *where,
                                const char *message) noexcept {
  try {
    std::string prefix = where && *where ? std::string(where) + ": " : "";
    return new SkerryError{status, prefix + message};
  } catch (const std::bad_alloc &) {
    return &outOfMemory;
  }
}

namespace skerry::runtime {

void append(std::string &text, std::string_view part) { text += part; }

void append(std::string &text, int64_t number) {
  text += std::to_string(number);
}

void append(std::string &text, std::span<const int64_t> numbers) {
  text += '[';
  for (size_t i = 0; i < numbers.size(); ++i)
    text += (i ? ", " : "") + std::to_string(numbers[i]);
  text += ']';
}

SkerryError *outOfMemoryError() noexcept { return &outOfMemory; }

SkerryError *caughtError(const char *where) noexcept {
  try {
    throw;
  } catch (const SkerryError &error) {
    return createError(error.status, where, error.message.c_str());
  } catch (const std::bad_alloc &) {
    return createError(SKERRY_OUT_OF_MEMORY, where,
                       skerryErrorMessage(&outOfMemory));
  } catch (...) {
    return createError(SKERRY_INTERNAL_ERROR, where,
                       "a host callback threw an exception");
  }
}

} // namespace skerry::runtime

SkerryError *skerryErrorCreate(SkerryStatus status, const char *message) {
  return createError(status, "", message ? message : "");
}

SkerryStatus skerryErrorStatus(const SkerryError *error) {
  return error ? error->status : SKERRY_OK;
}

const char *skerryErrorMessage(const SkerryError *error) {
  if (error == &outOfMemory)
    return "out of memory";
  return error ? error->message.c_str() : "";
}

void skerryErrorRelease(SkerryError *error) {
  if (error != &outOfMemory)
    delete error;
}
