// Tensors as text for people: nested lists, or a line per stored entry.
#include "skerry/tools/formats/Array.h"
#include "skerry/tools/formats/Formats.h"

#include "llvm/Support/raw_ostream.h"

using namespace skerry;
using namespace skerry::formats;
using llvm::ArrayRef;

namespace {

/// More values or entries than these are summarized by their ends.
constexpr int64_t valueLimit = 1000, entryLimit = 50;
constexpr int64_t valuesAtEachEnd = 3, entriesAtEachEnd = 5;
constexpr size_t lineWidth = 80;

std::string formatValue(const Tensor &tensor, int64_t position) {
  NumberType element = NumberType::of(tensor.type().element);
  auto part = [&](int64_t which) {
    return formatScalar(element.scalar, tensor.data(),
                        position * element.parts() + which);
  };
  if (element.scalar == PartType::Bool)
    return part(0) == "0" ? "false" : "true";
  if (!element.isComplex)
    return part(0);
  std::string imaginary = part(1);
  return part(0) + (imaginary.starts_with('-') ? "" : "+") + imaginary + "i";
}

/// Prints a row-major block of a tensor's values, in aligned columns.
class BlockPrinter {
public:
  /// It shows at most `limit` values, or else the ends of each axis.
  BlockPrinter(const Tensor &tensor, ArrayRef<int64_t> shape, int64_t limit)
      : tensor(tensor), shape(shape), ends(limit) {
    auto shown = [&] {
      int64_t count = 1;
      for (int64_t extent : shape)
        count *= std::min(extent, 2 * ends);
      return count;
    };
    if (!llvm::is_contained(shape, 0) && product(shape) > limit)
      for (ends = valuesAtEachEnd; ends > 1 && shown() > limit;)
        --ends;
  }

  /// The first line is taken to be `indent` columns in.
  void print(llvm::raw_ostream &os, int64_t block, size_t indent) {
    if (llvm::is_contained(shape, 0)) {
      os << "[]";
      return;
    }
    // The first pass only finds the widest value.
    width = 0;
    printAxis(llvm::nulls(), 0, block, indent);
    printAxis(os, 0, block, indent);
  }

private:
  void printAxis(llvm::raw_ostream &os, size_t axis, int64_t position,
                 size_t indent) {
    if (axis == shape.size()) {
      std::string text = formatValue(tensor, position);
      width = std::max(width, text.size());
      os.indent(width - text.size()) << text;
      return;
    }
    ++indent;
    size_t inner = shape.size() - axis - 1;
    size_t room = lineWidth - std::min(indent, lineWidth);
    size_t perLine = inner ? 1 : std::max<size_t>(room / (width + 2), 1);
    os << '[';
    for (int64_t i = 0, item = 0; i < shape[axis]; ++i, ++item) {
      if (item % perLine)
        os << ", ";
      else if (item)
        (os << (inner > 1 ? ",\n\n" : ",\n")).indent(indent);
      if (i == ends && shape[axis] > 2 * ends) {
        os << "...";
        i = shape[axis] - ends - 1;
      } else {
        printAxis(os, axis + 1, position * shape[axis] + i, indent);
      }
    }
    os << ']';
  }

  const Tensor &tensor;
  ArrayRef<int64_t> shape;
  int64_t ends;
  size_t width = 0;
};

void printEntries(llvm::raw_ostream &os, const Tensor &tensor) {
  SkerryIndices indices = tensor.pattern().indices();
  int64_t count = indices.count;
  os << ", " << count << (count == 1 ? " entry\n" : " entries\n");

  const SkerryType &type = tensor.type();
  bool isLong = count > entryLimit || tensor.count() > valueLimit;
  int64_t ends = isLong ? entriesAtEachEnd : count;
  BlockPrinter printer(tensor,
                       ArrayRef(type.shape, type.rank).drop_front(indices.rank),
                       isLong ? valueLimit / (2 * ends) : valueLimit);
  forEachEntry(indices, [&](int64_t entry, ArrayRef<int64_t> at) {
    if (entry >= ends && entry < count - ends) {
      if (entry == ends)
        os << "...\n";
      return;
    }
    std::string label = llvm::formatv("({0})  ", llvm::iterator_range(at));
    printer.print(os << label, entry, label.size());
    os << '\n';
  });
}

} // namespace

void skerry::printTensor(llvm::raw_ostream &os, const Tensor &tensor) {
  const SkerryType &type = tensor.type();
  os << toString(type);
  if (type.format != SKERRY_DENSE)
    return printEntries(os, tensor);
  BlockPrinter(tensor, ArrayRef(type.shape, type.rank), valueLimit)
      .print(os << '\n', /*block=*/0, /*indent=*/0);
  os << '\n';
}
