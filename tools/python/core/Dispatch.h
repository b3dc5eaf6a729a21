// Finding the compilation of a Python function that serves a call.
#pragma once

#include "skerry/tools/python/core/Errors.h"

namespace skerry::python {

void defineDispatch(nb::module_ &module);

} // namespace skerry::python
