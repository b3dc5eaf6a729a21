#include "skerry/codegen/Compiler.h"

#include "skerry/codegen/Driver.h"
#include "skerry/codegen/ForkGuard.h"
#include "skerry/codegen/Image.h"
#include "skerry/codegen/Jit.h"
#include "skerry/codegen/Targets.h"
#include "skerry/codegen/Version.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/xxhash.h"

#include <atomic>
#include <cinttypes>
#include <cstdio>
#include <cstring>

using namespace skerry;
using llvm::StringRef;

struct SkerryFunction {
  std::string image;
  Signature signature;
  /// Points at the entry point.
  std::shared_ptr<void> code;
  std::atomic<int64_t> references = 1;
};

namespace {

Status invalid(const std::string &message) {
  return {SKERRY_INVALID_INPUT, message};
}

/// Keeps exceptions from a C caller.
template <typename Body>
SkerryError *guard(Body body) {
  try {
    return body().release();
  } catch (const std::bad_alloc &) {
    return skerryErrorCreate(SKERRY_OUT_OF_MEMORY, "out of memory");
  }
}

/// Hands the caller what `make` makes of some bytes.
template <typename Make>
SkerryError *createFunction(const void *data, size_t bytes,
                            SkerryFunction **result, Make make) {
  return guard([&]() -> Status {
    if (!result)
      return invalid("the pointer to the result is null");
    *result = nullptr;
    if (!data && bytes > 0)
      return invalid("the pointer to the bytes is null");
    Result<Function> made = make({static_cast<const char *>(data), bytes});
    *result = made->release();
    return made.takeStatus();
  });
}

bool isGiven(const char *text) { return text && *text; }

Result<DriverOptions> convertOptions(const SkerryCompileOptions *given) {
  DriverOptions options;
  if (!given)
    return options;
  // When the struct grows, a smaller size will stand for zeros in the rest.
  if (given->size < sizeof *given)
    return invalid("set the options' size to sizeof(SkerryCompileOptions)");
  StringRef newer(reinterpret_cast<const char *>(given + 1),
                  given->size - sizeof *given);
  if (!newer.ltrim('\0').empty() ||
      (given->flags & ~(SKERRY_NO_FUSE | SKERRY_DEBUG_NANS | SKERRY_PROFILE)))
    return Status(SKERRY_UNSUPPORTED,
                  "the options are for a newer Skerry than " SKERRY_VERSION);
  if (given->gradientCount < 0 || (given->gradientCount && !given->gradient))
    return invalid("the options' gradient is null, or its count is negative");

  if (isGiven(given->name))
    options.name = given->name;
  if (isGiven(given->entry))
    options.entry = given->entry;
  if (isGiven(given->cpu))
    options.cpu = given->cpu;
  options.gradient.assign(given->gradient,
                          given->gradient + given->gradientCount);
  options.fuse = !(given->flags & SKERRY_NO_FUSE);
  options.debugNans = given->flags & SKERRY_DEBUG_NANS;
  options.profile = given->flags & SKERRY_PROFILE;
  if (given->diagnose)
    options.diagnose = [given](const SkerryDiagnostic &diagnostic) {
      given->diagnose(given->diagnoseState, &diagnostic);
    };
  return options;
}

Result<Function> load(StringRef bytes) {
  ForkGuard forkGuard;
  Result<Image> image = decodeImage(bytes);
  if (!image.ok())
    return image.takeStatus();
  if (Status status = checkHostCanRun(image->target); !status.ok())
    return status;
  auto code = loadObjects(image->objects, image->symbol);
  if (!code)
    return Status(SKERRY_INTERNAL_ERROR, "cannot load the compiled code: " +
                                             llvm::toString(code.takeError()));
  return Function(new SkerryFunction{bytes.str(), std::move(image->signature),
                                     std::move(*code)});
}

Status checkArray(const Signature &signature, StringRef what, int64_t wanted,
                  const void *array, int64_t count) {
  if (count != wanted)
    return invalid(llvm::formatv("'{0}' has {1} {2}{3}, but the call has {4}",
                                 signature.name, wanted, what,
                                 wanted == 1 ? "" : "s", count));
  if (count > 0 && !array)
    return invalid(llvm::formatv("the array of {0}s is null", what));
  return {};
}

const SkerryType *getTypes(const SkerryFunction *function,
                           std::vector<SkerryType> Signature::*which,
                           int64_t *count) {
  *count = function ? std::ssize(function->signature.*which) : 0;
  return function ? (function->signature.*which).data() : nullptr;
}

} // namespace

const char *skerryVersion() { return SKERRY_VERSION; }

SkerryError *skerryCompile(const void *program, size_t bytes,
                           const SkerryCompileOptions *options,
                           SkerryFunction **result) {
  auto compile = [&](StringRef text) -> Result<Function> {
    Result<DriverOptions> converted = convertOptions(options);
    if (!converted.ok())
      return converted.takeStatus();
    return compileFunction(text, *converted);
  };
  return createFunction(program, bytes, result, compile);
}

SkerryError *skerryFunctionLoad(const void *image, size_t bytes,
                                SkerryFunction **result) {
  return createFunction(image, bytes, result, load);
}

void skerryFunctionRetain(SkerryFunction *function) {
  if (function)
    ++function->references;
}

void skerryFunctionRelease(SkerryFunction *function) {
  if (!function || --function->references > 0)
    return;
  ForkGuard forkGuard;
  delete function;
}

const SkerryType *skerryFunctionArguments(const SkerryFunction *function,
                                          int64_t *count) {
  return getTypes(function, &Signature::arguments, count);
}

const SkerryType *skerryFunctionResults(const SkerryFunction *function,
                                        int64_t *count) {
  return getTypes(function, &Signature::results, count);
}

const void *skerryFunctionImage(const SkerryFunction *function, size_t *bytes) {
  *bytes = function ? function->image.size() : 0;
  return function ? function->image.data() : nullptr;
}

SkerryError *skerryFunctionCall(const SkerryFunction *function,
                                SkerryContext *context,
                                SkerryTensor *const *arguments,
                                int64_t argumentCount, SkerryTensor **results,
                                int64_t resultCount) {
  if (results)
    std::fill_n(results, resultCount, nullptr);
  return guard([&]() -> Status {
    if (!function)
      return invalid("the function is null");
    const Signature &signature = function->signature;
    Status status =
        checkArray(signature, "argument", std::ssize(signature.arguments),
                   arguments, argumentCount);
    if (status.ok())
      status = checkArray(signature, "result", std::ssize(signature.results),
                          results, resultCount);
    if (!status.ok())
      return status;
    auto entry = reinterpret_cast<SkerryEntryPoint>(function->code.get());
    return Status(entry(context, arguments, results));
  });
}

SkerryError *skerryCompilerIdentity(const char *cpu,
                                    char identity[SKERRY_IDENTITY_BYTES]) {
  return guard([&]() -> Status {
    if (!identity)
      return invalid("the pointer to the identity is null");
    identity[0] = '\0';
    ForkGuard forkGuard;
    Result<Target> target = getTarget(isGiven(cpu) ? cpu : "native");
    if (!target.ok())
      return target.takeStatus();
    uint64_t digest = getBuildDigest() ^ llvm::xxh3_64bits(target->features);
    std::snprintf(identity, SKERRY_IDENTITY_BYTES, "%s-%s-%016" PRIx64,
                  SKERRY_VERSION, target->cpu.c_str(), digest);
    return {};
  });
}
