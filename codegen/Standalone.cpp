#include "skerry/codegen/Standalone.h"

#include "skerry/codegen/Libraries.h"
#include "skerry/codegen/Targets.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using skerry::Export;

namespace {

/// Each run of other characters than letters and digits becomes one underscore,
/// since C++ reserves names with two.
std::string makeIdentifier(const Twine &text) {
  std::string identifier;
  for (char c : text.str())
    if (isAlnum(c))
      identifier += c;
    else if (!identifier.empty() && identifier.back() != '_')
      identifier += '_';
  if (identifier.empty() || isDigit(identifier.front()))
    identifier.insert(0, "skerry_");
  return identifier;
}

/// Escapes whatever could end or continue a C comment.
std::string makeCommentText(StringRef text) {
  std::string escaped;
  for (char c : text)
    if (isPrint(c) && !StringRef("*/?\\").contains(c))
      escaped += c;
    else
      escaped += "\\x" + toHex(StringRef(&c, 1));
  return escaped;
}

void printDeclaration(raw_ostream &os, StringRef name,
                      const skerry::Signature &signature) {
  os << "/* @" << makeCommentText(signature.name) << "\n";
  for (auto [position, type] : enumerate(signature.arguments))
    os << " *   arguments[" << position << "]: " << skerry::toString(type)
       << "\n";
  for (auto [position, type] : enumerate(signature.results))
    os << " *   results[" << position << "]: " << skerry::toString(type)
       << "\n";
  os << formatv(R"( */
enum {{ {0}_arguments = {1}, {0}_results = {2} };
SkerryError *{0}(SkerryContext *context, SkerryTensor *const *arguments,
    SkerryTensor **results);

)",
                name, signature.arguments.size(), signature.results.size());
}

constexpr const char *headerTemplate =
    R"({0}, for the CPU {1}.
 *
 * Each function is a SkerryEntryPoint. It returns null and one new tensor per
 * result, or an error and null results. A null context is the default one. */
#ifndef {2}
#define {2}

#include "skerry/runtime/Runtime.h"

#ifdef __cplusplus
extern "C" {{
#endif

{3}#ifdef __cplusplus
}
#endif

#endif
)";

/// Builds functions that hold only the instructions of every CPU of the
/// architecture.
class GuardBuilder : IRBuilder<> {
public:
  GuardBuilder(Module &module, const skerry::Target &target)
      : IRBuilder(module.getContext()), module(module), target(target) {
    check = begin(FunctionType::get(getPtrTy(), /*isVarArg=*/false),
                  GlobalValue::InternalLinkage, "skerry.check");
    Value *version = call("skerryRuntimeVersion", getInt64Ty(), {});
    require(CreateICmpSGE(version, getInt64(SKERRY_RUNTIME_VERSION)),
            formatv("this library needs version {0} of Skerry's runtime, but "
                    "an older one is loaded",
                    SKERRY_RUNTIME_VERSION));
    skerry::emitCpuCheck(*this, target,
                         [&](Value *holds, const std::string &message) {
                           require(holds, message);
                         });
    CreateRet(ConstantPointerNull::get(getPtrTy()));
  }

  void wrap(const Export &exported, StringRef name) {
    Function *wrapper = begin(exported.entry->getFunctionType(),
                              GlobalValue::ExternalLinkage, name);
    Value *error = CreateCall(check);
    BasicBlock *fine = branchUnless(CreateIsNull(error));
    Value *results = wrapper->getArg(2);
    CreateMemSet(results, getInt8(0),
                 exported.signature.results.size() * sizeof(SkerryTensor *),
                 MaybeAlign());
    CreateRet(error);
    SetInsertPoint(fine);
    CreateRet(CreateCall(exported.entry,
                         {wrapper->getArg(0), wrapper->getArg(1), results}));
  }

private:
  Function *begin(FunctionType *type, GlobalValue::LinkageTypes linkage,
                  StringRef name) {
    Function *function = Function::Create(type, linkage, name, module);
    function->addFnAttr("target-cpu", target.baseCpu);
    function->addFnAttr("target-features", target.baseFeatures);
    function->setDoesNotThrow();
    SetInsertPoint(BasicBlock::Create(getContext(), "", function));
    return function;
  }

  Value *call(StringRef name, Type *result, ArrayRef<Value *> operands) {
    auto types =
        map_to_vector(operands, [](Value *value) { return value->getType(); });
    auto *type = FunctionType::get(result, types, /*isVarArg=*/false);
    return CreateCall(module.getOrInsertFunction(name, type), operands);
  }

  /// Goes on where `condition` is false. Returns the block where it is true.
  BasicBlock *branchUnless(Value *condition) {
    Function *function = GetInsertBlock()->getParent();
    auto *otherwise = BasicBlock::Create(getContext(), "", function);
    auto *fine = BasicBlock::Create(getContext(), "", function);
    CreateCondBr(condition, fine, otherwise);
    SetInsertPoint(otherwise);
    return fine;
  }

  void require(Value *condition, const std::string &message) {
    BasicBlock *fine = branchUnless(condition);
    CreateRet(
        call("skerryErrorCreate", getPtrTy(),
             {getInt32(SKERRY_UNSUPPORTED), CreateGlobalString(message)}));
    SetInsertPoint(fine);
  }

  Module &module;
  const skerry::Target &target;
  Function *check;
};

} // namespace

skerry::Result<std::string> skerry::exportFunctions(Module &module,
                                                    const Target &target,
                                                    StringRef library,
                                                    ArrayRef<Export> exports) {
  // With weak imports the library loads beside an older runtime, and can say
  // so. But the linker would leave out the solvers for them.
  for (GlobalValue &global : module.global_values())
    if (!global.isDeclaration() && !global.hasLocalLinkage())
      global.setLinkage(GlobalValue::InternalLinkage);
    else if (global.isDeclaration() && global.getName().starts_with("skerry") &&
             !global.getName().starts_with(solverPrefix))
      global.setLinkage(GlobalValue::ExternalWeakLinkage);

  GuardBuilder builder(module, target);
  std::string declarations;
  raw_string_ostream os(declarations);
  for (const Export &exported : exports) {
    std::string name = makeIdentifier(library + "_" + exported.signature.name);
    if (module.getNamedValue(name))
      return Status(SKERRY_INVALID_INPUT,
                    formatv("the function '{0}' would be called {1} in C, and "
                            "that name is taken",
                            exported.signature.name, name));
    builder.wrap(exported, name);
    printDeclaration(os, name, exported.signature);
  }
  return formatv(headerTemplate, headerMark, target.cpu,
                 makeIdentifier("SKERRY_LIBRARY_" + library + "_H"),
                 declarations)
      .str();
}
