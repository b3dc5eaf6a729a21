// An owning C++ handle over Compiler.h, which documents each call.
#pragma once

#include "skerry/codegen/Compiler.h"
#include "skerry/runtime/Handles.h"

#include <functional>
#include <vector>

namespace skerry {

/// See SkerryCompileOptions.
struct CompileOptions {
  std::string name = "<program>";
  std::string entry = {};
  std::string cpu = "native";
  std::vector<int64_t> gradient = {};
  bool fuse = true;
  /// Must not throw.
  std::function<void(const SkerryDiagnostic &)> diagnose = {};
  bool debugNans = false;
  bool profile = false;
};

class Function : public Handle<SkerryFunction, skerryFunctionRelease,
                               skerryFunctionRetain> {
public:
  using Handle::Handle;

  static Result<Function> compile(std::string_view program,
                                  CompileOptions options = {}) {
    auto diagnose = [](void *state, const SkerryDiagnostic *diagnostic) {
      if (auto &callback = static_cast<CompileOptions *>(state)->diagnose)
        callback(*diagnostic);
    };
    SkerryCompileOptions plain{sizeof plain,
                               options.name.c_str(),
                               options.entry.c_str(),
                               options.cpu.c_str(),
                               options.gradient.data(),
                               std::ssize(options.gradient),
                               (options.fuse ? 0 : SKERRY_NO_FUSE) |
                                   (options.debugNans ? SKERRY_DEBUG_NANS : 0) |
                                   (options.profile ? SKERRY_PROFILE : 0),
                               diagnose,
                               &options};
    return detail::createHandle<Function>(skerryCompile, program.data(),
                                          program.size(), &plain);
  }
  static Result<Function> load(std::string_view image) {
    return detail::createHandle<Function>(skerryFunctionLoad, image.data(),
                                          image.size());
  }

  explicit operator bool() const { return get() != nullptr; }
  std::span<const SkerryType> arguments() const {
    return types(skerryFunctionArguments);
  }
  std::span<const SkerryType> results() const {
    return types(skerryFunctionResults);
  }
  std::string_view image() const {
    size_t bytes = 0;
    const void *data = skerryFunctionImage(get(), &bytes);
    return {static_cast<const char *>(data), bytes};
  }

  Result<std::vector<Tensor>> call(std::span<const Tensor> arguments,
                                   const Context &context = {}) const {
    std::vector<Tensor> owned(results().size());
    std::vector<SkerryTensor *> slots(arguments.size() + owned.size());
    for (size_t i = 0; i < arguments.size(); ++i)
      slots[i] = arguments[i].get();
    SkerryTensor **created = slots.data() + arguments.size();
    if (SkerryError *error = skerryFunctionCall(
            get(), context.get(), slots.data(), std::ssize(arguments), created,
            std::ssize(owned)))
      return Status(error);
    for (size_t i = 0; i < owned.size(); ++i)
      owned[i] = Tensor(created[i]);
    return owned;
  }
  Result<std::vector<Tensor>> call(std::initializer_list<Tensor> arguments,
                                   const Context &context = {}) const {
    return call(std::span(arguments.begin(), arguments.size()), context);
  }

private:
  std::span<const SkerryType>
  types(const SkerryType *(*query)(const SkerryFunction *, int64_t *)) const {
    int64_t count = 0;
    const SkerryType *first = query(get(), &count);
    return {first, static_cast<size_t>(count)};
  }
};

inline Result<std::string>
getCompilerIdentity(const std::string &cpu = "native") {
  char identity[SKERRY_IDENTITY_BYTES];
  if (SkerryError *error = skerryCompilerIdentity(cpu.c_str(), identity))
    return Status(error);
  return std::string(identity);
}

} // namespace skerry
