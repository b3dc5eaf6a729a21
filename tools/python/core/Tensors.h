// Between the runtime's tensors and the native Python ones: NumPy's arrays and
// scalars, Python's numbers, and skerry.SparseTensor.
#pragma once

#include "skerry/tools/python/core/Errors.h"

#include <optional>

namespace skerry::python {

/// A tensor, and the array whose values it may borrow.
struct HeldTensor {
  Tensor tensor;
  nb::object owner;
};

/// Whether it is one of Python's own numbers, which have no fixed precision.
bool isNumber(nb::handle object);
/// Empty unless `object` is native and has one of Skerry's element types.
std::optional<HeldTensor> importTensor(nb::handle object);
nb::object exportTensor(Tensor tensor);

/// To and from the Python class TensorType.
SkerryType importType(nb::handle type);
nb::object exportType(const SkerryType &type);

void defineTensors(nb::module_ &module);

} // namespace skerry::python
