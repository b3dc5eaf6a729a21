#include "skerry/tools/python/core/Dispatch.h"

#include "skerry/codegen/Function.h"
#include "skerry/tools/python/core/Structure.h"
#include "skerry/tools/python/core/Tensors.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <deque>

using namespace skerry;
using namespace skerry::python;

namespace {

/// The tensors of one call.
struct Arguments {
  /// False if a leaf is not native.
  bool append(const Leaves &leaves) {
    tensors.reserve(tensors.size() + leaves.size());
    for (nb::handle leaf : leaves) {
      std::optional<HeldTensor> held = importTensor(leaf);
      if (!held)
        return false;
      tensors.push_back(std::move(held->tensor));
      if (held->owner.is_valid())
        owners.push_back(std::move(held->owner));
    }
    return true;
  }

  void appendNative(const Leaves &leaves) {
    if (!append(leaves))
      throw nb::type_error("expected NumPy arrays or SparseTensors");
  }

  Leaves passTo(const Function &function) const {
    std::vector<Tensor> results =
        take(withoutGil([&] { return function.call(tensors); }));
    Leaves leaves;
    leaves.reserve(results.size());
    for (Tensor &result : results)
      leaves.push_back(exportTensor(std::move(result)));
    return leaves;
  }

  std::vector<Tensor> tensors;
  Leaves owners;
};

/// A Python function, as compiled for some of its possible arguments.
struct Variant {
  Structure arguments, results;
  /// It takes the arguments' leaves, and then `constants`.
  Function function;
  Leaves constants;
  /// For each leaf, whether it is a Python number, and its nnz if that was
  /// read.
  std::vector<bool> numbers;
  std::vector<std::optional<int64_t>> nnz;
  /// For each result, the leaf that it is the gradient of.
  std::vector<std::optional<int64_t>> gradients;
};

/// An extent of 1 is compiled as static, because only then does it broadcast.
bool fits(const SkerryType &given, const SkerryType &wanted) {
  return given.element == wanted.element && given.format == wanted.format &&
         given.index == wanted.index && given.denseDims == wanted.denseDims &&
         std::ranges::equal(std::span(given.shape, given.rank),
                            std::span(wanted.shape, wanted.rank),
                            [](int64_t have, int64_t want) {
                              return want == SKERRY_DYNAMIC ? have != 1
                                                            : have == want;
                            });
}

class Dispatcher {
public:
  explicit Dispatcher(bool fixIntegers) : fixIntegers(fixIntegers) {}

  const Variant &add(const Variant &variant) {
    return variants.emplace_back(variant);
  }

  const Variant *find(const Structure &structure, const Leaves &leaves) const {
    Arguments arguments;
    arguments.appendNative(leaves);
    return match(structure, leaves, arguments);
  }

  /// The whole of a call on native tensors that has been compiled before.
  nb::object call(nb::handle tree) const {
    Leaves leaves;
    Structure structure(tree, leaves, fixIntegers);
    Arguments arguments;
    const Variant *variant = arguments.append(leaves)
                                 ? match(structure, leaves, arguments)
                                 : nullptr;
    if (!variant)
      return nb::borrow(Py_NotImplemented);
    arguments.appendNative(variant->constants);
    return variant->results.unflatten(arguments.passTo(variant->function));
  }

private:
  const Variant *match(const Structure &structure, const Leaves &leaves,
                       const Arguments &arguments) const {
    auto accepts = [&](const Variant &variant) {
      if (variant.arguments != structure)
        return false;
      std::span<const SkerryType> types = variant.function.arguments();
      for (size_t i = 0; i < leaves.size(); ++i) {
        const Tensor &tensor = arguments.tensors[i];
        if (!fits(tensor.type(), types[i]) ||
            isNumber(leaves[i]) != variant.numbers[i] ||
            (variant.nnz[i] && variant.nnz[i] != tensor.pattern().nnz()))
          return false;
      }
      return true;
    };
    // By position: comparing structures may let another thread add a variant.
    for (size_t i = variants.size(); i-- > 0;)
      if (accepts(variants[i]))
        return &variants[i];
    return nullptr;
  }

  bool fixIntegers;
  /// They never move, so a call can use one without the GIL.
  std::deque<Variant> variants;
};

std::string_view view(const nb::bytes &bytes) {
  return {bytes.c_str(), bytes.size()};
}

void defineFunction(nb::module_ &module) {
  module.def("compiler_identity", [] { return take(getCompilerIdentity()); });
  nb::class_<Function>(module, "Function")
      .def_static("compile",
                  [](const nb::bytes &program, const std::string &entry,
                     const std::vector<int64_t> &gradient) {
                    std::string_view text = view(program);
                    return take(withoutGil([&] {
                      return Function::compile(
                          text, {.entry = entry, .gradient = gradient});
                    }));
                  })
      .def_static("load",
                  [](const nb::bytes &image) {
                    return take(Function::load(view(image)));
                  })
      .def_prop_ro("image",
                   [](const Function &function) {
                     std::string_view image = function.image();
                     return nb::bytes(image.data(), image.size());
                   })
      .def_prop_ro("arguments",
                   [](const Function &function) {
                     nb::list types;
                     for (const SkerryType &type : function.arguments())
                       types.append(exportType(type));
                     return types;
                   })
      .def("call", [](const Function &function, const Leaves &leaves) {
        Arguments arguments;
        arguments.appendNative(leaves);
        return arguments.passTo(function);
      });
}

} // namespace

void python::defineDispatch(nb::module_ &module) {
  defineFunction(module);

  nb::class_<Structure>(module, "Structure")
      .def("unflatten", &Structure::unflatten);
  module.def(
      "flatten",
      [](nb::handle tree, bool fixIntegers) {
        Leaves leaves;
        Structure structure(tree, leaves, fixIntegers);
        return std::pair(std::move(leaves), std::move(structure));
      },
      nb::arg("tree").none(), nb::arg("fix_integers") = false);

  using Optionals = std::vector<std::optional<int64_t>>;
  nb::class_<Variant>(module, "Variant")
      .def(nb::init<Structure, Structure, Function, Leaves, std::vector<bool>,
                    Optionals, Optionals>())
      .def_ro("results", &Variant::results)
      .def_ro("function", &Variant::function)
      .def_ro("constants", &Variant::constants)
      .def_ro("gradients", &Variant::gradients);

  nb::class_<Dispatcher>(module, "Dispatcher")
      .def(nb::init<bool>())
      .def("add", &Dispatcher::add, nb::rv_policy::reference_internal)
      .def("find", &Dispatcher::find, nb::rv_policy::reference_internal)
      .def("call", &Dispatcher::call);
}
