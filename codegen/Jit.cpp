#include "skerry/codegen/Jit.h"

#include "skerry/codegen/Libraries.h"
#include "skerry/codegen/PerfMap.h"

#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h"
#include "llvm/ExecutionEngine/Orc/SelfExecutorProcessControl.h"

#include <dlfcn.h>

using namespace llvm;

namespace {

void *getSolvers() {
  static void *library = dlopen(skerry::findSolvers().c_str(), RTLD_LAZY);
  return library;
}

/// Finds the runtime and the math libraries. ORC's own generator sees only the
/// global scope, which they are not in when a Python module loads Skerry.
class LinkedLibraries : public orc::DefinitionGenerator {
  Error tryToGenerate(orc::LookupState &, orc::LookupKind, orc::JITDylib &dylib,
                      orc::JITDylibLookupFlags,
                      const orc::SymbolLookupSet &names) override {
    static void *vectorMath = dlopen("libmvec.so.1", RTLD_LAZY);
    orc::SymbolMap found;
    for (const orc::SymbolStringPtr &name : make_first_range(names))
      for (void *library :
           {(*name).starts_with(skerry::solverPrefix) ? getSolvers()
                                                      : vectorMath,
            RTLD_DEFAULT})
        if (void *address = dlsym(library, (*name).str().c_str()))
          found.try_emplace(name, orc::ExecutorAddr::fromPtr(address),
                            JITSymbolFlags::Exported);
    return dylib.define(orc::absoluteSymbols(std::move(found)));
  }
};

/// A session for each function, so that nothing is left of it afterwards.
class Session {
public:
  explicit Session(std::unique_ptr<orc::ExecutorProcessControl> process)
      : session(std::move(process)), linker(session) {
    skerry::addPerfMap(linker);
    session.setErrorReporter(
        [this](Error error) { cause += toString(std::move(error)); });
  }
  ~Session() { consumeError(session.endSession()); }

  Expected<void *> load(ArrayRef<StringRef> objects, StringRef symbol) {
    orc::JITDylib &dylib = session.createBareJITDylib("skerry");
    dylib.addGenerator(std::make_unique<LinkedLibraries>());
    for (StringRef object : objects)
      if (Error error =
              linker.add(dylib, MemoryBuffer::getMemBufferCopy(object)))
        return error;
    Expected<orc::ExecutorSymbolDef> found = session.lookup({&dylib}, symbol);
    if (!found)
      return joinErrors(found.takeError(), createStringError(cause));
    return found->getAddress().toPtr<void *>();
  }

private:
  /// A failed lookup does not say why.
  std::string cause;
  orc::ExecutionSession session;
  orc::ObjectLinkingLayer linker;
};

} // namespace

Expected<std::shared_ptr<void>> skerry::loadObjects(ArrayRef<StringRef> objects,
                                                    StringRef symbol) {
  auto process = orc::SelfExecutorProcessControl::Create(
      /*SSP=*/nullptr, std::make_unique<orc::InPlaceTaskDispatcher>());
  if (!process)
    return process.takeError();
  auto session = std::make_shared<Session>(std::move(*process));
  Expected<void *> address = session->load(objects, symbol);
  if (!address)
    return address.takeError();
  return std::shared_ptr<void>(session, *address);
}
