#include "skerry/codegen/Profile.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FormatVariadic.h"

#include <chrono>
#include <map>

using namespace skerry;

namespace {
struct Recorder {
  static void record(void *state, const SkerryStep *step) {
    auto *self = static_cast<Recorder *>(state);
    ProfileRow &row = self->rows[{step->name, step->lines}];
    double milliseconds = static_cast<double>(step->nanoseconds) / 1e6;
    if (self->isFirst) {
      row.firstMilliseconds += milliseconds;
      return;
    }
    row.runs += 1;
    row.milliseconds += milliseconds;
    row.bytes += static_cast<double>(step->bytes);
  }

  std::map<std::pair<std::string_view, std::string_view>, ProfileRow> rows;
  bool isFirst = true;
};
} // namespace

Result<std::vector<ProfileRow>>
skerry::profile(const Function &function, std::span<const Tensor> arguments,
                const Context &context, int64_t calls) {
  using Clock = std::chrono::steady_clock;
  Recorder recorder;
  SkerryProfiler profiler = {Recorder::record, &recorder};
  llvm::scope_exit restore(
      [outer = skerryWatchSteps(&profiler)] { skerryWatchSteps(outer); });
  Status status = function.call(arguments, context).takeStatus();
  recorder.isFirst = false;
  Clock::time_point end = Clock::now() + std::chrono::milliseconds(200);
  int64_t made = 0;
  for (; status.ok() && (calls ? made < calls : !made || Clock::now() < end);
       ++made)
    status = function.call(arguments, context).takeStatus();
  if (!status.ok())
    return status;

  std::vector<ProfileRow> rows;
  double total = 0;
  for (auto &[key, row] : recorder.rows) {
    std::tie(row.name, row.lines) = key;
    for (double *figure : {&row.runs, &row.milliseconds, &row.bytes})
      *figure /= static_cast<double>(made);
    total += rows.emplace_back(row).milliseconds;
  }
  for (ProfileRow &row : rows)
    row.share = total > 0 ? row.milliseconds / total : 0;
  std::ranges::sort(rows, std::greater(), &ProfileRow::milliseconds);
  return rows;
}

std::vector<std::vector<std::string>>
skerry::tabulate(std::span<const ProfileRow> rows) {
  using llvm::formatv;
  std::vector<std::vector<std::string>> table = {
      {"step", "ms", "share", "bytes", "runs", "first ms", "lines"}};
  for (const ProfileRow &row : rows)
    table.push_back({row.name, formatv("{0:F4}", row.milliseconds),
                     formatv("{0:P1}", row.share),
                     formatv("{0:N}", std::llround(row.bytes)),
                     formatv("{0:N}", std::llround(row.runs)),
                     formatv("{0:F4}", row.firstMilliseconds), row.lines});
  return table;
}

std::string skerry::toText(std::span<const ProfileRow> rows) {
  std::string text;
  for (const std::vector<std::string> &cells : tabulate(rows))
    text += llvm::formatv("{0,-12} {1,10} {2,6} {3,15} {4,7} {5,10}  {6}\n",
                          cells[0], cells[1], cells[2], cells[3], cells[4],
                          cells[5], cells[6]);
  return text;
}
