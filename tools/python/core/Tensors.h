// Between the runtime's tensors and the native Python ones: NumPy's arrays and
// scalars, Python's numbers, and skerry.SparseTensor.
#pragma once

#include "skerry/tools/python/core/Errors.h"

#include <array>
#include <optional>

namespace skerry::python {

/// A tensor, and the array whose values it may borrow.
struct HeldTensor {
  Tensor tensor;
  nb::object owner;
};

/// The bits of the Python class Mark that tell of one of Python's own numbers.
int getNumberMark(nb::handle object);
/// If `object` is a column-major array that is too large to copy, makes it its
/// transpose. Gives the bits of the class Mark that tell of it.
int flip(nb::object &object);
/// Empty unless `object` is native and has one of Skerry's element types.
std::optional<HeldTensor> importTensor(nb::handle object);
/// The tensor may lie in one of the `arrays`.
nb::object exportTensor(Tensor tensor, std::span<const nb::object> arrays = {});

using Digest = std::array<uint64_t, 3>;
/// Changes whenever the array's type, shape or elements do.
Digest digest(nb::handle array);

/// From a dtype, and from a format's name.
int64_t importElement(nb::handle dtype);
int64_t importFormat(nb::handle name);
/// To and from the Python class TensorType.
SkerryType importType(nb::handle type);
nb::object exportType(const SkerryType &type);

void defineTensors(nb::module_ &module);

} // namespace skerry::python
