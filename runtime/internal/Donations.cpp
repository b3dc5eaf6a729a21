#include "skerry/runtime/internal/Donations.h"

#include "skerry/runtime/internal/Frame.h"

#include <cstring>

using namespace skerry::runtime;

static Ref<Buffer> copyBytes(const Executor &executor, const void *source,
                             int64_t bytes) {
  Ref<Buffer> copy = executor.allocate(bytes, 1);
  executor.forRanges(
      bytes,
      [&](Range range) {
        std::memcpy(copy->data<char>() + range.begin,
                    static_cast<const char *>(source) + range.begin,
                    range.size());
      },
      8 * Executor::defaultGrain);
  return copy;
}

SkerryTensor *Donations::find(const void *values) const {
  auto found = std::ranges::find(tensors, values, &SkerryTensor::data);
  return found == tensors.end() ? nullptr : *found;
}

void Donations::save(const Executor &executor, void *values, int64_t rows,
                     int64_t rowBytes, std::span<const int64_t> targets) {
  Saved saved{static_cast<char *>(values), rows, rowBytes,
              std::ssize(targets),         {},   {}};
  if (saved.count >= rows) {
    saved.contents = copyBytes(executor, values, rows * rowBytes);
  } else {
    saved.targets = copyBytes(executor, targets.data(),
                              static_cast<int64_t>(targets.size_bytes()));
    saved.contents = executor.allocate(saved.count * rowBytes, 1);
    auto find = [&](int64_t i) -> const char * {
      bool isRow = i < saved.count && targets[i] >= 0 && targets[i] < rows;
      return isRow ? saved.values + targets[i] * rowBytes : nullptr;
    };
    auto copyRows = [&](Range range) {
      // The CPU follows a long row by itself.
      constexpr int64_t ahead = 32, lineBytes = 64, firstBytes = 4 * lineBytes;
      int64_t last = std::clamp<int64_t>(rowBytes - 1, 0, firstBytes);
      for (int64_t i = range.begin; i < range.end; ++i) {
        if (const char *later = find(i + ahead))
          for (int64_t at = 0; at < last + lineBytes; at += lineBytes)
            __builtin_prefetch(later + std::min(at, last), /*rw=*/0,
                               /*locality=*/2);
        if (const char *row = find(i))
          std::memcpy(saved.contents->data<char>() + i * rowBytes, row,
                      rowBytes);
      }
    };
    executor.forRanges(saved.count, copyRows,
                       Executor::defaultGrain / (rowBytes + 1) + 1);
  }
  journal.push_back(std::move(saved));
}

void Donations::restore() const {
  for (size_t n = journal.size(); n-- > 0;) {
    const auto &[values, rows, rowBytes, count, targets, contents] = journal[n];
    if (!targets) {
      std::memcpy(values, contents->data(), rows * rowBytes);
      continue;
    }
    for (int64_t i = 0; i < count; ++i)
      if (int64_t row = targets->data<int64_t>()[i]; row >= 0 && row < rows)
        std::memcpy(values + row * rowBytes,
                    contents->data<char>() + i * rowBytes, rowBytes);
  }
}

static Range getAddresses(const SkerryTensor &tensor) {
  auto first = reinterpret_cast<intptr_t>(tensor.data);
  return {first,
          first + tensor.count * skerryElementBytes(tensor.type.element)};
}

void *skerryFrameDonation(SkerryFrame *frame, const char *where,
                          SkerryTensor *const *arguments, int64_t count,
                          int64_t position, const void *values) {
  return frame->run(where, [&] {
    SkerryTensor &tensor = *arguments[position];
    Range own = getAddresses(tensor);
    auto overlaps = [&](const SkerryTensor *other) {
      Range theirs = getAddresses(*other);
      return std::max(own.begin, theirs.begin) < std::min(own.end, theirs.end);
    };
    if (values != tensor.data ||
        std::count_if(arguments, arguments + count, overlaps) != 1)
      return frame->hold(
          copyBytes(Executor(*frame->context), values, own.size()));
    frame->donations.add(tensor);
    return tensor.data;
  });
}

const void *skerryFrameSaveRows(SkerryFrame *frame, const char *where,
                                void *values, int64_t rows, int64_t rowBytes,
                                const int64_t *targets, int64_t count) {
  return frame->run(where, [&] {
    if (frame->donations.find(values))
      frame->donations.save(Executor(*frame->context), values, rows, rowBytes,
                            {targets, static_cast<size_t>(count)});
    return frame;
  });
}
