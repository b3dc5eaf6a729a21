// The dialect, and what TableGen writes of its ops.

#include "skerry/dialect/Ops.h"

#include "skerry/ir/Inference.h"
#include "skerry/ir/TensorTypes.h"

#include "mlir/Bytecode/BytecodeImplementation.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace skerry;

#include "skerry/ir/Dialect.cpp.inc"

#define GET_OP_CLASSES
#include "skerry/dialect/Ops.cpp.inc"

namespace {
/// Stamps bytecode, so that a later release can tell what to migrate.
struct VersionedBytecode : BytecodeDialectInterface {
  explicit VersionedBytecode(Dialect *dialect)
      : BytecodeDialectInterface(dialect) {}

  static constexpr uint64_t current = 2;

  void writeVersion(DialectBytecodeWriter &writer) const override {
    writer.writeVarInt(current);
  }

  std::unique_ptr<DialectVersion>
  readVersion(DialectBytecodeReader &reader) const override {
    uint64_t version = 0;
    if (failed(reader.readVarInt(version)))
      return nullptr;
    if (version > current) {
      reader.emitError() << "this program needs version " << version
                         << " of the skerry dialect, but this Skerry has "
                         << current;
      return nullptr;
    }
    return std::make_unique<DialectVersion>();
  }
};
} // namespace

void SkerryDialect::initialize() {
  registerAttributes();
  addOperations<
#define GET_OP_LIST
#include "skerry/dialect/Ops.cpp.inc"
      >();
  addInterfaces<VersionedBytecode>();
}
