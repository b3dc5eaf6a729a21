#pragma once

// How each primitive is lowered.
//
// This is not a dialect conversion, because a rule must see which patterns and
// extents are one value, and that framework's placeholders would hide it.

#include "skerry/ir/Interfaces.h"
#include "skerry/passes/split/SplitTensor.h"

namespace skerry::split {

/// A builder that knows what became of the values lowered so far.
class Splitter : public KernelBuilder {
public:
  using KernelBuilder::KernelBuilder;

  /// Emits what the ops of `source` become, but for its terminator.
  void splitBlock(mlir::Block &source);

  SplitTensor get(mlir::Value tensor) const { return tensors.at(tensor); }
  void set(mlir::Value tensor, const SplitTensor &parts) {
    tensors[tensor] = parts;
  }
  mlir::Value getNumber(mlir::Value number) const { return numbers.at(number); }
  Values getNumbers(mlir::ValueRange list) const;
  void setNumber(mlir::Value number, mlir::Value lowered) {
    numbers[number] = lowered;
  }
  /// A tape becomes one for each part of its elements.
  Values &getTapes(mlir::Value tape) { return tapes[tape]; }
  /// The shape of the result of a primitive whose operands have been lowered.
  Values getShape(mlir::Operation *op);

private:
  void splitOp(mlir::Operation *op);
  mlir::Value getExtent(skp::ExtentSource source);
  void limitGrowth(mlir::Operation *op);

  llvm::DenseMap<mlir::Value, SplitTensor> tensors;
  llvm::DenseMap<mlir::Value, mlir::Value> numbers;
  llvm::DenseMap<mlir::Value, Values> tapes;
};

// Elements.cpp
SplitTensor lower(Splitter &b, ElementwiseOpInterface op);
SplitTensor lower(Splitter &b, mlir::arith::ConstantOp op);
SplitTensor lower(Splitter &b, skp::ConstantOp op);
SplitTensor lower(Splitter &b, skp::FromNumberOp op);
SplitTensor lower(Splitter &b, skp::IotaOp op);
mlir::Value lowerArithmetic(Splitter &b, mlir::Operation *op);

// Layout.cpp
SplitTensor lower(Splitter &b, skp::BroadcastOp op);
SplitTensor lower(Splitter &b, skp::TransposeOp op);
SplitTensor lower(Splitter &b, skp::ReshapeOp op);
SplitTensor lower(Splitter &b, skp::WindowOp op);
SplitTensor lower(Splitter &b, skp::PadOp op);

// Reductions.cpp, with a sample as the reverse of a reduction
SplitTensor lower(Splitter &b, skp::ReduceOp op);
SplitTensor lower(Splitter &b, skp::SampleOp op);
SplitTensor lower(Splitter &b, skp::ScanOp op);

// Contractions.cpp
/// The `extents` of a result, and then those of the summed labels, which an
/// operand with these `labels` and this `shape` has.
Values addSummedExtents(Values extents, llvm::ArrayRef<int64_t> labels,
                        mlir::ValueRange shape);
SplitTensor lower(Splitter &b, skp::ContractOp op);

// SparseProducts.cpp
SplitTensor lower(Splitter &b, skp::MultiplyOp op);
SplitTensor multiplySparse(Splitter &b, skp::ContractOp op);

// Grids.cpp
SplitTensor lower(Splitter &b, skp::ReachOp op);
SplitTensor lower(Splitter &b, skp::PairsOp op);
SplitTensor lower(Splitter &b, skp::ContractRowsOp op);

// Solves.cpp
SplitTensor lower(Splitter &b, skp::SolveOp op);

// Indexing.cpp
SplitTensor lower(Splitter &b, skp::GatherOp op);
SplitTensor lower(Splitter &b, skp::ScatterOp op);
SplitTensor lower(Splitter &b, skp::OrderOp op);
/// Whether `rows` are made from rows of smaller tensors, as the messages along
/// a graph's edges are. Those should never be stored.
bool isMessages(mlir::Value rows);

// Patterns.cpp
SplitTensor lower(Splitter &b, skp::ValuesOp op);
SplitTensor lower(Splitter &b, skp::WithValuesOp op);
SplitTensor lower(Splitter &b, skp::WithBlocksOp op);
SplitTensor lower(Splitter &b, skp::ConvertOp op);
SplitTensor lower(Splitter &b, skp::CoordinatesOp op);
SplitTensor lower(Splitter &b, skp::OffsetsOp op);
SplitTensor lower(Splitter &b, skp::NonzerosOp op);
SplitTensor lower(Splitter &b, skp::MergeOp op);
SplitTensor lower(Splitter &b, skp::AssembleOp op);
SplitTensor lower(Splitter &b, skp::LookupOp op);

// Boundaries.cpp
void takeArgument(Splitter &b, mlir::BlockArgument argument);
void giveResults(Splitter &b, mlir::func::ReturnOp op);
void lowerLoop(Splitter &b, skc::RepeatOp op);
void lowerBranch(Splitter &b, mlir::Operation *op);

/// The type that a number of `type` is held in.
inline mlir::Type getNumberType(mlir::Type type) {
  return type.isIndex() ? mlir::IntegerType::get(type.getContext(), 64) : type;
}

} // namespace skerry::split
