// One matrix, made ready for solving. All of it is in double precision.
#pragma once

#include "skerry/runtime/Solvers.h"

#include <Eigen/Core>

#include <complex>
#include <memory>
#include <random>
#include <sstream>
#include <stdexcept>

namespace skerry::solvers {

template <typename Scalar>
using Matrix = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic>;
template <typename Scalar>
using Vector = Eigen::Matrix<Scalar, Eigen::Dynamic, 1>;

/// Why a matrix has no factors.
using Refusal = std::domain_error;

template <typename Scalar>
class Factorization {
public:
  virtual ~Factorization() = default;

  /// `values` are in row-major order. It may be called again, for others.
  virtual void factor(const Vector<Scalar> &values) = 0;
  virtual void solve(Matrix<Scalar> &inPlace, bool adjoint) const = 0;
  virtual int64_t bytes() const = 0;
};

template <typename Scalar>
std::unique_ptr<Factorization<Scalar>> makeDense(int64_t size,
                                                 SkerryStructure structure);
template <typename Scalar>
std::unique_ptr<Factorization<Scalar>> makeSparse(const SkerryIndices &csr,
                                                  SkerryStructure structure);

inline bool isLower(SkerryStructure structure) {
  return structure == SKERRY_LOWER || structure == SKERRY_UNIT_LOWER;
}
inline bool isUnit(SkerryStructure structure) {
  return structure == SKERRY_UNIT_LOWER || structure == SKERRY_UNIT_UPPER;
}

template <typename Values>
void requireFinite(const Values &values) {
  if (!values.allFinite())
    throw Refusal("the matrix holds an infinity or a NaN");
}

/// `magnitudes` has one for each of the `things`, such as "row".
inline void requireNonzero(const Eigen::VectorXd &magnitudes,
                           const std::string &thing) {
  Eigen::Index least = 0;
  if (magnitudes.size() > 0 && magnitudes.minCoeff(&least) == 0)
    throw Refusal("the matrix is singular: " + thing + " " +
                  std::to_string(least) + " is zero");
}

/// Powers of two near `magnitudes`, by which a division is exact.
inline Eigen::VectorXd roundScales(const Eigen::VectorXd &magnitudes) {
  return magnitudes.unaryExpr([](double x) {
    constexpr int least = std::numeric_limits<double>::min_exponent;
    return std::ldexp(1.0, std::max(std::ilogb(x), least));
  });
}

/// Rounding leaves a singular matrix a tiny pivot, and no zero. So this solves
/// for the right-hand side that is hardest to reach, which is what the adjoint
/// makes of a random one. It gives the residual, with each row relative to its
/// scale, and makes the scales the sizes of the terms that the rows added up.
template <typename Scalar, typename Original>
double probe(const Original &matrix, const Factorization<Scalar> &factors,
             Eigen::VectorXd &scales) {
  std::minstd_rand random;
  std::uniform_real_distribution<double> uniform(-1, 1);
  Matrix<Scalar> wanted(matrix.rows(), 1);
  for (Scalar &cell : wanted.reshaped())
    cell = uniform(random);
  factors.solve(wanted, /*adjoint=*/true);
  wanted = scales.asDiagonal() * wanted;
  wanted = scales.asDiagonal() * (wanted / wanted.cwiseAbs().maxCoeff());

  Matrix<Scalar> x = wanted;
  factors.solve(x, /*adjoint=*/false);
  Eigen::VectorXd terms = matrix.cwiseAbs() * x.col(0).cwiseAbs();
  // Rounding may also hide a residual.
  Eigen::VectorXd residuals = (wanted.col(0) - matrix * x.col(0)).cwiseAbs() +
                              terms * std::numeric_limits<double>::epsilon();
  residuals.array() /= scales.array();
  scales = terms / terms.maxCoeff();
  return residuals.allFinite() ? residuals.maxCoeff() : INFINITY;
}

/// Calls `factor` with a scale for each row, until the factors are good. Where
/// the columns differ much in size, the first `scales` are far from the best.
template <typename Scalar, typename Original, typename Factor>
void requireRegular(const Original &matrix,
                    const Factorization<Scalar> &factors,
                    Eigen::VectorXd scales, Factor factor) {
  constexpr double tolerance = 0.1;
  double residual = 0;
  for (int attempts = 4; attempts > 0 && std::isfinite(residual); --attempts) {
    scales = roundScales(scales);
    factor(scales);
    residual = probe(matrix, factors, scales);
    if (residual <= tolerance)
      return;
  }
  std::ostringstream message;
  message << "the matrix is singular to working precision: a test solution "
             "leaves a relative residual of "
          << residual;
  throw Refusal(message.str());
}

} // namespace skerry::solvers
