// Calls that run on the threads of a framework's OpenMP. Those spin for
// milliseconds after each of its ops, and would take the CPUs from Skerry's
// own.
#pragma once

#include "skerry/runtime/Handles.h"

#include <nanobind/nanobind.h>

namespace skerry::python {

/// For this thread's calls.
const Context &getContext();

void defineTeam(nanobind::module_ &module);

} // namespace skerry::python
