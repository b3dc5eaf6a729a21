#include "skerry/tools/python/core/Errors.h"

#include <cstring>
#include <unistd.h>

using namespace skerry;
using namespace skerry::python;

/// This reference is never dropped.
static nb::handle errorClass;

void Refusal::restore() const {
  // A message may quote a program or a file name that is not UTF-8.
  nb::object message = nb::steal(
      PyUnicode_DecodeUTF8(what(), std::strlen(what()), "backslashreplace"));
  PyErr_SetObject(code == SKERRY_OUT_OF_MEMORY ? PyExc_MemoryError
                                               : errorClass.ptr(),
                  message.ptr());
}

int python::pollSignals(void *) {
  // Only the main thread handles signals, so no other waits for the GIL.
  if (gettid() != getpid())
    return 0;
  nb::gil_scoped_acquire acquired;
  return PyErr_CheckSignals();
}

void python::defineError(nb::module_ &module) {
  errorClass = stealOrRaise(PyErr_NewExceptionWithDoc(
                                "skerry.Error",
                                "Skerry refused a program, a tensor or a call.",
                                PyExc_ValueError, nullptr))
                   .release();
  module.attr("Error") = errorClass;
  nb::register_exception_translator(
      [](const std::exception_ptr &thrown, void *) {
        try {
          std::rethrow_exception(thrown);
        } catch (const Refusal &refusal) {
          refusal.restore();
        }
      });
}
