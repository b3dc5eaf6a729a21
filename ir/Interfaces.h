#pragma once

#include "skerry/ir/Element.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/OpDefinition.h"

namespace skerry {

class Callees;

/// Internal. How the operands of an elementwise op line up. From `Broadcast`
/// on, dense operands stretch as in NumPy.
enum class Pairing {
  /// They have one shape.
  Same,
  /// They are dense.
  Broadcast,
  /// Both may be sparse, and the result stores what either does.
  Union,
  /// Either may be sparse, and the result stores what all such do.
  Intersection,
  /// The first may be sparse, or both, and the result stores what it does.
  First
};

} // namespace skerry

#include "skerry/ir/Interfaces.h.inc"
