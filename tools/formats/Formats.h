// Tensors to and from .npy, .npz and .mtx files, and to text. Internal to the
// tools. docs/files.md describes the formats, conversions and limits.
#pragma once

#include "skerry/runtime/Handles.h"

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBufferRef.h"

#include <complex>

namespace skerry {

/// Gets the fraction of a long read that is done, which rises to 1. It is
/// called on the reader's thread, and never for a small file.
using Progress = llvm::function_ref<void(double fraction)>;

/// Reads a file as a tensor of type `wanted`, whose extents may be dynamic.
/// The content tells the file's format. An error starts "PATH: " or
/// "PATH:LINE: ". The context gives the memory and the thread count.
llvm::Expected<Tensor> readTensor(llvm::StringRef path,
                                  const SkerryType &wanted,
                                  const Context &context = {},
                                  Progress progress = {});
/// Likewise for a file in memory, which errors name by its identifier.
llvm::Expected<Tensor> parseTensor(llvm::MemoryBufferRef file,
                                   const SkerryType &wanted,
                                   const Context &context = {},
                                   Progress progress = {});

enum class SparseFile {
  Npz,
  /// Sparse results that are not plain matrices are still written as .npz.
  MatrixMarket
};

/// Writes folder/result0.npy, folder/result1.npz, ..., creating the folder if
/// need be. Nothing is replaced until every result has been written in full,
/// and no other file is touched.
llvm::Error writeResults(llvm::StringRef folder, llvm::ArrayRef<Tensor> results,
                         SparseFile sparseFile = SparseFile::Npz);

/// Prints the type and then the values, long ones in summary, in whole lines.
void printTensor(llvm::raw_ostream &os, const Tensor &tensor);

/// One of the `tensor.count()` stored values, whatever their type.
std::complex<double> loadValue(const Tensor &tensor, int64_t position);
/// Rounds `value` to the element type and stores it. A real tensor gets the
/// real part; an integer one truncates and saturates.
void storeValue(const Tensor &tensor, int64_t position,
                std::complex<double> value);

} // namespace skerry
