// Arithmetic and checks on numbers that differ between the members.

#include "skerry/passes/differentiate/Batch.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace skerry;

static Expr asUnsigned(Expr x) {
  unsigned width = std::max(x.getElementType().getIntOrFloatBitWidth(), 8U);
  return x.castTo(x.getBuilder().getIntegerType(width, /*isSigned=*/false));
}

/// As a signed number, the `i1` that is true is -1.
static Expr asSigned(Expr x) {
  return x.getElementType().isInteger(1) ? -x.castTo(x.getBuilder().getI8Type())
                                         : x;
}

static Expr compareFloats(StringRef predicate, Expr x, Expr y) {
  Expr unordered =
      x.apply<IsNanOp>().apply<BitwiseOrOp>(Value(y.apply<IsNanOp>()));
  if (predicate == "true" || predicate == "false")
    return unordered.fill(predicate == "true");
  StringRef relation = predicate.drop_front();
  Expr otherwise = relation == "rd" || relation == "no"
                       ? unordered.fill(relation == "rd")
                       : compare(x, relation, y);
  return select(unordered, unordered.scalar(predicate.front() == 'u'), otherwise);
}

template <typename... OpTs>
static bool takesUnsigned(Operation *op) {
  auto comparison = dyn_cast<arith::CmpIOp>(op);
  return isa<OpTs...>(op) ||
         (comparison && stringifyEnum(comparison.getPredicate()).front() == 'u');
}

Value skerry::batchArithmetic(Batch &batch, Operation *op) {
  using namespace arith;
  if (isa<arith::SelectOp>(op))
    return select(batch.getMapped(op->getOperand(0)),
                  batch.getMapped(op->getOperand(1)),
                  batch.getMapped(op->getOperand(2)));
  auto get = [&](Value operand) {
    Expr x = batch.getMapped(operand);
    return takesUnsigned<DivUIOp, RemUIOp, MinUIOp, MaxUIOp, ExtUIOp>(op)
               ? asUnsigned(x)
               : asSigned(x);
  };
  if (op->getNumOperands() == 0 || op->getNumResults() != 1)
    return {};
  Expr x = get(op->getOperand(0)), y = get(op->getOperands().back());
  Value result =
      llvm::TypeSwitch<Operation *, Value>(op)
          .Case<AddIOp, AddFOp>([&](auto) { return x + y; })
          .Case<SubIOp, SubFOp>([&](auto) { return x - y; })
          .Case<MulIOp, MulFOp>([&](auto) { return x * y; })
          .Case<DivSIOp, DivUIOp, DivFOp>([&](auto) { return x / y; })
          .Case<RemSIOp, RemUIOp>([&](auto) { return x.apply<RemOp>(Value(y)); })
          .Case<MinSIOp, MinUIOp>([&](auto) { return x.apply<MinimumOp>(Value(y)); })
          .Case<MaxSIOp, MaxUIOp>([&](auto) { return x.apply<MaximumOp>(Value(y)); })
          .Case([&](AndIOp) { return x.apply<BitwiseAndOp>(Value(y)); })
          .Case([&](OrIOp) { return x.apply<BitwiseOrOp>(Value(y)); })
          .Case([&](XOrIOp) { return x.apply<BitwiseXorOp>(Value(y)); })
          .Case([&](NegFOp) { return -x; })
          .Case([&](CmpIOp op) {
            return compare(x, stringifyEnum(op.getPredicate()).take_back(2), y);
          })
          .Case([&](CmpFOp op) {
            return compareFloats(stringifyEnum(op.getPredicate()), x, y);
          })
          .Case<IndexCastOp, ExtSIOp, ExtUIOp, TruncIOp, SIToFPOp, ExtFOp,
                TruncFOp>([&](auto) { return x; })
          .Default(Value());
  if (!result)
    return {};
  Type type = op->getResult(0).getType();
  Expr all = x.wrap(result);
  // A cast to i1 would test all of the bits.
  if (type.isInteger(1) && all.getElementType() != type)
    all = all.apply<BitwiseAndOp>(Value(all.scalar(1)));
  return all.castTo(type.isIndex() ? batch.b.getI64Type() : type);
}

void skerry::batchCheck(Batch &batch, skc::RequireOp op) {
  CheckBuilder &b = batch.b;
  // The message is that of the first member that fails.
  Expr numbers = iota(b, batch.size);
  Expr first = reduce(select(batch.getMapped(op.getCondition()),
                             fromNumber(b, batch.size), numbers),
                      {}, skc::Combiner::Min);
  Index passes = b.index(toNumber(first)) >= batch.size;
  Cells member = {{fromNumber(b, passes.select(-1, toNumber(first)))},
                  {0},
                  /*guarded=*/true};
  Values values = llvm::map_to_vector(op.getValues(), [&](Value x) {
    return batch.isMapped(x) ? toNumber(gather(batch.get(x), member))
                             : Value(batch.get(x));
  });
  skc::RequireOp::create(b, passes, op.getMessage(), values);
}
