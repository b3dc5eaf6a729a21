#pragma once

#include "skerry/tools/python/core/Errors.h"

namespace skerry::python {

/// Whether a traced function could not tell two values apart. That is stricter
/// than equality: 0.0 is not -0.0 and 3 is not 3.0, at any depth.
bool isSame(nb::handle a, nb::handle b);

} // namespace skerry::python
