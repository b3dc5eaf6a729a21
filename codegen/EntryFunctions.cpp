#include "skerry/codegen/EntryFunctions.h"

#include "skerry/dialect/Gradient.h"
#include "skerry/dialect/Ops.h"
#include "skerry/ir/TensorTypes.h"
#include "skerry/passes/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/AttrTypeSubElements.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace skerry;
using func::FuncOp;

static SmallVector<FuncOp> getPublicFunctions(ModuleOp module) {
  return llvm::to_vector(
      llvm::make_filter_range(module.getOps<FuncOp>(), [](FuncOp function) {
        return function.isPublic();
      }));
}

static FailureOr<FuncOp> findEntry(ModuleOp module, StringRef name) {
  SmallVector<FuncOp> candidates = getPublicFunctions(module);
  if (name.empty() && candidates.size() == 1)
    return candidates.front();
  auto entry = module.lookupSymbol<FuncOp>(name.empty() ? "main" : name);
  if (entry && !entry.isExternal())
    return entry;

  InFlightDiagnostic error = emitError(module.getLoc());
  if (!name.empty())
    error << "the program defines no function '" << name << "'";
  else if (candidates.empty())
    error << "the program has no public function";
  else
    error << "no function is called 'main', so name the entry";
  if (!candidates.empty()) {
    error << "; its public functions are ";
    llvm::interleaveComma(candidates, error, [&](FuncOp function) {
      error << "'" << function.getName() << "'";
    });
  }
  return error;
}

static APFloat toDouble(APFloat value) {
  bool losesInfo;
  value.convert(APFloat::IEEEdouble(), APFloat::rmNearestTiesToEven,
                &losesInfo);
  return value;
}

static void widenFloats(ModuleOp module) {
  Type f64 = Float64Type::get(module.getContext());
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](FloatType) { return f64; });
  replacer.addReplacement([&](FloatAttr scalar) {
    return FloatAttr::get(f64, toDouble(scalar.getValue()));
  });
  replacer.addReplacement([&](DenseElementsAttr dense) -> Attribute {
    if (auto reals = dyn_cast<DenseFPElementsAttr>(dense))
      return reals.mapValues(
          f64, [](APFloat real) { return toDouble(real).bitcastToAPInt(); });
    auto narrow = dense.tryGetValues<std::complex<float>>();
    if (failed(narrow))
      return dense;
    SmallVector<std::complex<double>> wide(
        narrow->begin(), dense.isSplat() ? narrow->begin() + 1 : narrow->end());
    return DenseElementsAttr::get(dense.getType().clone(ComplexType::get(f64)),
                                  ArrayRef(wide));
  });
  replacer.recursivelyReplaceElementsIn(module, /*replaceAttrs=*/true,
                                        /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
}

/// `wrapper` is from wrapInGradient, and `results` are those it wraps.
static void addSeeds(FuncOp wrapper, TypeRange results) {
  GradOp grad = *wrapper.getOps<GradOp>().begin();
  Block &body = wrapper.front();
  for (Type result : results)
    if (isInexact(result))
      grad->insertOperands(grad->getNumOperands(),
                           body.addArgument(result, wrapper.getLoc()));
  wrapper.setType(wrapper.getFunctionType().clone(body.getArgumentTypes(),
                                                  wrapper.getResultTypes()));
  wrapper.removeArgAttrsAttr();
}

static LogicalResult convertTypes(FuncOp function, StringRef role,
                                  TypeRange types,
                                  std::vector<SkerryType> &converted) {
  for (auto [position, type] : llvm::enumerate(types)) {
    if (!isSupportedTensor(type))
      return function.emitError()
             << role << " " << position << " of '" << function.getName()
             << "' must be a tensor that Skerry supports, but is " << type;
    converted.push_back(getRuntimeType(cast<RankedTensorType>(type)));
  }
  return success();
}

/// Erases what no public function reaches.
static void eraseUnreached(ModuleOp module) {
  SymbolTable symbols(module);
  llvm::SetVector<Operation *> reached(llvm::from_range,
                                       getPublicFunctions(module));
  for (size_t i = 0; i < reached.size(); ++i)
    if (auto uses = SymbolTable::getSymbolUses(reached[i]))
      for (const SymbolTable::SymbolUse &use : *uses)
        if (Operation *callee =
                symbols.lookup(use.getSymbolRef().getRootReference()))
          reached.insert(callee);
  for (Operation &op :
       llvm::make_early_inc_range(llvm::reverse(*module.getBody())))
    if (!reached.contains(&op) && op.use_empty())
      op.erase();
}

LogicalResult skerry::chooseEntries(ModuleOp module,
                                    const DriverOptions &options) {
  if (!options.allFunctions || !options.entry.empty() ||
      !options.gradient.empty() || getPublicFunctions(module).empty()) {
    FailureOr<FuncOp> entry = findEntry(module, options.entry);
    if (failed(entry))
      return failure();
    for (FuncOp function : getPublicFunctions(module))
      function.setPrivate();
    entry->setPublic();
  }
  eraseUnreached(module);
  for (FuncOp function : module.getOps<FuncOp>()) {
    function->removeAttr(foreignAttrName);
    function->setAttr(entryAttrName, UnitAttr::get(module.getContext()));
  }
  return success();
}

FailureOr<std::vector<Signature>>
skerry::prepareEntries(ModuleOp module, const DriverOptions &options) {
  if (options.widen)
    widenFloats(module);
  if (!options.gradient.empty()) {
    FuncOp entry = getPublicFunctions(module).front();
    FailureOr<FuncOp> wrapper = wrapInGradient(entry, options.gradient);
    if (failed(wrapper))
      return failure();
    if (options.takeSeeds)
      addSeeds(*wrapper, entry.getResultTypes());
  }

  std::vector<Signature> entries;
  for (FuncOp function : getPublicFunctions(module)) {
    Signature &entry = entries.emplace_back();
    entry.name = function.getName();
    if (failed(convertTypes(function, "argument", function.getArgumentTypes(),
                            entry.arguments)) ||
        failed(convertTypes(function, "result", function.getResultTypes(),
                            entry.results)))
      return failure();
  }
  return entries;
}

std::string skerry::getEntrySymbol(size_t position) {
  return "skerry.entry." + std::to_string(position);
}

void skerry::renameEntries(ModuleOp module, ArrayRef<Signature> entries) {
  // The table keeps the old names, of which one might be another's new name.
  SymbolTable symbols(module);
  for (auto [position, entry] : llvm::enumerate(entries))
    symbols.lookup<FuncOp>(entry.name).setName(getEntrySymbol(position));
}
