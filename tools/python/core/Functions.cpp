#include "skerry/tools/python/core/Functions.h"

#include "skerry/codegen/Profile.h"
#include "skerry/tools/python/core/Team.h"
#include "skerry/tools/python/core/Tensors.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

using namespace skerry;
using namespace skerry::python;

Inputs::Inputs(const Leaves &leaves) {
  if (!append(leaves))
    throw nb::type_error("expected NumPy arrays or SparseTensors");
}

bool Inputs::append(const Leaves &leaves) {
  // With room for the hidden inputs that may follow.
  tensors.reserve(std::max<size_t>(tensors.size() + leaves.size(), 8));
  owners.reserve(tensors.capacity());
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

std::vector<Tensor> Inputs::passTo(const Function &function) const {
  return take(withoutGil([&] { return function.call(tensors, getContext()); }));
}

Leaves Inputs::exportResults(std::vector<Tensor> results) const {
  Leaves leaves;
  leaves.reserve(results.size());
  for (Tensor &result : results)
    leaves.push_back(exportTensor(std::move(result), owners));
  return leaves;
}

static Function compile(const nb::bytes &program, const std::string &entry,
                        const std::vector<int64_t> &gradient,
                        const std::string &cpu, bool debugNans, bool profile) {
  std::string_view bytes = view(program);
  return take(withoutGil([&] {
    return Function::compile(bytes, {.entry = entry,
                                     .cpu = cpu,
                                     .gradient = gradient,
                                     .debugNans = debugNans,
                                     .profile = profile});
  }));
}

nb::tuple Inputs::profile(const Function &function) const {
  std::vector<ProfileRow> rows = take(withoutGil(
      [&] { return skerry::profile(function, tensors, {}, /*calls=*/0); }));
  nb::list figures, table;
  for (const ProfileRow &row : rows)
    figures.append(nb::make_tuple(row.name, decode(row.lines), row.runs,
                                  row.milliseconds, row.share, row.bytes,
                                  row.firstMilliseconds));
  for (const std::vector<std::string> &row : tabulate(rows)) {
    nb::list cells;
    for (const std::string &cell : row)
      cells.append(decode(cell));
    table.append(cells);
  }
  return nb::make_tuple(figures, table, decode(toText(rows)));
}

void python::defineFunctions(nb::module_ &module) {
  module.def("compiler_identity", [](const std::string &cpu) {
    return take(getCompilerIdentity(cpu));
  });
  nb::class_<Function>(module, "Function")
      .def_static("compile", compile)
      .def_static("load",
                  [](const nb::bytes &image) {
                    return take(Function::load(view(image)));
                  })
      .def_prop_ro(
          "image",
          [](const Function &function) { return toBytes(function.image()); })
      .def_prop_ro("arguments",
                   [](const Function &function) {
                     nb::list types;
                     for (const SkerryType &type : function.arguments())
                       types.append(exportType(type));
                     return types;
                   })
      .def("profile",
           [](const Function &function, const Leaves &leaves) {
             return Inputs(leaves).profile(function);
           })
      .def("call", [](const Function &function, const Leaves &leaves) {
        Inputs inputs(leaves);
        return inputs.exportResults(inputs.passTo(function));
      });
}
