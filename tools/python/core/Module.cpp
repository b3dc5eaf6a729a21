// skerry._core, the package's C++ half. Internal; _core.pyi describes it.

#include "skerry/codegen/Compiler.h"
#include "skerry/codegen/Libraries.h"
#include "skerry/tools/python/core/Dispatch.h"
#include "skerry/tools/python/core/Functions.h"
#include "skerry/tools/python/core/Outputs.h"
#include "skerry/tools/python/core/Team.h"
#include "skerry/tools/python/core/Tensors.h"
#include "skerry/tools/python/core/Tracing.h"
#include "skerry/tools/skerry/Dispatch.h"

using namespace skerry;
using namespace skerry::python;

NB_MODULE(_core, module) {
  // Functions at a module's top level hold their variants until the very end.
  nb::set_leak_warnings(false);
  module.attr("version") = skerryVersion();
  module.def("get_threads", [] { return Context().threads(); });
  module.def("set_threads",
             [](int64_t threads) { check(Context().setThreads(threads)); });
  module.def("run_command", [](const nb::list &words) {
    std::vector<char *> argv;
    for (nb::handle word : words)
      argv.push_back(const_cast<char *>(nb::cast<nb::bytes>(word).c_str()));
    argv.push_back(nullptr);
    return cli::runCommand(static_cast<int>(words.size()), argv.data());
  });
  module.def("find_runtime", [] {
    std::string path = findRuntime();
    return nb::bytes(path.data(), path.size());
  });
  defineError(module);
  defineTensors(module);
  defineTracing(module);
  defineFunctions(module);
  defineOutputs(module);
  defineDispatch(module);
  defineTeam(module);
}
