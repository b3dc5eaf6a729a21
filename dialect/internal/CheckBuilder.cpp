#include "skerry/dialect/internal/CheckBuilder.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace skerry;

static StringRef getOpName(Location loc) {
  auto named = dyn_cast<NameLoc>(loc);
  return named && RegisteredOperationName::lookup(named.getName(),
                                                  loc.getContext())
             ? named.getName().getValue()
             : StringRef();
}

Location skerry::getNamedLocation(Operation *op) {
  if (!getOpName(op->getLoc()).empty())
    return op->getLoc();
  return NameLoc::get(op->getName().getIdentifier(), op->getLoc());
}

std::string CheckBuilder::withOpName(const Twine &message) const {
  StringRef name = getOpName(getLoc());
  return (name + (name.empty() ? "" : ": ") + message).str();
}

bool CheckBuilder::isUnchecked(Value condition) {
  return !matchPattern(condition, m_One());
}

void CheckBuilder::require(Value condition, const Twine &message,
                           ArrayRef<Value> values) {
  if (isUnchecked(condition))
    skc::RequireOp::create(*this, condition, withOpName(message), values);
}

void CheckBuilder::requireEqual(Value a, Value b, const Twine &what) {
  if (!isEqualConstantIntOrValue(a, b))
    skc::RequireEqualOp::create(
        *this, a, b, withOpName(what + " must be equal, but are {} and {}"));
}

void CheckBuilder::requireShape(ValueRange a, ValueRange b, size_t firstAxis) {
  for (auto [axis, x, y] : llvm::enumerate(a, b))
    requireEqual(x, y, "the extents of axis " + Twine(firstAxis + axis));
}

Index CheckBuilder::multiply(ValueRange extents) {
  if (extents.size() == 1)
    return index(extents.front());
  Index product = index(1), empty = product.equals(0);
  for (Value extent : extents)
    empty = empty | index(extent).equals(0);
  for (Value extent : extents) {
    if (!isConstant(product, 1) && !isConstant(extent, 1)) {
      Index most = index(std::numeric_limits<int64_t>::max()) / product.max(1);
      require(empty | (index(extent) <= most),
              "the shape is too large: {} times {} overflows i64",
              {product, extent});
    }
    product = product * extent;
  }
  return product;
}
