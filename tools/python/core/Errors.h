// Skerry's statuses as Python exceptions, and what else all bindings need.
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
  /// Makes it Python's current exception.
  void restore() const;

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

/// Turns a list that holds itself into a RecursionError.
struct RecursionGuard {
  RecursionGuard() {
    if (Py_EnterRecursiveCall(" in nested arguments or results"))
      throw nb::python_error();
  }
  ~RecursionGuard() { Py_LeaveRecursiveCall(); }
};

inline std::string_view view(const nb::bytes &bytes) {
  return {bytes.c_str(), bytes.size()};
}

inline nb::bytes toBytes(std::string_view bytes) {
  return nb::bytes(bytes.data(), bytes.size());
}

/// A file's name in it need not be UTF-8.
inline nb::object decode(const std::string &text) {
  return nb::steal(
      PyUnicode_DecodeFSDefaultAndSize(text.data(), std::ssize(text)));
}

/// Runs Python's signal handlers. Non-zero if one has raised an exception.
int pollSignals(void *state);

/// Other threads run meanwhile, and Ctrl-C ends the work.
template <typename Work>
auto withoutGil(Work work) {
  SkerryCancellation cancellation{/*requested=*/0, pollSignals,
                                  /*pollState=*/nullptr};
  auto result = [&] {
    CancellationScope scope(cancellation);
    nb::gil_scoped_release released;
    return work();
  }();
  if (cancellation.requested && PyErr_Occurred())
    throw nb::python_error();
  return result;
}

void defineError(nb::module_ &module);

} // namespace skerry::python
