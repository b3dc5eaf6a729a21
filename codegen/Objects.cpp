#include "skerry/codegen/Objects.h"

#include "skerry/codegen/Backend.h"
#include "skerry/codegen/Cancellable.h"
#include "skerry/passes/cost/Budgets.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Bitcode/BitcodeWriter.h"
#include "llvm/IR/Module.h"

using namespace skerry;

static std::string makeObject(llvm::Module &module, const Target &target) {
  Backend backend(target);
  backend.optimize(module);
  return backend.emit(module, llvm::CodeGenFileType::ObjectFile);
}

namespace {
/// A context serves one thread, so each reads its own copy of the module.
struct Shares {
  void compile(size_t share) {
    llvm::LLVMContext context;
    std::unique_ptr<llvm::Module> module = llvm::cantFail(
        llvm::getLazyBitcodeModule({bitcode, "skerry"}, context));
    for (const auto &[name, owner] : owners)
      if (owner != share)
        module->getFunction(name)->deleteBody();
    llvm::cantFail(module->materializeAll());
    objects[share] = makeObject(*module, target);
  }

  Target target;
  std::string bitcode;
  /// Which share each function is in. All have those that are inlined, and
  /// the constants.
  llvm::StringMap<size_t> owners;
  std::vector<std::string> objects;
};
} // namespace

Result<std::vector<std::string>> skerry::makeObjects(llvm::Module &module,
                                                     const Target &target) {
  llvm::SmallVector<std::pair<int64_t, llvm::Function *>> units;
  int64_t total = 0;
  for (llvm::Function &function : module)
    if (!function.isDeclaration() &&
        !function.hasFnAttribute(llvm::Attribute::AlwaysInline)) {
      int64_t size = function.getInstructionCount();
      total += size /= function.hasOptNone() ? unoptimizedSpeedup : 1;
      units.emplace_back(size, &function);
    }
  int64_t count = std::min({skerryContextThreads(nullptr), std::ssize(units),
                            total / leastInstructionsPerThread});
  if (count < 2)
    return std::vector{makeObject(module, target)};

  auto shares = std::make_shared<Shares>();
  shares->target = target;
  shares->objects.resize(count);
  llvm::SmallVector<int64_t> loads(count);
  llvm::sort(units, llvm::less_first());
  for (auto [size, function] : llvm::reverse(units)) {
    int64_t *least = llvm::min_element(loads);
    *least += size;
    shares->owners[function->getName()] = least - loads.begin();
    function->setLinkage(llvm::GlobalValue::ExternalLinkage);
    function->setDSOLocal(false);
  }
  llvm::raw_string_ostream os(shares->bitcode);
  llvm::WriteBitcodeToFile(module, os);

  std::vector<std::function<void()>> works;
  for (int64_t share = 0; share < count; ++share)
    works.emplace_back([shares, share] {
      try {
        shares->compile(share);
      } catch (const std::bad_alloc &) {
        // Its object stays empty.
      }
    });
  if (!runCancellably(works))
    return Status(SKERRY_CANCELLED, "cancelled");
  if (llvm::is_contained(shares->objects, ""))
    return Status(SKERRY_OUT_OF_MEMORY, "out of memory");
  return std::move(shares->objects);
}
