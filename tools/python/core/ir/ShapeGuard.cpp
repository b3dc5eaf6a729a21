#include "skerry/tools/python/core/ir/ShapeGuard.h"

#include "skerry/tools/python/core/ir/Programs.h"
#include "skerry/tools/python/core/ir/Sizes.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::python;

/// After this many sizes all is forgotten, with the types that they made.
static constexpr size_t maxVerdicts = 1024;

struct ShapeGuard::Parsed {
  std::unique_ptr<MLIRContext> context = createContext();
  OwningOpRef<ModuleOp> module;
};

static int64_t getNnz(const Tensor &tensor) {
  SkerryPattern *pattern = skerryTensorPattern(tensor.get());
  return pattern ? skerryPatternNnz(pattern) : 0;
}

ShapeGuard::ShapeGuard(std::string program, std::span<const Tensor> inputs)
    : program(std::move(program)) {
  setSizes(inputs);
  verdicts[sizes] = true;
}

ShapeGuard::ShapeGuard(ShapeGuard &&) = default;
ShapeGuard::~ShapeGuard() = default;

void ShapeGuard::setSizes(std::span<const Tensor> inputs) {
  sizes.clear();
  for (const Tensor &input : inputs) {
    for (int64_t extent : input.shape())
      sizes.push_back(extent);
    sizes.push_back(getNnz(input));
  }
}

bool ShapeGuard::accepts(std::span<const Tensor> inputs) {
  setSizes(inputs);
  if (auto known = verdicts.find(sizes); known != verdicts.end())
    return known->second;
  if (verdicts.size() == maxVerdicts) {
    verdicts.clear();
    parsed.reset();
  }
  bool verdict = check(inputs);
  verdicts[sizes] = verdict;
  return verdict;
}

bool ShapeGuard::check(std::span<const Tensor> inputs) {
  if (!parsed) {
    parsed = std::make_unique<Parsed>();
    parsed->module = readProgram(program, *parsed->context);
  }
  // Sizes that do not go together are traced anew, which reports them.
  ScopedDiagnosticHandler silence(parsed->context.get(), [](Diagnostic &) {});
  Block &body = getMain(*parsed->module).getBody().front();
  Sizes analysis;
  for (auto [parameter, input] : llvm::zip_equal(body.getArguments(), inputs))
    analysis.addParameter(
        parameter, {input.shape().data(), input.shape().size()}, getNnz(input));
  return succeeded(analysis.check(body));
}
