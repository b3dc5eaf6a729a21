// Skerry's statuses as Python exceptions.
#pragma once

#include "skerry/runtime/Handles.h"

#include <nanobind/nanobind.h>

#include <stdexcept>

namespace skerry::python {
namespace nb = nanobind;

/// Becomes `skerry.Error`, or `MemoryError`.
struct Refusal : std::runtime_error {
  explicit Refusal(const Status &status)
      : runtime_error(std::string(status.message())), code(status.code()) {}
  SkerryStatus code;
};

inline void check(const Status &status) {
  if (!status.ok())
    throw Refusal(status);
}

template <typename T>
T take(Result<T> result) {
  check(result.status());
  return *std::move(result);
}

/// Takes a new reference from Python's C API, which is null after an error.
inline nb::object stealOrRaise(PyObject *object) {
  if (!object)
    throw nb::python_error();
  return nb::steal(object);
}

template <typename Work>
auto withoutGil(Work work) {
  nb::gil_scoped_release released;
  return work();
}

} // namespace skerry::python
