#include "skerry/tools/python/core/Dispatch.h"

#include "skerry/tools/python/core/Closure.h"
#include "skerry/tools/python/core/Functions.h"
#include "skerry/tools/python/core/Sameness.h"
#include "skerry/tools/python/core/Tensors.h"
#include "skerry/tools/python/core/ir/ShapeGuard.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <memory>

using namespace skerry;
using namespace skerry::python;

namespace {

/// For each leaf, what its type does not tell: see the Python class Mark.
using Marks = std::vector<int>;

uint64_t tick() {
  static uint64_t clock = 0;
  return ++clock;
}

bool fits(const Tensor &tensor, const SkerryType &wanted) {
  const SkerryType &given = tensor.type();
  return given.element == wanted.element && given.format == wanted.format &&
         given.index == wanted.index && given.denseDims == wanted.denseDims &&
         given.rank == wanted.rank;
}

/// A hidden input's native form, which holds as long as its links do.
struct Conversion {
  size_t position;
  nb::object source;
  Closure native;
};
using Conversions = std::vector<Conversion>;

/// A Python function, as compiled for some of its possible calls.
struct Variant {
  /// The hidden inputs, if a call with such arguments is like the traced one.
  std::optional<Leaves> admit(const Structure &structure,
                              const Marks &given) const {
    Leaves hidden;
    if (given != marks || structure != arguments || !closure.read(hidden))
      return std::nullopt;
    return hidden;
  }

  /// Replaces other libraries' tensors whose native forms are known.
  void convert(Leaves &hidden) const {
    // The copy keeps them alive, should another thread replace them.
    std::shared_ptr<const Conversions> known = conversions;
    if (!known)
      return;
    for (const Conversion &conversion : *known) {
      Leaves native;
      nb::object &input = hidden[conversion.position];
      if (input.is(conversion.source) && conversion.native.read(native))
        input = native.front();
    }
  }

  /// Whether they can be the first inputs, apart from their sizes.
  bool startsWith(std::span<const Tensor> inputs) const {
    std::span<const SkerryType> types = function.arguments();
    return inputs.size() <= types.size() &&
           std::ranges::equal(inputs, types.first(inputs.size()), fits);
  }

  bool accepts(std::span<const Tensor> inputs) {
    if (!startsWith(inputs) || !shapes.accepts(inputs))
      return false;
    lastUse = tick();
    return true;
  }

  int traverse(visitproc visit, void *arg) const {
    if (int stop = arguments.traverse(visit, arg))
      return stop;
    if (int stop = results.traverse(visit, arg))
      return stop;
    return closure.traverse(visit, arg);
  }

  void clear() {
    arguments = results = {};
    closure = {};
  }

  Structure arguments, results;
  Marks marks;
  Closure closure;
  ShapeGuard shapes;
  /// It takes the arguments' leaves and then the hidden inputs. After the
  /// results' leaves, it gives a flag for each requirement that is not met.
  Function function;
  uint64_t lastUse = tick();
  std::shared_ptr<const Conversions> conversions = nullptr;
};

/// The base of a compiled Python function. It makes the whole of a call that
/// has native tensors and a variant, and leaves any other to its subclass.
struct Dispatcher {
  /// Null if the subclass must do it.
  nb::object call(nb::handle tree) const;

  bool isTracing() const {
    PyObject *trace = nullptr;
    if (PyContextVar_Get(currentTrace.ptr(), Py_None, &trace))
      throw nb::python_error();
    return !nb::steal(trace).is_none();
  }

  int traverse(visitproc visit, void *arg) const {
    Py_VISIT(variants.ptr());
    return 0;
  }

  void clear() { variants = {}; }

  /// A ContextVar.
  nb::object currentTrace;
  bool fixIntegers;
  nb::tuple variants = {};
};

nb::object run(const Variant &variant, const Inputs &inputs) {
  std::vector<Tensor> results = inputs.passTo(variant.function);
  for (; results.size() > variant.results.size(); results.pop_back())
    if (results.back().values<bool>().front())
      return {};
  return variant.results.unflatten(inputs.exportResults(std::move(results)));
}

nb::object Dispatcher::call(nb::handle tree) const {
  if (isTracing())
    return {};
  Leaves leaves;
  Structure structure(tree, leaves, fixIntegers);
  Marks marks(leaves.size());
  std::ranges::transform(leaves, marks.begin(), [](nb::object &leaf) {
    return getNumberMark(leaf) | flip(leaf);
  });
  Inputs inputs;
  if (!inputs.append(leaves))
    return {};

  // The copy keeps a variant alive, should another thread evict it.
  nb::tuple candidates = variants;
  for (nb::handle candidate : candidates) {
    Variant &variant = *nb::inst_ptr<Variant>(candidate);
    if (!variant.startsWith(inputs.tensors))
      continue;
    std::optional<Leaves> hidden = variant.admit(structure, marks);
    if (!hidden)
      continue;
    variant.convert(*hidden);
    if (!inputs.append(*hidden))
      return {};
    if (variant.accepts(inputs.tensors))
      return run(variant, inputs);
    inputs.tensors.resize(leaves.size());
  }
  return {};
}

/// A slot of its own is much quicker than a bound method.
PyObject *callDispatcher(PyObject *self, PyObject *args, PyObject *kwargs) {
  try {
    nb::tuple tree = nb::make_tuple(nb::handle(args),
                                    kwargs ? nb::borrow(kwargs) : nb::dict());
    nb::object result =
        nb::cast<const Dispatcher &>(nb::handle(self)).call(tree);
    if (!result.is_valid())
      result = nb::handle(self).attr("_call")(*tree);
    return result.release().ptr();
  } catch (nb::python_error &error) {
    error.restore();
  } catch (const Refusal &refusal) {
    refusal.restore();
  } catch (const std::bad_alloc &) {
    PyErr_NoMemory();
  } catch (const std::exception &error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
  return nullptr;
}

/// With these two, the collector frees a model that holds its compiled method.
template <typename T>
int traverse(PyObject *self, visitproc visit, void *arg) {
  Py_VISIT(Py_TYPE(self));
  return nb::inst_ready(self) ? nb::inst_ptr<T>(self)->traverse(visit, arg) : 0;
}

template <typename T>
int clear(PyObject *self) {
  if (nb::inst_ready(self))
    nb::inst_ptr<T>(self)->clear();
  return 0;
}

template <typename Result, typename... Parameters>
PyType_Slot makeSlot(int slot, Result (*function)(Parameters...)) {
  return {slot, reinterpret_cast<void *>(function)};
}

void defineStructure(nb::module_ &module) {
  module.def("is_same", isSame, nb::arg().none(), nb::arg().none());
  nb::class_<Static>(module, "Static")
      .def(nb::init<nb::object>(), nb::arg().none());
  nb::class_<Structure>(module, "Structure")
      .def("unflatten", &Structure::unflatten)
      .def("__eq__", &Structure::operator==, nb::is_operator())
      .def("__len__", &Structure::size)
      .def_prop_ro("fixed", &Structure::getFixed);
  module.def(
      "flatten",
      [](nb::handle tree, bool fixIntegers) {
        Leaves leaves;
        Structure structure(tree, leaves, fixIntegers);
        return std::pair(std::move(leaves), std::move(structure));
      },
      nb::arg("tree").none(), nb::arg("fix_integers") = false);
}

void defineVariant(nb::module_ &module) {
  nb::enum_<Closure::Access>(module, "Access")
      .value("ROOT", Closure::Access::Root)
      .value("ATTRIBUTE", Closure::Access::Attribute)
      .value("ITEM", Closure::Access::Item)
      .value("CALL", Closure::Access::Call)
      .value("SELF", Closure::Access::Self);
  nb::enum_<Closure::Check>(module, "Check")
      .value("NOTHING", Closure::Check::Nothing)
      .value("IDENTITY", Closure::Check::Identity)
      .value("SAMENESS", Closure::Check::Sameness)
      .value("TYPE", Closure::Check::Type)
      .value("DIGEST", Closure::Check::Digest)
      .value("ALIAS", Closure::Check::Alias);

  auto create = [](Variant *self, const Structure &arguments,
                   const Structure &results, const Marks &marks,
                   nb::handle links, const std::vector<size_t> &hidden,
                   const nb::bytes &program, const Leaves &inputs,
                   const Function &function) {
    new (self)
        Variant{arguments,
                results,
                marks,
                Closure(links, hidden),
                ShapeGuard(std::string(view(program)), Inputs(inputs).tensors),
                function};
  };
  PyType_Slot slots[] = {makeSlot(Py_tp_traverse, traverse<Variant>),
                         makeSlot(Py_tp_clear, clear<Variant>),
                         {}};
  nb::class_<Variant>(module, "Variant", nb::type_slots(slots))
      .def("__init__", create)
      .def("admit", &Variant::admit)
      .def("accepts",
           [](Variant &variant, const Leaves &inputs) {
             return variant.accepts(Inputs(inputs).tensors);
           })
      .def("set_conversions",
           [](Variant &variant,
              const std::vector<std::tuple<size_t, nb::object, nb::list>>
                  &given) {
             auto conversions = std::make_shared<Conversions>();
             // The last link is the native form.
             for (const auto &[position, source, links] : given)
               conversions->push_back(
                   {position, source, Closure(links, {links.size() - 1})});
             variant.conversions = std::move(conversions);
           })
      .def_ro("arguments", &Variant::arguments)
      .def_ro("results", &Variant::results)
      .def_ro("marks", &Variant::marks)
      .def_ro("function", &Variant::function)
      .def_ro("last_use", &Variant::lastUse);
}

} // namespace

void python::defineDispatch(nb::module_ &module) {
  defineStructure(module);
  defineVariant(module);
  PyType_Slot slots[] = {makeSlot(Py_tp_call, callDispatcher),
                         makeSlot(Py_tp_traverse, traverse<Dispatcher>),
                         makeSlot(Py_tp_clear, clear<Dispatcher>),
                         {}};
  nb::class_<Dispatcher>(module, "Dispatcher", nb::type_slots(slots))
      .def(nb::init<nb::object, bool>())
      .def_rw("_variants", &Dispatcher::variants);
}
