// skerry-opt: runs any of Skerry's passes on a file.
#include "skerry/codegen/Pipeline.h"

#include "mlir/IR/DialectRegistry.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  skerry::registerCompiler(registry);
  skerry::registerPipeline();
  mlir::registerTransformsPasses();
  return mlir::asMainReturnCode(
      mlir::MlirOptMain(argc, argv, "Skerry's passes\n", registry));
}
