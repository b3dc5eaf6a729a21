#pragma once

// Where the libraries are that generated code calls.

#include "llvm/ADT/StringRef.h"

namespace skerry {

/// What the names of the functions in runtime/Solvers.h start with.
inline constexpr llvm::StringLiteral solverPrefix = "skerrySolver";

/// The path of the runtime that is loaded, and of the solvers beside it.
std::string findRuntime();
std::string findSolvers();

} // namespace skerry
