// Calls of compiled code, and the choice among a function's compiled variants.
#pragma once

#include "skerry/tools/python/core/Errors.h"

namespace skerry::python {

void defineDispatch(nb::module_ &module);

} // namespace skerry::python
