// What tracing needs: the IR builder, and word of the Python code that runs.
#pragma once

#include "skerry/tools/python/core/Errors.h"

namespace skerry::python {

void defineTracing(nb::module_ &module);

} // namespace skerry::python
