#include "skerry/passes/Explain.h"

#include "skerry/ir/Index.h"
#include "skerry/passes/Kernels.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/FormatVariadic.h"

#include <map>
#include <set>

using namespace mlir;
using namespace skerry;

/// An extent, a pattern or an array, as a formula over the arguments.
static std::string describe(Value value, int depth = 5) {
  if (auto argument = dyn_cast<BlockArgument>(value))
    return (isa<func::FuncOp>(argument.getOwner()->getParentOp()) ? "arg"
                                                                  : "carried") +
           std::to_string(argument.getArgNumber());
  if (std::optional<int64_t> number = getConstantIntValue(value))
    return std::to_string(*number);
  Operation *op = value.getDefiningOp();
  if (isa<skc::DonationOp, skc::PatternOfOp, skc::ValuesOfOp,
          skc::MapPatternOp>(op))
    return describe(op->getOperand(0), depth);
  if (auto extent = dyn_cast<skc::ExtentOfOp>(op))
    return describe(extent.getTensor()) + ".shape[" +
           std::to_string(extent.getAxis()) + "]";
  bool longest = isa<skc::OffsetsOp, skc::MapOffsetsOp>(op) &&
                 cast<OpResult>(value).getResultNumber() == 1;
  StringRef name = op->getName().stripDialect();
  if (isa<arith::ArithDialect>(op->getDialect()))
    name = name.take_front(3);
  if (depth == 0 || op->getNumRegions() > 0 || isa<skc::BufferOpInterface>(op))
    return "...";
  // A pattern op's first operand tells which it is.
  SmallVector<std::string> operands;
  for (Value operand : op->getOperands())
    if (operands.empty() || operand.getType() == op->getOperand(0).getType())
      operands.push_back(describe(operand, depth - 1));
  return (longest ? "longest" : name.str()) + "(" + llvm::join(operands, ", ") +
         ")";
}

static std::string describeType(Value buffer) {
  std::string text;
  llvm::raw_string_ostream os(text);
  os << getElementTypeOrSelf(buffer) << '[';
  llvm::interleaveComma(skc::getExtents(buffer), os,
                        [&](Value extent) { os << describe(extent); });
  return text + ']';
}

std::string skerry::describeLines(Operation *op) {
  std::map<StringRef, std::set<unsigned>> files;
  op->getLoc()->walk([&](Location loc) {
    if (auto place = dyn_cast<FileLineColLoc>(loc))
      files[place.getFilename()].insert(place.getLine());
    return WalkResult::advance();
  });
  SmallVector<std::string> parts;
  for (const auto &[file, lines] : files) {
    std::string &text = parts.emplace_back(file.str());
    for (unsigned line : lines) {
      if (!lines.contains(line - 1))
        text += (line == *lines.begin() ? ":" : ",") + std::to_string(line);
      else if (!lines.contains(line + 1))
        text += "-" + std::to_string(line);
    }
  }
  return parts.empty() ? "unknown lines" : llvm::join(parts, " ");
}

static std::string getName(skc::KernelOp kernel) {
  assert(kernel.getName() && "the kernel has no schedule");
  return kernel.getName()->str();
}

/// A schedule, as a list of short phrases.
using Phrases = SmallVector<std::string>;

static std::string describeLanes(skc::LanesAttr lanes) {
  if (!lanes.getMain())
    return llvm::formatv("{0} masked lanes", lanes.getTail());
  return llvm::formatv("{0} lanes", lanes.getMain());
}

static Phrases describeSchedule(skc::LoopOp loop) {
  Phrases phrases;
  auto say = [&](const char *format, auto... values) {
    phrases.push_back(llvm::formatv(format, values...));
  };
  if (skc::ChunksAttr chunks = loop.getChunksAttr())
    say("up to {0} chunks{1}", chunks.getEnough(),
        chunks.getByEntries() ? " of equally many entries" : "");
  else if (loop.getCut())
    say("cut too");
  if (skc::PartsAttr parts = loop.getPartsAttr())
    say("sums cut into parts of {0} terms or more", parts.getTerms());
  if (loop.getTiles() && loop.getTilesAttr().getGroups())
    say("groups its entries by tap");
  if (skc::TilesAttr tiles = loop.getTilesAttr())
    say("tiles of {0} rows in blocks of {1}", tiles.getRows(),
        tiles.getBlock());
  if (skc::SweepAttr sweep = loop.getSweepAttr())
    say("swept in blocks of {0}", sweep.getBlock());
  if (skc::TransposeAttr transpose = loop.getTransposeAttr())
    say("transposed in blocks of {0}", transpose.getBlock());
  if (skc::RowsAttr rows = loop.getRowsAttr()) {
    if (rows.getGap())
      say("skips empty rows if over {0} to an entry", rows.getGap());
    if (rows.getBand())
      say("takes bands of {0} rows", rows.getBand());
    if (rows.getRun())
      say("takes runs of {0} columns", rows.getRun());
  }
  if (loop.getLanes())
    phrases.push_back(describeLanes(loop.getLanesAttr()));
  if (skc::PanelsAttr panels = loop.getPanelsAttr())
    say("panels of {0}", panels.getDepth());
  if (llvm::any_of(loop.getOps<skc::LoadOp>(),
                   [](skc::LoadOp load) { return load.getPrefetchAttr(); }))
    say("prefetches");
  if (llvm::any_of(loop.getOps<skc::LoadOp>(),
                   [](skc::LoadOp load) { return load.getPicksAttr(); }))
    say("gathers lane by lane");
  if (llvm::any_of(loop.getOps<skc::StoreOp>(),
                   [](skc::StoreOp store) { return store.getStreamAttr(); }))
    say("streams if large");
  return phrases;
}

static Phrases describeSchedule(skc::ScatterOp scatter) {
  Phrases phrases;
  if (scatter.getAscending())
    phrases.push_back("ascending");
  else if (scatter.getCombiner())
    phrases.push_back(llvm::formatv("up to {0} copies or sorted into buckets",
                                    scatter.getCopiesAttr().getMost()));
  else
    phrases.push_back("sorted into buckets if large");
  phrases.push_back(describeLanes(scatter.getLanesAttr()));
  return phrases;
}

static void printLoops(Block &block, raw_ostream &os, unsigned indent) {
  auto endLine = [&](const Phrases &schedule) {
    if (!schedule.empty())
      os << ": " << llvm::join(schedule, ", ");
    os << '\n';
  };
  for (Operation &op : block) {
    if (isa<skc::ScratchOp>(op))
      os.indent(indent) << "scratch " << describeType(op.getResult(0)) << '\n';
    if (auto scatter = dyn_cast<skc::ScatterOp>(op)) {
      os.indent(indent) << "scatter " << describe(scatter.getCount())
                        << " rows";
      endLine(describeSchedule(scatter));
    }
    if (auto scan = dyn_cast<skc::ScanOp>(op)) {
      os.indent(indent) << "scan "
                        << describe(skc::getExtents(scan.getBuffer())[1]);
      endLine(scan.getLanes() ? Phrases{describeLanes(scan.getLanesAttr())}
                              : Phrases());
    }
    if (auto product = dyn_cast<skc::ProductOp>(op))
      os.indent(indent) << "sparse product, for "
                        << describe(skc::getExtents(product.getBuffer())[0])
                        << '\n';
    auto loop = dyn_cast<skc::LoopOp>(op);
    if (!loop)
      continue;
    os.indent(indent) << (loop.getNumResults() > 0 ? "reduce " : "for ")
                      << (loop.isRagged() ? "the row's share of " : "")
                      << describe(loop.getExtent());
    endLine(describeSchedule(loop));
    printLoops(*loop.getBody(), os, indent + 2);
  }
}

namespace {
/// A function's kernels, and names for the buffers that they use.
struct Plan {
  explicit Plan(func::FuncOp function) {
    function.walk([&](skc::KernelOp kernel) {
      kernels.push_back(kernel);
      byBlock[kernel->getBlock()].push_back(kernel);
    });
    function.walk([&](skc::ReuseOp reuse) {
      Value memory = getMemory(reuse.getSource());
      reused[reuse] = memory;
    });
    for (OpOperand &result : function.front().getTerminator()->getOpOperands())
      if (auto pack = result.get().getDefiningOp<skc::PackOp>())
        names[getMemory(pack.getValues())] =
            "result" + std::to_string(result.getOperandNumber());
    function.walk([&](skc::AllocOp buffer) {
      if (names.try_emplace(buffer, "temp" + std::to_string(temporaries.size()))
              .second)
        temporaries.push_back(buffer);
    });
  }

  /// The buffer that first had the memory of `buffer`.
  Value getMemory(Value buffer) const {
    buffer = skc::getViewed(buffer);
    return reused.lookup_or(buffer, buffer);
  }

  SmallVector<std::string> getNames(const BufferSet &buffers) const {
    SmallVector<std::string> list;
    for (Value buffer : buffers) {
      Value memory = getMemory(buffer);
      if (memory.getDefiningOp<skc::ScratchOp>())
        continue;
      std::string name = memory.getDefiningOp<skc::LiteralOp>() ? "a constant"
                         : names.contains(memory) ? names.at(memory)
                                                  : describe(memory);
      if (!llvm::is_contained(list, name))
        list.push_back(name);
    }
    return list;
  }

  skc::KernelOp findNeighbour(skc::KernelOp kernel) const {
    auto position = kernel->getAttrOfType<IntegerAttr>(neighbourAttrName);
    ArrayRef<skc::KernelOp> all = byBlock.at(kernel->getBlock());
    return position && position.getValue().ult(all.size())
               ? all[position.getValue().getZExtValue()]
               : nullptr;
  }

  SmallVector<skc::KernelOp> kernels;
  DenseMap<Block *, SmallVector<skc::KernelOp>> byBlock;
  Values temporaries;
  DenseMap<Value, Value> reused;
  DenseMap<Value, std::string> names;
};
} // namespace

void skerry::explainAsText(ModuleOp module, raw_ostream &os) {
  for (auto function : module.getOps<func::FuncOp>()) {
    Plan plan(function);
    auto count = [&](size_t n, StringRef noun) {
      os << n << ' ' << noun << (n == 1 ? "" : "s");
    };
    os << '@' << function.getName() << ": ";
    count(plan.kernels.size(), "kernel");
    os << ", ";
    count(plan.temporaries.size(), "temporary buffer");
    os << '\n';
    for (Value buffer : plan.temporaries)
      os << "  " << plan.names.at(buffer) << ": " << describeType(buffer)
         << '\n';
    for (skc::KernelOp kernel : plan.kernels) {
      os << '\n' << getName(kernel) << ", from " << describeLines(kernel);
      for (Operation *op = kernel->getParentOp(); op != function;
           op = op->getParentOp())
        os << ", in " << (isa<skc::RepeatOp>(op) ? "a loop" : "a branch");
      os << '\n';
      if (std::optional<StringRef> reason = kernel.getApart()) {
        os << "  apart";
        if (skc::KernelOp neighbour = plan.findNeighbour(kernel))
          os << " from " << getName(neighbour);
        os << ": " << *reason << '\n';
      }
      if (auto reads = plan.getNames(getReads(kernel)); !reads.empty())
        os << "  reads " << llvm::join(reads, ", ") << '\n';
      os << "  writes " << llvm::join(plan.getNames(getWrites(kernel)), ", ")
         << '\n';
      printLoops(*kernel.getBody(), os, 2);
    }
  }
}

/// A Graphviz string that shows exactly `text`.
static std::string quote(StringRef text) {
  std::string quoted = "\"";
  for (char c : text) {
    if (c == '&')
      quoted += "&amp;";
    else if (c == '"' || c == '\\')
      quoted += {'\\', c};
    else
      quoted += c == '\n' ? "\\n" : std::string(1, c);
  }
  return quoted + '"';
}

void skerry::explainAsDot(ModuleOp module, raw_ostream &os) {
  for (auto function : module.getOps<func::FuncOp>()) {
    Plan plan(function);
    os << "digraph {\n  label=" << quote("@" + function.getName().str())
       << ";\n";
    for (Value buffer : plan.temporaries)
      os << "  " << quote(plan.names.at(buffer)) << " [style=dashed, label="
         << quote(plan.names.at(buffer) + "\n" + describeType(buffer))
         << "];\n";
    for (skc::KernelOp kernel : plan.kernels) {
      std::string name = getName(kernel);
      os << "  " << quote(name)
         << " [shape=box, label=" << quote(name + "\n" + describeLines(kernel))
         << "];\n";
      for (const std::string &read : plan.getNames(getReads(kernel)))
        os << "  " << quote(read) << " -> " << quote(name) << ";\n";
      for (const std::string &written : plan.getNames(getWrites(kernel)))
        os << "  " << quote(name) << " -> " << quote(written) << ";\n";
    }
    os << "}\n";
  }
}
