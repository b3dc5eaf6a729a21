// einsum, as products of two factors at a time. It is differentiated through
// them.

#include "skerry/dialect/rules/Rules.h"
#include "skerry/ir/Inference.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace skerry;

using skc::Combiner;

/// The label of an axis that runs over a sparse factor's entries.
constexpr int64_t entryLabel = 0;

static AxisMap unite(Axes first, Axes second) {
  AxisMap all(first);
  all.append(filter(second, first, /*has=*/false));
  return all;
}

static Format getPlainCoo(Expr x) { return {SKERRY_COO, x.getFormat().index}; }

static Expr arrange(const Labelled &x, Axes order) {
  return transpose(x.tensor, locate(x.labels, order));
}

/// A sparse x stays so, unless no axis is left.
static Labelled sumAway(const Labelled &x, Axes needed) {
  AxisMap kept = filter(x.labels, needed);
  if (kept.size() == x.labels.size())
    return x;
  bool isSparse = x.tensor.isSparse() && !kept.empty();
  return {reduce(x.tensor, locate(x.labels, kept), Combiner::Sum,
                 isSparse ? getPlainCoo(x.tensor) : Format()),
          kept};
}

/// Leaves each label on one axis.
static Labelled takeDiagonals(Labelled x) {
  for (int64_t axis = x.tensor.getRank() - 1; axis > 0; --axis) {
    int64_t first = locate(x.labels, x.labels[axis]);
    if (first == axis)
      continue;
    Expr &y = x.tensor;
    if (y.isSparse()) {
      AxisMap others = getIdentityMap(y.getRank());
      others.erase(others.begin() + axis);
      Expr isOn =
          compare(getCoordinates(y, first), "eq", getCoordinates(y, axis));
      y = reduce(y.apply<PruneOp>(Value(isOn)), others, Combiner::Sum,
                 getPlainCoo(y));
    } else {
      Expr positions = iota(y.getBuilder(), y.getExtent(axis));
      y = gather(y, {{positions, positions}, {first, axis}});
    }
    x.labels.erase(x.labels.begin() + axis);
  }
  return x;
}

namespace {
class Einsum {
public:
  Einsum(CheckBuilder &b, EinsumOp op);
  Expr run();

private:
  /// The labels of the result and of the factors that are left.
  AxisMap getNeeded() const;
  Values getShape(Axes labels) const;
  Labelled multiplyDense(Labelled x, Labelled y, Axes needed);
  void multiplySparse();
  /// Multiplies the one sparse factor by dense ones, until it is dense itself
  /// or none is left.
  Labelled absorb(Labelled sparse);
  Labelled take(size_t position);

  CheckBuilder &b;
  SmallVector<Labelled> factors;
  AxisMap result;
  DenseMap<int64_t, Value> extents;
};
} // namespace

Einsum::Einsum(CheckBuilder &b, EinsumOp op) : b(b) {
  Subscripts subscripts(op.getSubscripts());
  result.assign(subscripts.result.begin(), subscripts.result.end());
  for (auto [factor, letters] :
       llvm::zip(op.getFactors(), subscripts.factors)) {
    Expr x(b, factor);
    for (auto [letter, extent] : llvm::zip(letters, x.getShape()))
      b.requireEqual(extents.try_emplace(letter, extent).first->second, extent,
                     "the extents of '" + Twine(letter) + "'");
    if (x.getFormat().denseDims > 0)
      x = convert(x, Format::plainCoo(b));
    factors.push_back(takeDiagonals({x, {letters.begin(), letters.end()}}));
  }
}

AxisMap Einsum::getNeeded() const {
  AxisMap needed = result;
  for (const Labelled &factor : factors)
    needed = unite(needed, factor.labels);
  return needed;
}

Values Einsum::getShape(Axes labels) const {
  return llvm::map_to_vector(labels,
                             [&](int64_t label) { return extents.at(label); });
}

Labelled Einsum::take(size_t position) {
  Labelled factor = factors[position];
  factors.erase(factors.begin() + position);
  return sumAway(factor, getNeeded());
}

Labelled Einsum::multiplyDense(Labelled x, Labelled y, Axes needed) {
  x = sumAway(x, unite(needed, y.labels));
  y = sumAway(y, unite(needed, x.labels));
  AxisMap summed = filter(x.labels, needed, /*has=*/false);
  AxisMap kept = filter(needed, unite(x.labels, y.labels));
  AxisMap rows = filter(kept, y.labels, false),
          columns = filter(kept, x.labels, false);
  if (summed.empty() || rows.empty() || columns.empty() ||
      !isInexact(x.tensor.getType())) {
    // Fusion never stores the products. The larger factor keeps its layout.
    AxisMap all = summed.empty() ? kept
                  : x.labels.size() < y.labels.size()
                      ? unite(y.labels, x.labels)
                      : unite(x.labels, y.labels);
    auto stretchOut = [&](const Labelled &z) {
      AxisMap own = filter(all, z.labels);
      return broadcast(arrange(z, own), locate(all, own), getShape(all));
    };
    Expr first = stretchOut(x), second = stretchOut(y);
    return sumAway({first.getElementType().isInteger(1)
                        ? first.apply<BitwiseAndOp>(Value(second))
                        : first * second,
                    all},
                   needed);
  }

  // A matrix product is tiled, so each group of labels becomes one axis.
  AxisMap batch = filter(filter(kept, x.labels), y.labels);
  auto group = [&](const Labelled &z, std::initializer_list<Axes> groups) {
    AxisMap order, labels;
    Values shape;
    for (Axes each : groups)
      if (!each.empty()) {
        llvm::append_range(order, each);
        labels.push_back(each.front());
        shape.push_back(b.multiply(getShape(each)));
      }
    Expr lined = arrange(z, order);
    return Labelled{order == labels ? lined : reshape(lined, shape), labels};
  };
  Labelled left = group(x, {batch, rows, summed});
  Labelled right = group(y, {batch, summed, columns});
  AxisMap labels = left.labels, order = unite(unite(batch, rows), columns);
  labels.back() = columns.front();
  Expr product = contract(left, right, labels);
  return {order == labels ? product : reshape(product, getShape(order)), order};
}

void Einsum::multiplySparse() {
  auto isSparse = [](const Labelled &x) { return x.tensor.isSparse(); };
  while (llvm::count_if(factors, isSparse) > 1) {
    size_t first = llvm::find_if(factors, isSparse) - factors.begin();
    Labelled x = take(first);
    // One that shares no label would give every pair of entries.
    auto *other = llvm::find_if(factors, [&](const Labelled &y) {
      return isSparse(y) && !filter(y.labels, x.labels).empty();
    });
    if (other == factors.end())
      other = llvm::find_if(factors, isSparse);
    size_t second = other - factors.begin();
    factors.push_back(x);
    if (!isSparse(x))
      continue;
    Labelled y = take(second);
    if (!isSparse(y)) {
      factors.push_back(y);
      continue;
    }
    factors.pop_back();
    AxisMap needed = getNeeded();
    AxisMap kept = filter(needed, unite(x.labels, y.labels));
    // A sparse tensor needs an axis.
    if (kept.empty())
      kept = x.labels;
    // A factor that it meets next decides the order of the axes.
    for (const Labelled &z : factors)
      if (isSparse(z) && std::ranges::is_permutation(z.labels, kept))
        kept = z.labels;
    // As a mask, y keeps an x that is itself a product from being formed.
    bool isMask = std::ranges::is_permutation(x.labels, y.labels) &&
                  !y.tensor.getElementType().isInteger(1);
    Labelled product =
        isMask ? Labelled{convert(arrange(x, y.labels), y.tensor.getFormat()) *
                              y.tensor,
                          y.labels}
               : Labelled{contract(x, y, kept), kept};
    factors.insert(factors.begin(), sumAway(product, needed));
  }
}

Labelled Einsum::absorb(Labelled sparse) {
  Expr &x = sparse.tensor;
  auto getKept = [&] { return filter(getNeeded(), sparse.labels); };
  auto findNext = [&](Axes labels) -> size_t {
    auto *touching = llvm::find_if(factors, [&](const Labelled &y) {
      return !filter(y.labels, labels).empty();
    });
    return touching == factors.end() ? 0 : touching - factors.begin();
  };
  if (!factors.empty()) {
    // One dense factor may be all that it takes.
    size_t position = findNext(sparse.labels);
    Labelled y = factors[position];
    factors.erase(factors.begin() + position);
    if (getKept().size() < 2) {
      y = sumAway(y, unite(getNeeded(), sparse.labels));
      AxisMap kept = filter(getNeeded(), unite(sparse.labels, y.labels));
      return {contract(sparse, y, kept), kept};
    }
    factors.insert(factors.begin() + position, y);
  }

  // The entries of each cell of the result should be neighbours.
  AxisMap order = unite(filter(result, sparse.labels), sparse.labels);
  if (order != sparse.labels)
    sparse = {arrange({convert(x, getPlainCoo(x)), sparse.labels}, order),
              order};
  Labelled blocks = {getValues(x), {entryLabel}};
  extents[entryLabel] = blocks.tensor.getExtent(0);
  while (!factors.empty() && getKept().size() > 1) {
    size_t position = findNext(unite(sparse.labels, blocks.labels));
    Labelled y = factors[position];
    factors.erase(factors.begin() + position);
    if (AxisMap shared = filter(y.labels, sparse.labels); !shared.empty()) {
      Cells cells = {{}, locate(y.labels, shared)};
      for (int64_t axis : locate(sparse.labels, shared))
        cells.indices.push_back(getCoordinates(x, axis));
      y.labels[cells.axes.front()] = entryLabel;
      y = {gather(y.tensor, cells), filter(y.labels, shared, /*has=*/false)};
    }
    blocks = multiplyDense(blocks, y, unite({entryLabel}, getNeeded()));
  }

  AxisMap own = filter(blocks.labels, {entryLabel}, /*has=*/false);
  Expr values = arrange(blocks, unite({entryLabel}, own));
  Labelled product = {own.empty() ? withValues(x, values)
                                  : withBlocks(x, values),
                      unite(sparse.labels, own)};
  if (own.empty() && getKept().size() > 1)
    return sumAway(product, result);
  AxisMap kept = filter(product.labels, getNeeded());
  return {reduce(product.tensor, locate(product.labels, kept)), kept};
}

Expr Einsum::run() {
  multiplySparse();
  for (auto [position, factor] : llvm::enumerate(factors))
    if (factor.tensor.isSparse()) {
      Labelled x = take(position);
      x = x.tensor.isSparse() ? absorb(x) : x;
      factors.insert(factors.begin(), x);
      break;
    }

  // One compilation serves all sizes, so the pair whose product has the fewest
  // axes goes first. The search has a bound, as it is quadratic.
  constexpr size_t mostCandidates = 64;
  while (factors.size() > 1) {
    DenseMap<int64_t, int64_t> uses;
    AxisMap all = result;
    for (const Labelled &factor : factors)
      for (int64_t label : factor.labels)
        if (++uses[label] == 1 && !llvm::is_contained(result, label))
          all.push_back(label);
    auto getNeededBeside = [&](size_t first, size_t second) {
      return llvm::filter_to_vector(all, [&](int64_t label) {
        int64_t own = llvm::count(factors[first].labels, label) +
                      llvm::count(factors[second].labels, label);
        return own > 0 &&
               (uses[label] > own || llvm::is_contained(result, label));
      });
    };
    std::optional<std::tuple<size_t, size_t, size_t>> best;
    for (size_t second = 1; second < std::min(factors.size(), mostCandidates);
         ++second)
      for (size_t first = 0; first < second; ++first) {
        std::tuple choice(getNeededBeside(first, second).size(), first, second);
        best = std::min(best.value_or(choice), choice);
      }
    auto [rank, first, second] = *best;
    factors[first] = multiplyDense(factors[first], factors[second],
                                   getNeededBeside(first, second));
    factors.erase(factors.begin() + second);
  }
  return arrange(take(0), result);
}

void skerry::addEinsumRules(Rules &rules) {
  rules.composite(
      [](EinsumOp op, Expr any) { return Einsum(any.getBuilder(), op).run(); });
}
