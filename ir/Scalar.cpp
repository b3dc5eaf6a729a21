#include "skerry/ir/Scalar.h"

#include "mlir/IR/Builders.h"

#include <cmath>

using namespace mlir;
using namespace skerry;

Scalar::Scalar(Attribute attr) {
  if (auto real = dyn_cast<FloatAttr>(attr))
    number = real.getValueAsDouble();
  else
    number = cast<IntegerAttr>(attr).getInt();
}

bool Scalar::isScalar(Attribute attr) {
  if (auto real = dyn_cast<FloatAttr>(attr))
    return real.getType().isF64();
  auto integer = dyn_cast<IntegerAttr>(attr);
  return integer && integer.getType().isSignlessInteger(64);
}

TypedAttr Scalar::getAttr(MLIRContext *context) const {
  if (const auto *real = std::get_if<double>(&number))
    return Builder(context).getF64FloatAttr(*real);
  return Builder(context).getI64IntegerAttr(toInteger());
}

double Scalar::toDouble() const {
  return std::visit([](auto n) { return static_cast<double>(n); }, number);
}

int64_t Scalar::toInteger() const {
  return std::visit([](auto n) { return static_cast<int64_t>(n); }, number);
}

bool Scalar::fits(IntegerType type) const {
  if (const auto *real = std::get_if<double>(&number))
    if (!(*real == std::trunc(*real) && *real >= -0x1p63 && *real < 0x1p63))
      return false;
  if (type.isUnsigned() || type.getWidth() == 1)
    return toInteger() >= 0 && llvm::isUIntN(type.getWidth(), toInteger());
  return llvm::isIntN(type.getWidth(), toInteger());
}

APFloat Scalar::round(FloatType type) const {
  APFloat result(type.getFloatSemantics());
  if (const auto *real = std::get_if<double>(&number)) {
    bool inexact = false;
    result = APFloat(*real);
    result.convert(type.getFloatSemantics(), APFloat::rmNearestTiesToEven,
                   &inexact);
  } else {
    result.convertFromAPInt(APInt(64, toInteger(), /*isSigned=*/true),
                            /*IsSigned=*/true, APFloat::rmNearestTiesToEven);
  }
  return result;
}
