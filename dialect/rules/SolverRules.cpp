// Linear systems: their decompositions and derivatives.
//
// If A·x = b, then A·dx = db − dA·x. So with λ = A⁻ᴴ·g, the gradient of b is λ
// and that of A is −λ·xᴴ: one more solve, whose gradient is the same again.

#include "skerry/dialect/rules/Functions.h"
#include "skerry/dialect/rules/Krylov.h"
#include "skerry/dialect/rules/Rules.h"

using namespace mlir;
using namespace skerry;

using skc::Structure;

//===----------------------------------------------------------------------===//
// Direct solvers
//===----------------------------------------------------------------------===//

static Expr solveDirectly(Expr a, Expr rhs, Structure structure) {
  CheckBuilder &b = a.getBuilder();
  int64_t batch = a.getRank() - 2;
  Values shape = rhs.getShape();
  b.requireEqual(a.getExtent(batch), a.getExtent(batch + 1),
                 "the matrix's rows and columns");
  b.requireShape(ArrayRef<Value>(a.getShape()).drop_back(),
                 ArrayRef(shape).take_front(batch + 1));
  if (a.isSparse())
    a = convert(a, {SKERRY_CSR, a.getFormat().index});
  bool isVector = rhs.getRank() == 1;
  if (isVector)
    rhs = reshape(rhs, {shape.front(), b.index(1)});
  Expr x = solve(a.promote(), rhs.promote(), structure, /*adjoint=*/false);
  return isVector ? reshape(x, shape) : x;
}

/// How a cell's row must compare with its column for it to count.
static StringRef getPredicate(Structure structure) {
  constexpr StringRef predicates[] = {"", "ge", "le", "gt", "lt"};
  return predicates[llvm::to_underlying(structure)];
}

static Values solveGrad(skp::SolveOp op, Expr g, Expr a) {
  CheckBuilder &b = a.getBuilder();
  Expr multiplier = solve(a, g, op.getStructure(), !op.getAdjoint());
  int64_t row = g.getRank() - 2, column = row + 1, summed = row + 2;
  Labelled left = {-multiplier, getIdentityMap(row)};
  Labelled right = {g.wrap(op), left.labels};
  if (op.getAdjoint())
    std::swap(left, right);
  left.labels.append({row, summed});
  right.labels.append({column, summed});
  right.tensor = conj(right.tensor);

  AxisMap labels = getIdentityMap(g.getRank());
  if (a.isSparse())
    std::rotate(labels.begin(), labels.end() - 2, labels.end());
  Expr da = contract(left, right, labels, a.isSparse() ? Value(a) : Value());
  if (op.getStructure() == Structure::General)
    return {da, multiplier};
  int64_t first = a.isSparse() ? 0 : row;
  auto along = [&](int64_t axis) {
    return spread(iota(b, a.getExtent(axis)), axis, da);
  };
  Expr counts = onValues(along(first), along(first + 1), [&](Expr i, Expr j) {
    return compare(i, getPredicate(op.getStructure()), j);
  });
  return {where(counts, da), multiplier};
}

//===----------------------------------------------------------------------===//
// Iterative solvers
//===----------------------------------------------------------------------===//

namespace {
/// Makes a `cg` or a `gmres` a `custom_vjp`, whose gradient is another. Their
/// functions take the right-hand side, a guess if there is one, and the rest.
class System {
public:
  template <typename OpT>
  System(CheckBuilder &b, OpT op, std::optional<uint64_t> restart)
      : loc(b.getLoc()), functions(op), product(op.getCalleeAttr()),
        preconditioner(op.getPreconditionerAttr()), how{{},
                                                        {},
                                                        op.getRtol().toDouble(),
                                                        op.getAtol().toDouble(),
                                                        op.getMaxiter(),
                                                        restart},
        operands(op.getInputs()) {
    if (!product)
      takeMatrix(op.getGuess());
    vector = operands.front().getType();
    rest = llvm::to_vector(
        ValueRange(operands).drop_front(1 + op.getGuess()).getTypes());
    hasGuess = op.getGuess();
  }

  Value solve(CheckBuilder &b);

private:
  /// The two functions of a `custom_vjp`.
  struct Solver {
    func::FuncOp forward, backward;
  };

  void takeMatrix(bool guess);
  Solver declare(bool withGuess);
  static Value apply(CheckBuilder &b, Solver solver, ValueRange arguments);
  /// `inverse` solves the adjoint of the system that `solver` does.
  void define(Solver solver, Solver inverse, bool adjoint, Iteration own);

  Location loc;
  Functions functions;
  FlatSymbolRefAttr product, preconditioner;
  Iteration how;
  Values operands;
  Type vector;
  SmallVector<Type> rest;
  bool hasGuess;
};
} // namespace

/// Makes the matrix the last of the rest.
void System::takeMatrix(bool guess) {
  std::rotate(operands.begin(), operands.begin() + 1, operands.end());
  SmallVector<Type> types(ValueRange(operands).drop_front(guess).getTypes());
  product = functions.make(
      loc, "product", types, types.front(), [](CheckBuilder &b, ValueRange x) {
        return Values{Expr(b, x.back()).apply<MatmulOp>(x.front())};
      });
  if (preconditioner)
    preconditioner = functions.make(loc, "precondition", types, types.front(),
                                    [&](CheckBuilder &b, ValueRange x) {
                                      return functions.call(b, preconditioner,
                                                            x.drop_back());
                                    });
}

System::Solver System::declare(bool withGuess) {
  SmallVector<Type> arguments(1 + withGuess, vector);
  arguments.append(rest);
  SmallVector<Type> all(2, vector);
  all.append(arguments);
  return {functions.declare(loc, "solve", arguments, vector),
          functions.declare(loc, "solve_backward", all,
                            llvm::filter_to_vector(arguments, isInexact))};
}

Value System::apply(CheckBuilder &b, Solver solver, ValueRange arguments) {
  return CustomVjpOp::create(b, solver.forward.getResultTypes(), arguments,
                             solver.forward.getName(),
                             solver.backward.getName(), findInexact(arguments))
      .getResult(0);
}

void System::define(Solver solver, Solver inverse, bool adjoint,
                    Iteration own) {
  bool withGuess = solver.forward.getNumArguments() > 1 + rest.size();
  Functions::define(solver.forward, [&](CheckBuilder &b, ValueRange given) {
    // The gradient of a linear function is its adjoint.
    auto run = [&](FlatSymbolRefAttr name, Expr x, bool turns) {
      Values arguments = join(Value(x), given.take_back(rest.size()));
      Values results = turns ? pullBack(b, name, vector, arguments, 0, Value(x))
                             : functions.call(b, name, arguments);
      return x.wrap(results.front()).fit(vector);
    };
    // The functions of conjugate gradients should be their own adjoints.
    bool turns = adjoint && own.restart;
    auto multiply = [&](Expr x) { return run(product, x, turns); };
    auto multiplyExactly = [&](Expr x) { return run(product, x, adjoint); };
    auto precondition = [&](Expr x) { return run(preconditioner, x, turns); };
    own.multiplyExactly = multiplyExactly;
    own.multiply = multiply;
    if (preconditioner)
      own.precondition = precondition;
    return Values{
        solveIteratively({b, given[0]}, withGuess ? given[1] : Value(), own)};
  });

  Functions::define(solver.backward, [&](CheckBuilder &b, ValueRange given) {
    ValueRange others = given.take_back(rest.size());
    Expr x(b, given[0]),
        multiplier(b, apply(b, inverse, join(given[1], others)));
    Values gradients = {multiplier};
    if (withGuess)
      gradients.push_back(x.fill(0));
    if (adjoint)
      std::swap(x, multiplier);
    Values arguments = join(Value(x), others);
    auto positions = findInexact(arguments);
    for (int64_t position : llvm::drop_begin(positions))
      gradients.append(pullBack(b, product, vector, arguments, position,
                                Value(-multiplier)));
    return gradients;
  });
}

Value System::solve(CheckBuilder &b) {
  // A gradient may be of any size, so only a relative tolerance suits it.
  Iteration relative = how;
  relative.isForGradient = true;
  relative.atol = 0;
  relative.rtol = how.rtol > 0 ? how.rtol : 1e-5;
  Solver first = declare(hasGuess), adjoint = declare(false),
         again = declare(false);
  define(first, adjoint, /*adjoint=*/false, how);
  define(adjoint, again, /*adjoint=*/true, relative);
  define(again, adjoint, /*adjoint=*/false, relative);
  return apply(b, first, operands);
}

void skerry::addSolverRules(Rules &rules) {
  rules.composite([](SolveOp, Expr a, Expr b) {
    return solveDirectly(a, b, Structure::General);
  });
  rules.composite([](SolveTriangularOp op, Expr a, Expr b) {
    constexpr Structure structures[2][2] = {
        {Structure::Upper, Structure::Lower},
        {Structure::UnitUpper, Structure::UnitLower}};
    return solveDirectly(a, b, structures[op.getUnitDiagonal()][op.getLower()]);
  });
  rules.grad(
      [](skp::SolveOp op, Expr g, Expr a) { return solveGrad(op, g, a); });

  rules.composite([](CgOp op, Expr any) {
    return System(any.getBuilder(), op, std::nullopt).solve(any.getBuilder());
  });
  rules.composite([](GmresOp op, Expr any) {
    return System(any.getBuilder(), op, op.getRestart())
        .solve(any.getBuilder());
  });
}
