#pragma once

#include "skerry/runtime/Handles.h"

#include <stdexcept>
#include <string>

namespace skerry::testing {

/// The value, or else an exception that fails the test with the error's
/// message.
template <typename T>
T expect(Result<T> result) {
  if (!result.ok())
    throw std::runtime_error(std::string(result.status().message()));
  return *std::move(result);
}

} // namespace skerry::testing
