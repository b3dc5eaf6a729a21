// Loads Skerry's dialects, passes and pipeline into a stock mlir-opt.
#include "skerry/codegen/Compiler.h"
#include "skerry/codegen/Pipeline.h"

#include "mlir/Tools/Plugins/DialectPlugin.h"
#include "mlir/Tools/Plugins/PassPlugin.h"

#include <mutex>

/// Either kind of plugin brings the passes, and both may be loaded.
static void registerPassesOnce() {
  static std::once_flag once;
  std::call_once(once, skerry::registerPipeline);
}

extern "C" mlir::DialectPluginLibraryInfo mlirGetDialectPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Skerry", skerryVersion(),
          [](mlir::DialectRegistry *registry) {
            skerry::registerCompiler(*registry);
            registerPassesOnce();
          }};
}

extern "C" mlir::PassPluginLibraryInfo mlirGetPassPluginInfo() {
  return {MLIR_PLUGIN_API_VERSION, "Skerry", skerryVersion(),
          registerPassesOnce};
}
