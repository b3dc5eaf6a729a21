// Views between Skerry's tensors and Eigen's, without a copy of the values. A
// view does not keep what it looks at alive.
#pragma once

#include "skerry/runtime/Handles.h"

#include <Eigen/SparseCore>
#include <unsupported/Eigen/CXX11/Tensor>

#include <algorithm>
#include <array>
#include <optional>

namespace skerry {

template <>
struct ElementOf<Eigen::half> : ElementConstant<SKERRY_F16> {};
template <>
struct ElementOf<Eigen::bfloat16> : ElementConstant<SKERRY_BF16> {};

template <typename T, int Rank>
using EigenTensorMap =
    Eigen::TensorMap<Eigen::Tensor<T, Rank, Eigen::RowMajor>>;
template <typename T>
using EigenMatrixMap = Eigen::Map<
    Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>>;
/// Constant, because a pattern's indices are.
template <typename T, typename Index = int32_t>
using EigenSparseMap =
    Eigen::Map<const Eigen::SparseMatrix<T, Eigen::RowMajor, Index>>;

namespace detail {
template <typename T>
bool hasType(const Tensor &tensor, SkerryFormat format, int64_t rank) {
  const SkerryType &type = tensor.type();
  return type.element == elementOf<T> && type.format == format &&
         type.rank == rank;
}
} // namespace detail

/// Nothing, unless the tensor is dense and has this element type and rank.
template <typename T, int Rank>
std::optional<EigenTensorMap<T, Rank>> asEigenTensor(const Tensor &tensor) {
  if (!detail::hasType<T>(tensor, SKERRY_DENSE, Rank))
    return std::nullopt;
  std::array<Eigen::Index, Rank> shape{};
  std::ranges::copy(tensor.shape(), shape.begin());
  return EigenTensorMap<T, Rank>(static_cast<T *>(tensor.data()), shape);
}

/// Nothing, unless the tensor is a dense matrix of this element type.
template <typename T>
std::optional<EigenMatrixMap<T>> asEigenMatrix(const Tensor &tensor) {
  if (!detail::hasType<T>(tensor, SKERRY_DENSE, 2))
    return std::nullopt;
  return EigenMatrixMap<T>(static_cast<T *>(tensor.data()), tensor.shape()[0],
                           tensor.shape()[1]);
}

/// Nothing, unless the tensor is one CSR matrix of these two types.
template <typename T, typename Index = int32_t>
std::optional<EigenSparseMap<T, Index>> asEigenSparse(const Tensor &tensor) {
  if (!detail::hasType<T>(tensor, SKERRY_CSR, 2) ||
      tensor.type().index != elementOf<Index>)
    return std::nullopt;
  SkerryIndices indices = tensor.pattern().indices();
  return EigenSparseMap<T, Index>(
      indices.shape[0], indices.shape[1], indices.count,
      static_cast<const Index *>(indices.offsets),
      static_cast<const Index *>(indices.coordinates[1]),
      static_cast<const T *>(tensor.data()));
}

/// Borrows a row-major Eigen::Tensor or TensorMap.
template <typename Dense>
  requires requires(const Dense &dense) { dense.dimensions(); }
Result<Tensor> fromEigen(const Dense &dense, const Context &context = {}) {
  static_assert(int{Dense::Layout} == Eigen::RowMajor || Dense::NumIndices < 2,
                "Skerry's tensors are row-major");
  std::array<int64_t, Dense::NumIndices> shape{};
  for (size_t axis = 0; axis < shape.size(); ++axis)
    shape[axis] = dense.dimension(axis);
  return Tensor::create({}, elementOf<typename Dense::Scalar>, shape,
                        dense.data(), 0, context);
}

/// Borrows a row-major matrix or array, or a map or block of one with no gaps.
/// What is a vector at compile time gets rank 1.
template <typename Derived>
Result<Tensor> fromEigen(const Eigen::DenseBase<Derived> &base,
                         const Context &context = {}) {
  constexpr bool isVector = Derived::IsVectorAtCompileTime;
  static_assert(Derived::IsRowMajor || isVector,
                "Skerry's tensors are row-major");
  const Derived &dense = base.derived();
  if ((dense.innerSize() > 1 && dense.innerStride() != 1) ||
      (dense.outerSize() > 1 && dense.outerStride() != dense.innerSize()))
    return Status(SKERRY_INVALID_INPUT,
                  "the Eigen matrix has gaps between its elements");
  std::array<int64_t, 2> shape{isVector ? dense.size() : dense.rows(),
                               dense.cols()};
  return Tensor::create({}, elementOf<typename Derived::Scalar>,
                        std::span(shape).first(isVector ? 1 : 2), dense.data(),
                        0, context);
}

/// Borrows the values of a compressed row-major sparse matrix, or a map of one,
/// and copies its indices into a new CSR pattern.
template <typename Derived>
Result<Tensor> fromEigen(const Eigen::SparseCompressedBase<Derived> &sparse,
                         const Context &context = {}) {
  static_assert(Derived::IsRowMajor, "Skerry's sparse matrices are row-major");
  if (!sparse.isCompressed())
    return Status(SKERRY_INVALID_INPUT,
                  "the Eigen matrix is not compressed: call makeCompressed()");
  SkerryIndices indices{SKERRY_CSR,
                        elementOf<typename Derived::StorageIndex>,
                        2,
                        {sparse.rows(), sparse.cols()},
                        sparse.nonZeros(),
                        sparse.outerIndexPtr(),
                        {nullptr, sparse.innerIndexPtr()}};
  Result<Pattern> pattern = Pattern::create(indices, context);
  if (!pattern.ok())
    return pattern.takeStatus();
  return Tensor::create(*pattern, elementOf<typename Derived::Scalar>, {},
                        sparse.valuePtr(), 0, context);
}

} // namespace skerry
