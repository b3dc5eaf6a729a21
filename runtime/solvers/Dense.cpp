// Dense matrices.
#include "skerry/runtime/solvers/Factorization.h"

#include <Eigen/Cholesky>
#include <Eigen/LU>

namespace skerry::solvers {
namespace {

template <typename Scalar>
class General final : public Factorization<Scalar> {
public:
  explicit General(int64_t size) : size(size) {}

  void factor(const Vector<Scalar> &values) override {
    requireFinite(values);
    Matrix<Scalar> matrix = values.reshaped(size, size).transpose();
    isDefinite = matrix == matrix.adjoint() &&
                 cholesky.compute(matrix).info() == Eigen::Success;
    if (isDefinite)
      return requireRegular(matrix, *this, matrix.diagonal().real().cwiseSqrt(),
                            [](const auto &) {});
    Eigen::VectorXd rows = matrix.cwiseAbs().rowwise().maxCoeff();
    requireNonzero(rows, "row");
    requireRegular(matrix, *this, rows, [&](const Eigen::VectorXd &chosen) {
      scales = chosen;
      lu.compute(scales.cwiseInverse().asDiagonal() * matrix);
    });
  }

  void solve(Matrix<Scalar> &x, bool adjoint) const override {
    if (isDefinite)
      return cholesky.solveInPlace(x);
    auto unscale = [&](const Matrix<Scalar> &y) -> Matrix<Scalar> {
      return scales.cwiseInverse().asDiagonal() * y;
    };
    x = adjoint ? unscale(lu.adjoint().solve(x)) : lu.solve(unscale(x)).eval();
  }

  int64_t bytes() const override { return size * size * sizeof(Scalar); }

private:
  int64_t size;
  bool isDefinite = false;
  Eigen::LLT<Matrix<Scalar>> cholesky;
  /// Of the matrix with its rows divided by `scales`.
  Eigen::PartialPivLU<Matrix<Scalar>> lu;
  Eigen::VectorXd scales;
};

template <typename Scalar, int Side>
class Triangle final : public Factorization<Scalar> {
public:
  Triangle(int64_t size, bool unit) : size(size), unit(unit) {}

  void factor(const Vector<Scalar> &values) override {
    matrix =
        values.reshaped(size, size).transpose().template triangularView<Side>();
    if (unit)
      matrix.diagonal().setOnes();
    requireFinite(matrix);
    requireNonzero(matrix.diagonal().cwiseAbs(), "the diagonal in row");
  }

  void solve(Matrix<Scalar> &x, bool adjoint) const override {
    if (adjoint)
      matrix.template triangularView<Side>().adjoint().solveInPlace(x);
    else
      matrix.template triangularView<Side>().solveInPlace(x);
  }

  int64_t bytes() const override { return size * size * sizeof(Scalar); }

private:
  int64_t size;
  bool unit;
  Matrix<Scalar> matrix;
};

} // namespace

template <typename Scalar>
std::unique_ptr<Factorization<Scalar>> makeDense(int64_t size,
                                                 SkerryStructure structure) {
  if (structure == SKERRY_GENERAL)
    return std::make_unique<General<Scalar>>(size);
  bool unit = isUnit(structure);
  if (isLower(structure))
    return std::make_unique<Triangle<Scalar, Eigen::Lower>>(size, unit);
  return std::make_unique<Triangle<Scalar, Eigen::Upper>>(size, unit);
}

template std::unique_ptr<Factorization<double>> makeDense(int64_t,
                                                          SkerryStructure);
template std::unique_ptr<Factorization<std::complex<double>>>
makeDense(int64_t, SkerryStructure);

} // namespace skerry::solvers
