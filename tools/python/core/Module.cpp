// skerry._core, the package's C++ half. Internal; _core.pyi describes it.

#include "skerry/codegen/Compiler.h"
#include "skerry/tools/python/core/Dispatch.h"
#include "skerry/tools/python/core/Infer.h"
#include "skerry/tools/python/core/Tensors.h"

#include <nanobind/stl/string.h>

#include <cstring>

using namespace skerry;
using namespace skerry::python;

static void defineError(nb::module_ &module) {
  nb::object error = stealOrRaise(PyErr_NewExceptionWithDoc(
      "skerry.Error", "Skerry refused a program, a tensor or a call.",
      PyExc_ValueError, nullptr));
  module.attr("Error") = error;
  auto translate = [](const std::exception_ptr &thrown, void *error) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Refusal &refusal) {
      // A message may quote a program or a file name that is not UTF-8.
      nb::object message = nb::steal(PyUnicode_DecodeUTF8(
          refusal.what(), std::strlen(refusal.what()), "backslashreplace"));
      PyErr_SetObject(refusal.code == SKERRY_OUT_OF_MEMORY
                          ? PyExc_MemoryError
                          : static_cast<PyObject *>(error),
                      message.ptr());
    }
  };
  nb::register_exception_translator(translate, error.release().ptr());
}

static nb::list infer(std::string name, nb::handle operands, int64_t extents,
                      std::string attributes, nb::handle results) {
  OpSketch sketch{std::move(name), {}, extents, std::move(attributes), {}};
  for (nb::handle type : operands)
    sketch.operands.push_back(importType(type));
  for (nb::handle type : results)
    sketch.results.push_back(importType(type));
  nb::list types;
  for (const SkerryType &type : take(inferTypes(sketch)))
    types.append(exportType(type));
  return types;
}

NB_MODULE(_core, module) {
  // Functions at a module's top level hold their variants until the very end.
  nb::set_leak_warnings(false);
  module.attr("version") = skerryVersion();
  module.attr("max_rank") = SKERRY_MAX_RANK;
  module.def("infer", infer);
  defineError(module);
  defineTensors(module);
  defineDispatch(module);
}
