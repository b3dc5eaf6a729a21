#pragma once

// LLVM's `--debug-only`, which LLVM itself has only if built with assertions.

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Debug.h"

namespace skerry {

inline void registerDebugOnlyOption() {
  namespace cl = llvm::cl;
  if (cl::getRegisteredOptions().contains("debug-only"))
    return;
  static cl::list<std::string> passes(
      "debug-only", cl::CommaSeparated, cl::value_desc("passes"),
      cl::desc("Show what these passes decide, such as skerry-fuse"),
      cl::callback([](const std::string &) {
        std::vector<const char *> names;
        for (const std::string &name : passes)
          names.push_back(name.c_str());
        llvm::DebugFlag = true;
        // Without assertions this is a macro, which does nothing.
        using namespace llvm;
        setCurrentDebugTypes(names.data(), names.size());
      }));
}

} // namespace skerry
