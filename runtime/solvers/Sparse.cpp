// Sparse matrices. What follows from the pattern is worked out only once.
#include "skerry/runtime/solvers/Factorization.h"

#include <Eigen/SparseCholesky>
#include <Eigen/SparseLU>

#include <cstring>
#include <utility>

namespace skerry::solvers {
namespace {

/// Eigen does not notice if the factors' entries overflow a narrower index.
template <typename Scalar>
using Sparse = Eigen::SparseMatrix<Scalar, Eigen::ColMajor, int64_t>;
using Positions = Eigen::Matrix<int64_t, Eigen::Dynamic, 1>;

Positions widen(const void *array, int64_t index, int64_t count) {
  if (index == SKERRY_I64)
    return Positions::Map(static_cast<const int64_t *>(array), count);
  return Eigen::VectorXi::Map(static_cast<const int32_t *>(array), count)
      .cast<int64_t>();
}

/// A pattern whose values are its entries' row-major positions.
Sparse<int64_t> numberEntries(const SkerryIndices &csr) {
  int64_t size = csr.shape[0];
  Positions offsets = widen(csr.offsets, csr.index, size + 1);
  Positions columns = widen(csr.coordinates[1], csr.index, csr.count);
  Positions numbers = Positions::LinSpaced(csr.count, 0, csr.count - 1);
  return Eigen::Map<
      const Eigen::SparseMatrix<int64_t, Eigen::RowMajor, int64_t>>(
      size, size, csr.count, offsets.data(), columns.data(), numbers.data());
}

/// Where each entry's mirror image is, or nothing unless each has one and the
/// diagonal is full.
template <typename Scalar>
Positions findMirrors(const Sparse<Scalar> &matrix) {
  Sparse<int64_t> places = matrix.unaryExpr([](Scalar) { return int64_t(1); });
  if (places.diagonal().sum() < places.rows())
    return {};
  places.coeffs() =
      Positions::LinSpaced(places.nonZeros(), 0, places.nonZeros() - 1);
  Sparse<int64_t> turned = places.transpose();
  auto equal = [](const int64_t *one, const int64_t *other, int64_t count) {
    return std::equal(one, one + count, other);
  };
  if (equal(places.outerIndexPtr(), turned.outerIndexPtr(), places.cols()) &&
      equal(places.innerIndexPtr(), turned.innerIndexPtr(), places.nonZeros()))
    return turned.coeffs();
  return {};
}

/// An order of the columns for LU. With pivots on the diagonal, the one that
/// suits a Cholesky factor gives much less fill than one that suits any pivots.
struct ColumnOrdering {
  using PermutationType =
      Eigen::PermutationMatrix<Eigen::Dynamic, Eigen::Dynamic, int64_t>;

  template <typename Scalar>
  void operator()(const Sparse<Scalar> &matrix, PermutationType &order) const {
    if (findMirrors(matrix).size() == 0)
      return Eigen::COLAMDOrdering<int64_t>()(matrix, order);
    PermutationType inverse;
    Eigen::AMDOrdering<int64_t>()(matrix, inverse);
    order = inverse.inverse();
  }
};

template <typename Scalar>
class General final : public Factorization<Scalar> {
public:
  explicit General(const Sparse<int64_t> &numbered)
      : sources(numbered.coeffs()), matrix(numbered.cast<Scalar>()),
        mirrors(findMirrors(matrix)) {}

  void factor(const Vector<Scalar> &values) override {
    requireFinite(values);
    Vector<Scalar> next = values(sources);
    // A gradient that another call computes meets the same values again.
    if (std::exchange(isFactored, false) &&
        !std::memcmp(next.data(), matrix.valuePtr(),
                     next.size() * sizeof(Scalar))) {
      isFactored = true;
      return;
    }
    matrix.coeffs() = next;
    isDefinite = mirrors.size() > 0 && next == next(mirrors).conjugate() &&
                 tryCholesky();
    if (isDefinite)
      requireRegular(matrix, *this, matrix.diagonal().real().cwiseSqrt(),
                     [](const auto &) {});
    else
      requireRegular(matrix, *this, measureRows(),
                     [&](const Eigen::VectorXd &rows) { factorLu(rows); });
    isFactored = true;
  }

  void solve(Matrix<Scalar> &x, bool adjoint) const override {
    auto unscale = [&](const Matrix<Scalar> &y) -> Matrix<Scalar> {
      return scales.cwiseInverse().asDiagonal() * y;
    };
    if (isDefinite)
      x = cholesky->solve(x).eval();
    else if (adjoint)
      x = unscale(lu->adjoint().solve(x));
    else
      x = lu->solve(unscale(x));
  }

  int64_t bytes() const override {
    return (2 * matrix.nonZeros() + choleskyEntries + luEntries) *
           int64_t(sizeof(Scalar) + sizeof(int64_t));
  }

private:
  bool tryCholesky() {
    if (!(matrix.diagonal().real().array() > 0).all())
      return false;
    if (!cholesky) {
      cholesky = std::make_unique<Cholesky>();
      cholesky->analyzePattern(matrix);
    }
    cholesky->factorize(matrix);
    choleskyEntries = cholesky->matrixL().nestedExpression().nonZeros();
    return cholesky->info() == Eigen::Success;
  }

  Eigen::VectorXd measureRows() const {
    Eigen::VectorXd rows = Eigen::VectorXd::Zero(matrix.rows()), columns = rows;
    for (int64_t column = 0; column < matrix.cols(); ++column)
      for (typename Sparse<Scalar>::InnerIterator entry(matrix, column); entry;
           ++entry)
        for (double *most : {&rows[entry.row()], &columns[column]})
          *most = std::max(*most, std::abs(entry.value()));
    requireNonzero(rows, "row");
    requireNonzero(columns, "column");
    return rows;
  }

  void factorLu(const Eigen::VectorXd &rows) {
    scales = rows;
    Sparse<Scalar> scaled = matrix;
    scaled.coeffs() /=
        scales(Positions::Map(matrix.innerIndexPtr(), matrix.nonZeros()))
            .array();
    if (!lu) {
      lu = std::make_unique<Lu>();
      if (mirrors.size() > 0) {
        constexpr double leastDiagonalPivot = 0.1;
        lu->isSymmetric(true);
        lu->setPivotThreshold(leastDiagonalPivot);
      }
      lu->analyzePattern(scaled);
    }
    lu->factorize(scaled);
    // Eigen sets no status when it runs out of memory.
    if (!lu->lastErrorMessage().empty()) {
      bool isMemory = lu->lastErrorMessage().starts_with("UNABLE");
      lu.reset();
      if (isMemory)
        throw std::bad_alloc();
      throw Refusal("the matrix is singular: elimination leaves a column of "
                    "zeros, so the residual has no bound");
    }
    luEntries = lu->nnzL() + lu->nnzU();
  }

  using Cholesky = Eigen::SimplicialLLT<Sparse<Scalar>>;
  using Lu = Eigen::SparseLU<Sparse<Scalar>, ColumnOrdering>;

  /// For each entry of `matrix`, its row-major position.
  Positions sources;
  Sparse<Scalar> matrix;
  Positions mirrors;
  bool isFactored = false, isDefinite = false;
  std::unique_ptr<Cholesky> cholesky;
  /// Of the matrix with its rows divided by `scales`.
  std::unique_ptr<Lu> lu;
  Eigen::VectorXd scales;
  int64_t choleskyEntries = 0, luEntries = 0;
};

template <typename Scalar, int Side>
class Triangle final : public Factorization<Scalar> {
public:
  Triangle(const Sparse<int64_t> &numbered, bool unit) {
    constexpr int strictly =
        Side == Eigen::Lower ? Eigen::StrictlyLower : Eigen::StrictlyUpper;
    Sparse<int64_t> kept = numbered.triangularView<Side>();
    if (unit) {
      Sparse<int64_t> ones(numbered.rows(), numbered.cols());
      ones.setIdentity();
      kept = Sparse<int64_t>(numbered.triangularView<strictly>()) - ones;
    }
    sources = kept.coeffs();
    matrix = kept.cast<Scalar>();
  }

  void factor(const Vector<Scalar> &values) override {
    matrix.coeffs() = sources.unaryExpr([&](int64_t source) {
      return source < 0 ? Scalar(1) : values[source];
    });
    requireFinite(matrix.coeffs());
    requireNonzero(matrix.diagonal().cwiseAbs(), "the diagonal in row");
  }

  void solve(Matrix<Scalar> &x, bool adjoint) const override {
    constexpr int other = Side == Eigen::Lower ? Eigen::Upper : Eigen::Lower;
    if (adjoint)
      matrix.adjoint().template triangularView<other>().solveInPlace(x);
    else
      matrix.template triangularView<Side>().solveInPlace(x);
  }

  int64_t bytes() const override {
    return matrix.nonZeros() * int64_t(sizeof(Scalar) + 2 * sizeof(int64_t));
  }

private:
  /// For each entry of `matrix`, its row-major position, or -1 for a 1.
  Positions sources;
  Sparse<Scalar> matrix;
};

} // namespace

template <typename Scalar>
std::unique_ptr<Factorization<Scalar>> makeSparse(const SkerryIndices &csr,
                                                  SkerryStructure structure) {
  Sparse<int64_t> numbered = numberEntries(csr);
  if (structure == SKERRY_GENERAL)
    return std::make_unique<General<Scalar>>(numbered);
  bool unit = isUnit(structure);
  if (isLower(structure))
    return std::make_unique<Triangle<Scalar, Eigen::Lower>>(numbered, unit);
  return std::make_unique<Triangle<Scalar, Eigen::Upper>>(numbered, unit);
}

template std::unique_ptr<Factorization<double>>
makeSparse(const SkerryIndices &, SkerryStructure);
template std::unique_ptr<Factorization<std::complex<double>>>
makeSparse(const SkerryIndices &, SkerryStructure);

} // namespace skerry::solvers
