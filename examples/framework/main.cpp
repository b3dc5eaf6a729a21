// Fits the stored entries of an Eigen sparse matrix A by gradient descent, so
// that A x comes close to y. Skerry reads Eigen's memory in place.
#include "skerry/codegen/Function.h"
#include "skerry/runtime/Eigen.h"

#include <iostream>

constexpr const char *program = R"(
!A = tensor<?x?xf32, #skerry.csr<i32>>
!v = tensor<?xf32>
func.func @loss(%a: !A, %x: !v, %y: !v) -> tensor<f32> {
  %ax = skerry.matmul(%a, %x) : (!A, !v) -> !v
  %residual = skerry.sub(%ax, %y) : !v
  %squares = skerry.square(%residual) : !v
  %sum = skerry.reduce_sum(%squares) : (!v) -> tensor<f32>
  return %sum : tensor<f32>
})";

/// Stops the program with the error, if there is one.
template <typename T>
static T expect(skerry::Result<T> result) {
  if (result.ok())
    return *std::move(result);
  std::cerr << result.status().message() << "\n";
  std::exit(1);
}

int main() {
  skerry::Function step =
      expect(skerry::Function::compile(program, {.gradient = {0}}));

  Eigen::Matrix3f start{{1, 0, 2}, {0, 3, 0}, {4, 0, 5}};
  Eigen::SparseMatrix<float, Eigen::RowMajor> a = start.sparseView();
  Eigen::Vector3f x(1, 1, -1), y(2, -1, 0.5);

  // The pattern is checked here, once. The values are borrowed, so each call
  // sees them as they are by then.
  skerry::Tensor arguments[] = {expect(skerry::fromEigen(a)),
                                expect(skerry::fromEigen(x)),
                                expect(skerry::fromEigen(y))};
  for (int round = 0; round <= 60; ++round) {
    std::vector<skerry::Tensor> results = expect(step.call(arguments));
    if (round % 20 == 0)
      std::cout << "round " << round << ": loss "
                << results[0].values<float>()[0] << "\n";
    // The gradient has A's pattern, so their values line up.
    const auto gradient = *skerry::asEigenSparse<float>(results[1]);
    a.coeffs() -= 0.1f * gradient.coeffs();
  }

  std::cout << "A x = " << (a * x).transpose() << "\n";
  return (a * x).isApprox(y, 1e-4f) ? 0 : 1;
}
