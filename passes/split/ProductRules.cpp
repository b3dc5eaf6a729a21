// Products and softmax: kernels that work row by row.

#include "skerry/passes/split/Rules.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::split;

using skc::Combiner;

namespace {
/// The rows of a sparse matrix, or those of a batch one after another.
class Rows {
public:
  Rows(Splitter &b, const Parts &x)
      : b(b), matrix(reblock(b, x, 0)), last(x.shape.size() - 1),
        count(b.multiply(Indices(x.shape).drop_back())),
        offsets(getOffsets(b, matrix.pattern, last)) {}

  const Parts &getMatrix() const { return matrix; }
  Value getCount() const { return count; }
  Space getEntries(Value row) const {
    return {getNnz(b, matrix.pattern), offsets, row};
  }
  Value getColumn(Value entry) const {
    return b.loadIndex(getCoordinates(b, matrix.pattern, last), entry);
  }
  /// A row's coordinates: its matrix, if in a batch, and its place in that.
  Values locate(Value row) const {
    if (last == 1)
      return {row};
    return {b.index(row) / matrix.shape[1], b.index(row) % matrix.shape[1]};
  }

private:
  Splitter &b;
  Parts matrix;
  size_t last;
  Value count, offsets;
};
} // namespace

//===----------------------------------------------------------------------===//
// Products
//===----------------------------------------------------------------------===//

/// Checks the operands of a product, and gives its shape.
static Values getProductShape(Splitter &b, Indices left, Indices right) {
  bool vector = right.size() == 1;
  b.requireEqual(left.back(), vector ? right.back() : right.end()[-2],
                 "the columns of a and the rows of b");
  if (right.size() == 3)
    b.requireEqual(left.front(), right.front(), "the batch sizes");
  return join(left.drop_back(), right.take_back(vector ? 0 : 1));
}

static Value multiplyDense(Splitter &b, Value left, Value right,
                           Indices shape) {
  Type element = getElementType(left);
  auto dot = [&](Indices row, Indices batch, Indices column) {
    return b.reduce(getExtents(left).back(), Combiner::Sum, element,
                    [&](Value k) {
                      return b.load(left, join(row, k)) *
                             b.load(right, join(join(batch, k), column));
                    });
  };
  return b.generate(element, shape, [&](Indices at) {
    if (getExtents(right).size() == 1)
      return dot(at, {}, {});
    return dot(at.drop_back(), at.drop_back(2), at.back());
  });
}

static Value multiplySparse(Splitter &b, const Parts &left, Value right,
                            Indices shape) {
  Rows rows(b, left);
  Type element = getElementType(right);
  size_t rank = getExtents(right).size();
  Indices columns = shape.take_back(rank > 1 ? 1 : 0);
  Value product = b.alloc(element, join(rows.getCount(), columns));
  b.kernel([&] {
    b.loop(rows.getCount(), [&](Value row) {
      Values batch = rows.locate(row);
      batch.resize(rank == 3 ? 1 : 0);
      auto fill = [&](Indices column) {
        Element sum = b.reduce(
            rows.getEntries(row), Combiner::Sum, element, [&](Value e) {
              return b.load(rows.getMatrix().values, e) *
                     b.load(right,
                            join(join(batch, rows.getColumn(e)), column));
            });
        b.store(sum, product, join(row, column));
      };
      b.nest(columns, fill);
    });
  });
  return reshapeBuffer(b, product, shape);
}

static Parts splitMatmul(Splitter &b, MatmulOp op) {
  Parts left = b.get(op.getA()), right = b.get(op.getB());
  Values shape = getProductShape(b, left.shape, right.shape);
  return Parts::dense(left.pattern
                          ? multiplySparse(b, left, right.values, shape)
                          : multiplyDense(b, left.values, right.values, shape));
}

static Parts splitMaskedMatmul(Splitter &b, MaskedMatmulOp op) {
  Parts left = b.get(op.getA()), right = b.get(op.getB());
  Parts mask = b.get(op.getMask());
  b.requireShape(getProductShape(b, left.shape, right.shape), mask.shape);
  // Each column is read whole, many times. If b is a transpose, fusion cancels
  // the two; otherwise it keeps this copy.
  SmallVector<int64_t> perm =
      llvm::to_vector(llvm::seq(std::ssize(mask.shape)));
  std::swap(perm.end()[-1], perm.end()[-2]);
  Value columns = transposeBuffer(b, right.values, perm);

  Rows rows(b, mask);
  Type element = getElementType(columns);
  Value values = b.alloc(element, getValueExtents(b, rows.getMatrix()));
  b.kernel([&] {
    b.loop(rows.getCount(), [&](Value row) {
      Values rowAt = rows.locate(row);
      b.loop(rows.getEntries(row), [&](Value e) {
        Values columnAt = join(Indices(rowAt).drop_back(), rows.getColumn(e));
        b.store(b.reduce(left.shape.back(), Combiner::Sum, element,
                         [&](Value k) {
                           return b.load(left.values, join(rowAt, k)) *
                                  b.load(columns, join(columnAt, k));
                         }),
                values, e);
      });
    });
  });
  return mask.withValues(reshapeBuffer(b, values, getValueExtents(b, mask)));
}

//===----------------------------------------------------------------------===//
// Softmax
//===----------------------------------------------------------------------===//

/// Emits three passes over the rows, which fusion makes stages of one. The rows
/// have the shape `outer`, and are the segments `offsets` or else x's last
/// axis.
static Value normalizeRows(Splitter &b, Value x, ValueRange outer,
                           Value offsets, bool logarithm) {
  ValueRange extents = getExtents(x);
  Type wide = getComputeType(getElementType(x));
  auto getSpace = [&](Indices row) {
    return offsets ? Space(extents.back(), offsets, row.front())
                   : Space(extents.back());
  };
  auto place = [&](Indices row, Value i) {
    return offsets ? Values{i} : join(row, i);
  };

  Value peaks = b.generate(wide, outer, [&](Indices row) {
    return b.reduce(getSpace(row), Combiner::Max, wide,
                    [&](Value i) { return b.load(x, place(row, i)); });
  });
  auto shift = [&](Indices row, Value i) {
    return b.load(x, place(row, i)) - b.load(peaks, row);
  };
  Value powers = b.alloc(wide, extents);
  Value totals = b.generate(wide, outer, [&](Indices row) {
    return b.reduce(getSpace(row), Combiner::Sum, wide, [&](Value i) {
      Element power = exp(shift(row, i));
      b.store(power, powers, place(row, i));
      return power;
    });
  });
  Value result = b.alloc(getElementType(x), extents);
  b.kernel([&] {
    b.nest(outer, [&](Indices row) {
      b.loop(getSpace(row), [&](Value i) {
        Element total = b.load(totals, row);
        b.store(logarithm ? shift(row, i) - log(total)
                          : b.load(powers, place(row, i)) / total,
                result, place(row, i));
      });
    });
  });
  return result;
}

static Parts splitSoftmax(Splitter &b, Value operand, bool logarithm) {
  Parts x = b.get(operand);
  if (!x.getBlockShape().empty())
    return x.withValues(normalizeRows(
        b, x.values, getExtents(x.values).drop_back(), {}, logarithm));

  // COO may have far more rows than entries. But if a product has paid for all
  // of them already, sharing its loop lets the two fuse.
  size_t last = x.sparseRank - 1;
  bool allRows = skc::getFormat(x.pattern).kind == SKERRY_CSR ||
                 llvm::any_of(x.pattern.getUsers(), [&](Operation *user) {
                   auto offsets = dyn_cast<skc::OffsetsOp>(user);
                   return offsets && offsets.getAxes() == last;
                 });
  if (allRows)
    return x.withValues(normalizeRows(
        b, x.values, Value(b.multiply(Indices(x.shape).drop_back())),
        getOffsets(b, x.pattern, last), logarithm));
  auto rows = Derivation::prefix(b, x.pattern, last);
  return x.withValues(normalizeRows(b, x.values, getNnz(b, rows.getPattern()),
                                    rows.getOffsets(b), logarithm));
}

void split::addProductRules(Rules &rules) {
  rules.add(splitMatmul);
  rules.add(splitMaskedMatmul);
  rules.add([](Splitter &b, SoftmaxOp op) {
    return splitSoftmax(b, op.getX(), /*logarithm=*/false);
  });
  rules.add([](Splitter &b, LogSoftmaxOp op) {
    return splitSoftmax(b, op.getX(), /*logarithm=*/true);
  });
}
