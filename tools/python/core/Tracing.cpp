#include "skerry/tools/python/core/Tracing.h"

#include "skerry/tools/python/core/Tensors.h"
#include "skerry/tools/python/core/ir/Builder.h"

#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

using namespace skerry;
using namespace skerry::python;

/// A file's name comes as bytes, since it need not be UTF-8.
using FileAndLine = std::optional<std::pair<nb::bytes, int>>;

static Place importPlace(const FileAndLine &place) {
  if (!place)
    return std::nullopt;
  return std::pair(std::string(view(place->first)), place->second);
}

/// From the Python class ResultChoice.
static ResultChoice importChoice(nb::handle choice) {
  if (choice.is_none())
    return {};
  auto import = [&](const char *field, auto convert) -> std::optional<int64_t> {
    nb::object value = choice.attr(field);
    return value.is_none() ? std::nullopt : std::optional(convert(value));
  };
  return {import("dtype", importElement), import("format", importFormat),
          import("index_dtype", importElement),
          nb::cast<int64_t>(choice.attr("dense_dims")),
          nb::cast<std::optional<std::vector<Extent>>>(choice.attr("shape"))};
}

static void defineBuilder(nb::module_ &module) {
  module.def("create_builder", Builder::create);
  module.def("print_program", [](const nb::bytes &program, bool locations) {
    std::string text = printProgram(view(program), locations);
    return nb::bytes(text.data(), text.size());
  });
  nb::class_<Builder>(module, "Builder")
      .def("add_parameter",
           [](Builder &builder, nb::handle type, int64_t nnz, bool fixed,
              bool donated) {
             return take(
                 builder.addParameter(importType(type), nnz, fixed, donated));
           })
      .def(
          "add_op",
          [](Builder &builder, std::string name, ValueIds operands,
             std::map<std::string, AttributeValue> attributes,
             nb::handle choice, const FileAndLine &place) {
            return take(builder.addOp(
                {std::move(name), std::move(operands), std::move(attributes),
                 importChoice(choice), importPlace(place)}));
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none())
      .def(
          "add_call",
          [](Builder &builder, std::string name, ValueIds operands,
             std::map<std::string, AttributeValue> attributes,
             const std::vector<std::tuple<std::string, std::optional<ValueId>,
                                          ValueIds, ValueIds>> &callees,
             const ValueIds &trailing, const FileAndLine &place) {
            std::vector<Outline> outlines;
            for (const auto &[role, start, inputs, outputs] : callees)
              outlines.push_back({role, start, inputs, outputs});
            return take(builder.addCall({std::move(name),
                                         std::move(operands),
                                         std::move(attributes),
                                         {},
                                         importPlace(place)},
                                        outlines, trailing));
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
          nb::arg().none())
      .def("add_constant",
           [](Builder &builder, nb::handle type, const nb::bytes &bytes) {
             return builder.addConstant(importType(type), view(bytes));
           })
      .def("list_fixed", &Builder::listFixed)
      .def("count_values", &Builder::countValues)
      .def("add_program",
           [](Builder &builder, const nb::bytes &program,
              const ValueIds &operands) {
             return take(builder.addProgram(view(program), operands));
           })
      .def("sized_type",
           [](const Builder &builder, ValueId value) {
             return exportType(builder.getSizedType(value));
           })
      .def("add_extent", &Builder::addExtent)
      .def("add_constant_size", &Builder::addConstantSize)
      .def(
          "add_arithmetic",
          [](Builder &builder, const std::string &name, ValueId x, ValueId y,
             const FileAndLine &place) {
            return builder.addArithmetic(name, x, y, importPlace(place));
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg().none())
      .def("convert_size", &Builder::convertSize)
      .def("fix_size", &Builder::fixSize)
      .def("finish", [](Builder &builder, const ValueIds &results) {
        TracedProgram program = builder.finish(results);
        return std::pair(toBytes(program.whole), toBytes(program.pruned));
      });
}

namespace {
/// While it lives, it tells `observer` of each Python frame that this thread
/// enters or leaves, unless its file is in the folder `ignored`. Unlike with
/// sys.setprofile, a profiler goes on working.
class Observation {
public:
  Observation(nb::handle observer, nb::handle ignored)
      : observer(observer), ignored(ignored),
        outerHook(PyThreadState_Get()->c_profilefunc),
        outerState(nb::borrow(PyThreadState_Get()->c_profileobj)) {
    PyEval_SetProfile(notify, nb::capsule(this).ptr());
  }
  ~Observation() {
    nb::error_scope pending;
    PyEval_SetProfile(outerHook, outerState.ptr());
  }

  /// False at a debugger's prompt, and once a profiler has taken its place.
  static bool isActive() {
    PyThreadState *thread = PyThreadState_Get();
    return !thread->tracing && thread->c_profilefunc == notify;
  }

private:
  bool ignores(PyFrameObject *frame) const {
    PyCodeObject *code = PyFrame_GetCode(frame);
    Py_ssize_t matches = PyUnicode_Tailmatch(
        code->co_filename, ignored.ptr(), 0, PY_SSIZE_T_MAX, /*direction=*/-1);
    Py_DECREF(code);
    return matches == 1;
  }

  static int notify(PyObject *capsule, PyFrameObject *frame, int event,
                    PyObject *argument) {
    auto *self =
        static_cast<Observation *>(nb::borrow<nb::capsule>(capsule).data());
    if (self->outerHook &&
        self->outerHook(self->outerState.ptr(), frame, event, argument))
      return -1;
    if ((event != PyTrace_CALL && event != PyTrace_RETURN) ||
        self->ignores(frame))
      return 0;
    nb::object result = nb::steal(PyObject_CallFunctionObjArgs(
        self->observer.ptr(), frame, event == PyTrace_CALL ? Py_True : Py_False,
        nullptr));
    return result.is_valid() ? 0 : -1;
  }

  nb::handle observer, ignored;
  Py_tracefunc outerHook;
  nb::object outerState;
};
} // namespace

void python::defineTracing(nb::module_ &module) {
  defineBuilder(module);
  module.def("observe", [](nb::handle observer, const nb::str &ignored,
                           nb::handle function) {
    Observation observation(observer, ignored);
    nb::object result = function();
    return std::pair(result, Observation::isActive());
  });
}
