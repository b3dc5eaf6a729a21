// Eigen's views, and its sparse matrices as a second reference.
#include "skerry/runtime/Eigen.h"

#include "skerry/test/runtime/Support.h"

namespace skerry::testing {
namespace {

using Sparse = Eigen::SparseMatrix<float, Eigen::RowMajor>;
using Matrix =
    Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

TEST(EigenViews, OfTensors) {
  Eigen::Tensor<Eigen::half, 3, Eigen::RowMajor> dense(2, 3, 4);
  Tensor tensor = take(fromEigen(dense));
  EXPECT_EQ(toString(tensor.type()), "tensor<2x3x4xf16>");
  auto view = asEigenTensor<Eigen::half, 3>(tensor);
  ASSERT_TRUE(view);
  EXPECT_EQ(&(*view)(1, 0, 2), &dense(1, 0, 2));
  EXPECT_FALSE((asEigenTensor<Eigen::half, 2>(tensor)));
  EXPECT_FALSE((asEigenTensor<Eigen::bfloat16, 3>(tensor)));

  Eigen::Tensor<double, 0> scalar;
  scalar() = 2.5;
  EXPECT_EQ((*asEigenTensor<const double, 0>(take(fromEigen(scalar))))(), 2.5);
}

TEST(EigenViews, OfMatrices) {
  Matrix matrix(4, 3);
  Tensor rows = take(fromEigen(matrix.middleRows(1, 2)));
  EXPECT_EQ(toString(rows.type()), "tensor<2x3xf32>");
  EXPECT_EQ(&(*asEigenMatrix<float>(rows))(1, 2), &matrix(2, 2));
  EXPECT_FALSE(asEigenMatrix<double>(rows));
  EXPECT_THAT(messageOf(fromEigen(matrix.leftCols(2))), HasSubstr("gaps"));
  EXPECT_THAT(messageOf(fromEigen(matrix.col(1))), HasSubstr("gaps"));
  EXPECT_EQ(toString(take(fromEigen(matrix.row(1))).type()), "tensor<3xf32>");
  Eigen::VectorXd vector(5);
  EXPECT_EQ(toString(take(fromEigen(vector)).type()), "tensor<5xf64>");
}

TEST(EigenViews, OfSparseMatrices) {
  Sparse sparse(3, 4);
  sparse.insert(2, 1) = 5;
  sparse.insert(0, 3) = 7;
  EXPECT_THAT(messageOf(fromEigen(sparse)), HasSubstr("makeCompressed"));
  sparse.makeCompressed();
  Tensor tensor = take(fromEigen(sparse));
  EXPECT_EQ(tensor.data(), sparse.valuePtr());
  EXPECT_EQ(cellsOf(tensor.pattern().get()), (Cells{{0, 3}, {2, 1}}));
  auto view = asEigenSparse<float>(tensor);
  ASSERT_TRUE(view);
  EXPECT_EQ(view->coeff(2, 1), 5);
  EXPECT_EQ(take(fromEigen(*view)).data(), sparse.valuePtr());
  EXPECT_FALSE((asEigenSparse<float, int64_t>(tensor)));
  EXPECT_EQ(take(fromEigen(Sparse())).count(), 0);
}

TEST(EigenReference, AssemblesAndTransposesAlike) {
  Numbers shape{3000, 50'000};
  Cells cells = randomCells(shape, 300'000, 1);
  std::vector<float> values;
  std::vector<Eigen::Triplet<float>> triplets;
  for (const Cell &cell : cells)
    triplets.emplace_back(cell[0], cell[1], values.emplace_back(values.size()));
  Sparse expected(shape[0], shape[1]);
  expected.setFromTriplets(triplets.begin(), triplets.end());
  Sparse transposed = expected.transpose();

  Context context = withThreads(3);
  Pattern pattern = makePattern(csr32, shape, cells, context);
  Tensor tensor = take(Tensor::create(pattern, SKERRY_F32, {}, values.data()));
  EXPECT_EQ(cellsOf(pattern.get()),
            cellsOf(take(fromEigen(expected)).pattern().get()));
  ASSERT_TRUE(std::ranges::equal(
      tensor.values<float>(), std::span(expected.valuePtr(), pattern.nnz())));

  Frame frame(context);
  SkerryMap *map = skerryFramePermute(frame, "", pattern.get(), SKERRY_CSR,
                                      Numbers{1, 0}.data());
  EXPECT_EQ(cellsOf(skerryFrameMapPattern(frame, "", map)),
            cellsOf(take(fromEigen(transposed)).pattern().get()));
  Numbers sources = readIndices(skerryFrameMapSources(frame, "", map),
                                SKERRY_I32, pattern.nnz());
  for (size_t i = 0; i < sources.size(); ++i)
    ASSERT_EQ(expected.valuePtr()[sources[i]], transposed.valuePtr()[i]);
}

} // namespace
} // namespace skerry::testing
