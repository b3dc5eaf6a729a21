// `skerry run` and `skerry bench`.
#include "skerry/codegen/Profile.h"
#include "skerry/tools/skerry/Commands.h"

#include "llvm/Support/JSON.h"

#include <chrono>

using namespace skerry;
using namespace skerry::cli;
using llvm::StringRef;

static llvm::Expected<Tensor> readShowingProgress(StringRef path,
                                                  const SkerryType &type,
                                                  const Context &context) {
  bool shown = false;
  auto show = [&](double fraction) {
    if (!llvm::errs().is_displayed())
      return;
    llvm::errs() << llvm::formatv("\rReading {0}: {1:P0}", path, fraction);
    shown = true;
  };
  llvm::Expected<Tensor> tensor = readTensor(path, type, context, show);
  if (shown)
    llvm::errs() << "\r\33[K";
  return tensor;
}

Result<Call> cli::prepareCall(const Invocation &invocation,
                              Result<Function> compiled) {
  if (!compiled.ok())
    return compiled.takeStatus();
  std::span<const SkerryType> types = compiled->arguments();
  if (types.size() != invocation.inputs.size()) {
    std::string list;
    for (auto [position, type] : llvm::enumerate(types))
      list += llvm::formatv("\n  argument {0}: {1}", position, toString(type));
    return refuse("{0}: expected {1} input file{2}, but got {3}{4}",
                  invocation.compiler.name, types.size(),
                  types.size() == 1 ? "" : "s", invocation.inputs.size(), list);
  }

  SkerryContextOptions options{};
  options.threads = invocation.threads;
  Result<Context> context = Context::create(options);
  if (!context.ok())
    return context.takeStatus();
  Call call{*compiled, std::move(*context), {}};
  for (auto [path, type] : llvm::zip_equal(invocation.inputs, types)) {
    llvm::Expected<Tensor> input =
        readShowingProgress(path, type, call.context);
    if (!input)
      return toStatus(input.takeError());
    call.arguments.push_back(std::move(*input));
  }
  return call;
}

static Status save(const Invocation &invocation,
                   llvm::ArrayRef<Tensor> results) {
  return toStatus(
      writeResults(invocation.output, results, invocation.sparseFile));
}

Status cli::run(const Invocation &invocation, StringRef program) {
  Result<Call> call =
      prepareCall(invocation, compileFunction(program, invocation.compiler));
  if (!call.ok())
    return call.takeStatus();
  Result<std::vector<Tensor>> results = (*call)();
  if (!results.ok())
    return results.takeStatus();
  if (!invocation.output.empty())
    return save(invocation, *results);
  for (auto [position, result] : llvm::enumerate(*results)) {
    llvm::outs() << "result " << position << ": ";
    printTensor(llvm::outs(), result);
  }
  return {};
}

namespace {

class Stopwatch {
public:
  double milliseconds() const {
    return std::chrono::duration<double, std::milli>(Clock::now() - start)
        .count();
  }

private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start = Clock::now();
};

/// Each call's milliseconds, sorted. They include releasing its results.
Result<std::vector<double>> timeWarmCalls(const Call &call, int64_t repeat) {
  constexpr double budget = 500;
  constexpr int64_t fewest = 5;
  std::vector<double> times;
  Stopwatch total;
  while (repeat ? std::ssize(times) < repeat
                : std::ssize(times) < fewest || total.milliseconds() < budget) {
    Stopwatch stopwatch;
    if (Status status = call().takeStatus(); !status.ok())
      return status;
    times.push_back(stopwatch.milliseconds());
  }
  llvm::sort(times);
  return times;
}

Status printProfile(const Invocation &invocation, const Call &call) {
  Result<std::vector<ProfileRow>> rows =
      profile(call.function, call.arguments, call.context, invocation.repeat);
  if (!rows.ok())
    return rows.takeStatus();
  llvm::json::Array steps;
  for (const ProfileRow &row : *rows)
    steps.push_back(
        llvm::json::Object{{"name", row.name},
                           {"lines", llvm::json::isUTF8(row.lines)
                                         ? row.lines
                                         : llvm::json::fixUTF8(row.lines)},
                           {"runs", row.runs},
                           {"ms", row.milliseconds},
                           {"share", row.share},
                           {"bytes", row.bytes},
                           {"first_ms", row.firstMilliseconds}});
  if (invocation.json)
    llvm::outs() << llvm::json::Object{{"steps", std::move(steps)}} << "\n";
  else
    llvm::outs() << toText(*rows);
  return {};
}

} // namespace

Status cli::bench(const Invocation &invocation, StringRef program) {
  Stopwatch stopwatch;
  Result<Function> compiled = compileFunction(program, invocation.compiler);
  double compileTime = stopwatch.milliseconds();
  Result<Call> call = prepareCall(invocation, std::move(compiled));
  if (!call.ok())
    return call.takeStatus();

  if (invocation.compiler.profile)
    return invocation.output.empty()
               ? printProfile(invocation, *call)
               : refuse("--profile saves no results, so it takes no -o");

  call->context.resetPeak();
  stopwatch = {};
  Result<std::vector<Tensor>> results = (*call)();
  double firstTime = stopwatch.milliseconds();
  int64_t peakBytes = call->context.statistic(SKERRY_PEAK_BYTES);
  if (!results.ok())
    return results.takeStatus();
  if (!invocation.output.empty())
    if (Status status = save(invocation, *results); !status.ok())
      return status;
  results->clear();

  Result<std::vector<double>> times = timeWarmCalls(*call, invocation.repeat);
  if (!times.ok())
    return times.takeStatus();
  size_t calls = times->size();
  double median = ((*times)[(calls - 1) / 2] + (*times)[calls / 2]) / 2;

  if (invocation.json)
    llvm::outs() << llvm::json::Object{{"compile_ms", compileTime},
                                       {"first_ms", firstTime},
                                       {"median_ms", median},
                                       {"min_ms", times->front()},
                                       {"calls", calls},
                                       {"threads", call->context.threads()},
                                       {"peak_bytes", peakBytes}}
                 << "\n";
  else
    llvm::outs() << llvm::formatv(
        "compile      {0,12:F4} ms\n"
        "first call   {1,12:F4} ms\n"
        "median       {2,12:F4} ms  (calls: {3}, threads: {4})\n"
        "minimum      {5,12:F4} ms\n"
        "peak memory  {6,12:N} bytes of tensors\n",
        compileTime, firstTime, median, calls, call->context.threads(),
        times->front(), peakBytes);
  return {};
}
