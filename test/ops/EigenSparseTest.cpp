// Matrices of a size that takes several threads, against Eigen's Sparse module.

#include "skerry/runtime/Eigen.h"
#include "skerry/test/ops/Checks.h"

using namespace skerry;
using namespace skerry::testing;

namespace {

using Sparse = Eigen::SparseMatrix<double, Eigen::RowMajor>;
using Dense =
    Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

constexpr int rows = 3000, columns = 2000, features = 37;

/// Small whole numbers, so that every sum is exact, and rows of very different
/// lengths.
Sparse makeSparse(Random &random) {
  std::vector<Eigen::Triplet<double>> entries;
  for (int row = 0; row < rows; ++row)
    for (int64_t n = row % 500 ? random.between(0, 40) : columns; n > 0; --n)
      entries.emplace_back(row, random.between(0, columns - 1),
                           random.between(-4, 4));
  Sparse matrix(rows, columns);
  matrix.setFromTriplets(entries.begin(), entries.end());
  return matrix;
}

Dense makeDense(Random &random, int height, int width) {
  Dense matrix(height, width);
  for (double &value : std::span(matrix.data(), matrix.size()))
    value = static_cast<double>(random.between(-4, 4));
  return matrix;
}

/// Stored zeros count too.
bool isSame(const Tensor &tensor, Sparse expected) {
  expected.makeCompressed();
  auto actual = asEigenSparse<double>(tensor).value();
  auto equal = [](const auto *a, const auto *b, int64_t count) {
    return std::equal(a, a + count, b);
  };
  return actual.rows() == expected.rows() && actual.cols() == expected.cols() &&
         equal(actual.outerIndexPtr(), expected.outerIndexPtr(),
               actual.rows() + 1) &&
         equal(actual.innerIndexPtr(), expected.innerIndexPtr(),
               actual.nonZeros()) &&
         equal(actual.valuePtr(), expected.valuePtr(), actual.nonZeros());
}

bool isSame(const Tensor &tensor, const Dense &expected) {
  return std::ranges::equal(tensor.values<double>(),
                            std::span(expected.data(), expected.size()));
}

class EigenSparse : public ::testing::TestWithParam<const char *> {
protected:
  /// Runs `body` on %a and %b, which have the format under test, and on %x and
  /// %y. Its results are %0, %1 and so on, in CSR if they are sparse.
  std::vector<Tensor> evaluate(const std::string &body,
                               const std::vector<std::string> &types) {
    std::string names, list, conversions;
    for (size_t i = 0; i < types.size(); ++i) {
      bool sparse = types[i] == "!S";
      if (sparse)
        conversions +=
            concat("%csr", i, " = skerry.to_sparse(%", i, ") : (!S) -> !C\n");
      names += concat(i ? ", " : "", sparse ? "%csr" : "%", i);
      list += concat(i ? ", " : "", sparse ? "!C" : types[i]);
    }
    Function function = take(Function::compile(
        concat("!S = tensor<?x?xf64, #skerry.", GetParam(), R"(>
        !C = tensor<?x?xf64, #skerry.csr<i32>>
        !D = tensor<?x?xf64>
        func.func @main(%p: !C, %q: !C, %x: !D, %y: !D) -> ()",
               list, R"() {
          %a = skerry.to_sparse(%p) : (!C) -> !S
          %b = skerry.to_sparse(%q) : (!C) -> !S)",
               body, "\n", conversions, "return ", names, " : ", list, "\n}")));
    return take(function.call({take(fromEigen(a)), take(fromEigen(b)),
                               take(fromEigen(x)), take(fromEigen(y))},
                              makeContext(3)));
  }

  Random random{1};
  Sparse a = makeSparse(random), b = makeSparse(random);
  Dense x = makeDense(random, columns, features);
  Dense y = makeDense(random, rows, features);
};
INSTANTIATE_TEST_SUITE_P(, EigenSparse,
                         ::testing::Values("csr<i32>", "coo<i64>"));

TEST_P(EigenSparse, Patterns) {
  std::vector<Tensor> results = evaluate(R"(
    %0 = skerry.sub(%a, %b) : !S
    %1 = skerry.mul(%a, %b) : !S
    %2 = skerry.transpose(%a, perm = [1, 0]) : !S
    %3 = skerry.slice(%a, axes = [0, 1], starts = [400, 77], ends = [2900, -23]) : !S
    %4 = skerry.to_dense(%a) : (!S) -> !D)",
                                         {"!S", "!S", "!S", "!S", "!D"});
  EXPECT_TRUE(isSame(results[0], Sparse(a - b)));
  EXPECT_TRUE(isSame(results[1], Sparse(a.cwiseProduct(b))));
  EXPECT_TRUE(isSame(results[2], Sparse(a.transpose())));
  EXPECT_TRUE(isSame(results[3], Sparse(a.block(400, 77, 2500, 1900))));
  EXPECT_TRUE(isSame(results[4], Dense(a)));
}

TEST_P(EigenSparse, ProductsAndSums) {
  std::vector<Tensor> results = evaluate(R"(
    %xt = skerry.transpose(%x, perm = [1, 0]) : !D
    %yt = skerry.transpose(%y, perm = [1, 0]) : !D
    %0 = skerry.matmul(%a, %x) : (!S, !D) -> !D
    %1 = skerry.matmul(%yt, %a) : (!D, !S) -> !D
    %2 = skerry.masked_matmul(%y, %xt, %a) : (!D, !D, !S) -> !S
    %3 = skerry.reduce_sum(%a, axes = [1], keep_dim = true) : (!S) -> !D
    %4 = skerry.reduce_sum(%a, axes = [0], keep_dim = true) : (!S) -> !D
    %5 = skerry.matmul(%yt, %0) : !D)",
                                         {"!D", "!D", "!S", "!D", "!D", "!D"});
  Sparse transposed = a.transpose(), sampled = a;
  for (int row = 0; row < rows; ++row)
    for (Sparse::InnerIterator entry(sampled, row); entry; ++entry)
      entry.valueRef() = y.row(row).dot(x.row(entry.col()));
  auto multiply = [](const Sparse &left, const Dense &right) -> Dense {
    return left * right;
  };
  EXPECT_TRUE(isSame(results[0], multiply(a, x)));
  EXPECT_TRUE(isSame(results[1], Dense(multiply(transposed, y).transpose())));
  EXPECT_TRUE(isSame(results[2], sampled));
  EXPECT_TRUE(isSame(results[3], multiply(a, Dense::Ones(columns, 1))));
  EXPECT_TRUE(isSame(results[4], multiply(transposed, Dense::Ones(rows, 1))));
  EXPECT_TRUE(
      isSame(results[5], Dense(y.transpose().lazyProduct(multiply(a, x)))));
}

} // namespace
