// What a program becomes besides a function: its explanation, and files.
#pragma once

#include "skerry/tools/python/core/Errors.h"

namespace skerry::python {

void defineOutputs(nb::module_ &module);

} // namespace skerry::python
