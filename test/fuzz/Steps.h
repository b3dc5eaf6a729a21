// The kinds of step that a random program is made of.
#pragma once

#include "skerry/test/fuzz/Operands.h"
#include "skerry/test/ops/Primitives.h"

namespace skerry::testing {

class Steps : Operands {
public:
  Steps(Program &program, uint64_t seed, GeneratorOptions options);
  void step(uint64_t seed);
  void finish();

private:
  Value addUnary();
  Value addBinary();
  Value addChoice();
  Value addCast();
  Value addTranspose();
  Value addReshape();
  Value addSlice();
  Value addSum();
  Value addConversion();
  Value addProduct();
  // From here on, an absent entry is not like a 0.
  Value addDenseMove();
  Value addIndexing();
  Value addConstruction();
  Value addRowOp();
  Value addLoss();
  Value addConstant();
  Value addLongSum();

  // OrderSteps.cpp
  Value addBinaryMath();
  Value addIdentity();
  Value addJoin();
  Value addStridedSlice();
  Value addExtreme();
  Value addRunningTotal();
  Value addSorting();
  Value addSparseReading();

  // PrimitiveSteps.cpp
  Value addSteppedWindow();
  Value addReduction();
  Value addSpread();
  Value addContraction();
  Value addAnyIndexing();

  // ControlFlowSteps.cpp
  using Change = std::function<void(Values &)>;
  Value addControlFlow();
  Change pickFlow(const Values &state, int depth, bool reshapes);
  Change pickUpdate(const Values &state, size_t n);
  Change pickReshaping(const Values &state, size_t n);

  /// To choose from; the more often one is here, the likelier it is.
  std::vector<Value (Steps::*)()> steps;
};

} // namespace skerry::testing
