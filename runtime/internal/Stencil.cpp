// The patterns of a convolution. Both algorithms go by the entries and their
// coordinates alone, so the size of the grid does not matter.
#include "skerry/runtime/internal/Algorithms.h"
#include "skerry/runtime/internal/Cache.h"

#include <numeric>

namespace skerry::runtime {
namespace {

/// An output, a tap and an input.
using Pair = std::array<int64_t, 3>;
using Cell = std::array<int64_t, maxStencilRank>;

/// `count` numbers, from `first` on.
struct Progression {
  int64_t first = 0, step = 1, count = 0;
};

struct Axis {
  int64_t getStart(int64_t output) const { return output * stride - padding; }
  int64_t getSpan() const { return (kernel - 1) * dilation; }

  /// The outputs below `extent` that take `input`.
  Progression reach(int64_t input, int64_t extent) const {
    int64_t place = input + padding, common = std::gcd(stride, dilation);
    int64_t first =
        place > getSpan() ? (place - getSpan() - 1) / stride + 1 : 0;
    int64_t last = std::min(place / stride, extent - 1),
            step = dilation / common;
    if (place % common != 0)
      return {};
    // Each turn skips to the next window that starts by a tap, so there are
    // fewer than the smaller of the stride and the step.
    for (int64_t rest;
         first <= last && (rest = (place - first * stride) % dilation);)
      first += (rest - 1) / stride + 1;
    return {first, step, first <= last ? (last - first) / step + 1 : 0};
  }

  int64_t kernel, stride, padding, dilation;
};

std::array<Axis, maxStencilRank> getAxes(Extents stencil) {
  std::array<Axis, maxStencilRank> axes = {};
  for (size_t i = 0; i < stencil.size(); i += 4)
    axes[i / 4] = {stencil[i], stencil[i + 1], stencil[i + 2], stencil[i + 3]};
  return axes;
}

const int64_t *getAxis(const Entries &wide, int64_t axis) {
  return static_cast<const int64_t *>(wide.coordinates[axis]);
}

/// The first of the `sorted` numbers in `range` that is at least `bound`. It is
/// usually near.
int64_t skipTo(const int64_t *sorted, Range range, int64_t bound) {
  int64_t step = 1;
  while (step <= range.size() && sorted[range.begin + step - 1] < bound) {
    range.begin += step;
    step *= 2;
  }
  return partitionPoint(
      {range.begin, std::min(range.begin + step - 1, range.end)},
      [&](int64_t i) { return sorted[i] < bound; });
}

/// Sorted entries are a tree, with a level for each axis. For each level, this
/// keeps the subtrees that the current output's window meets. Outputs ascend,
/// so each subtree is gone through only forward.
class PairFinder {
public:
  PairFinder(const Entries &inputs, const Entries &outputs, Extents stencil)
      : inputs(inputs), outputs(outputs), axes(getAxes(stencil)),
        last(inputs.rank - 1) {
    for (int64_t axis = 0; axis < last; ++axis)
      room *= axes[axis].kernel;
    room = std::min(room, inputs.count + 1);
  }

  int64_t getScratchBytes() const {
    return (last + 1) * room * sizeof(Subtree);
  }

  /// Calls `pair` for each, in ascending order.
  template <typename Body>
  void run(Range some, void *scratch, Body pair) const {
    auto *lists = static_cast<Subtree *>(scratch);
    Cell sizes = {1};
    lists[0] = {{0, inputs.count}, 0};
    for (int64_t output = some.begin; output < some.end; ++output) {
      auto getList = [&](int64_t axis) {
        return std::span(lists + axis * room, sizes[axis]);
      };
      int64_t axis = 0;
      while (output > some.begin && axis < last &&
             getAxis(outputs, axis)[output] ==
                 getAxis(outputs, axis)[output - 1])
        ++axis;
      for (; axis < last; ++axis) {
        Subtree *next = lists + (axis + 1) * room;
        int64_t &size = sizes[axis + 1] = 0;
        visit(axis, output, getList(axis),
              [&](Subtree found) { next[size++] = found; });
      }
      visit(last, output, getList(last), [&](Subtree found) {
        pair(Pair{output, found.tap, found.entries.begin});
      });
    }
  }

private:
  struct Subtree {
    Range entries;
    /// Among the taps of the axes above it.
    int64_t tap;
  };

  template <typename Body>
  void visit(int64_t axis, int64_t output, std::span<Subtree> parents,
             Body child) const {
    const int64_t *places = getAxis(inputs, axis);
    Axis along = axes[axis];
    int64_t start = along.getStart(getAxis(outputs, axis)[output]);
    for (auto &[entries, tap] : parents) {
      int64_t i = entries.begin = skipTo(places, entries, start);
      while (i < entries.end && places[i] <= start + along.getSpan()) {
        int64_t offset = places[i] - start;
        int64_t next = axis == last
                           ? i + 1
                           : skipTo(places, {i, entries.end}, places[i] + 1);
        if (along.dilation == 1)
          child(Subtree{{i, next}, tap * along.kernel + offset});
        else if (offset % along.dilation == 0)
          child(
              Subtree{{i, next}, tap * along.kernel + offset / along.dilation});
        i = next;
      }
    }
  }

  const Entries &inputs, &outputs;
  std::array<Axis, maxStencilRank> axes;
  /// The most subtrees that a level can have.
  int64_t last, room = 1;
};

} // namespace

Entries reach(const Executor &executor, const Entries &entries, Extents stencil,
              Extents shape) {
  Entries inputs = convertEntries(executor, entries, SKERRY_COO, SKERRY_I64);
  auto axes = getAxes(stencil);
  int64_t rank = inputs.rank;
  auto getTargets = [&](int64_t entry) {
    std::array<Progression, maxStencilRank> targets;
    targets.fill({0, 1, 1});
    for (int64_t axis = 0; axis < rank; ++axis)
      targets[axis] =
          axes[axis].reach(getAxis(inputs, axis)[entry], shape[axis]);
    return targets;
  };
  // A count past any memory stays there, and is refused when it is allocated.
  constexpr double most = 1e14;
  Chunks chunks =
      executor.split({0, inputs.count}, Executor::defaultGrain / 32);
  std::vector<int64_t> starts =
      executor.findStarts(chunks, [&](int64_t, Range some) {
        double total = 0;
        for (int64_t entry = some.begin; entry < some.end; ++entry) {
          double cells = 1;
          for (const Progression &along : getTargets(entry))
            cells *= static_cast<double>(along.count);
          total += cells;
        }
        return static_cast<int64_t>(std::min(total, most));
      });

  Entries cells(SKERRY_COO, SKERRY_I64, shape, starts.back());
  std::array<int64_t *, maxStencilRank> lists = {};
  for (int64_t axis = 0; axis < rank; ++axis) {
    cells.setAxis(axis, executor.allocateIndices(cells.count, SKERRY_I64));
    lists[axis] = cells.axisBuffer(axis)->data<int64_t>();
  }
  executor.forEach(chunks, [&](int64_t chunk, Range some) {
    int64_t next = starts[chunk];
    for (int64_t entry = some.begin; entry < some.end; ++entry) {
      auto targets = getTargets(entry);
      Cell at = {};
      for (bool goes = std::ranges::all_of(targets, &Progression::count); goes;
           ++next) {
        for (int64_t axis = 0; axis < rank; ++axis)
          lists[axis][next] =
              targets[axis].first + at[axis] * targets[axis].step;
        int64_t axis = rank - 1;
        for (; axis >= 0 && ++at[axis] == targets[axis].count; --axis)
          at[axis] = 0;
        goes = axis >= 0;
      }
    }
  });
  return assemble(executor, cells, SKERRY_COO, entries.index).entries;
}

Entries findPairs(const Executor &executor, const Entries &inputs,
                  const Entries &outputs, Extents stencil, int64_t taps) {
  Entries from = convertEntries(executor, inputs, SKERRY_COO, SKERRY_I64);
  Entries to = convertEntries(executor, outputs, SKERRY_COO, SKERRY_I64);
  PairFinder finder(from, to, stencil);
  Chunks chunks = executor.split({0, to.count}, Executor::defaultGrain / 64);
  auto forChunks = [&](auto body) {
    executor.forEachWithScratch(chunks.count, finder.getScratchBytes(), body);
  };
  // Most chunks' pairs fit in here, and so are not searched for a second time.
  int64_t usual = std::min<int64_t>(taps, 12);
  Ref<Buffer> notes = executor.allocate(usual * to.count, sizeof(Pair));
  auto getNotes = [&](int64_t chunk) {
    return std::span(notes->data<Pair>() + usual * chunks[chunk].begin,
                     usual * chunks[chunk].size());
  };
  std::vector<int64_t> starts(chunks.count + 1);
  forChunks([&](int64_t chunk, void *scratch) {
    std::span<Pair> own = getNotes(chunk);
    int64_t count = 0;
    finder.run(chunks[chunk], scratch, [&](const Pair &pair) {
      if (count < std::ssize(own))
        own[count] = pair;
      ++count;
    });
    starts[chunk + 1] = count;
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  const int64_t shape[] = {to.count, taps, from.count};
  Entries pairs(SKERRY_COO, SKERRY_I64, shape, starts.back());
  for (int64_t axis = 0; axis < pairs.rank; ++axis)
    pairs.setAxis(axis, executor.allocateIndices(pairs.count, SKERRY_I64));
  forChunks([&](int64_t chunk, void *scratch) {
    std::array<int64_t *, 3> next = {};
    for (size_t axis = 0; axis < next.size(); ++axis)
      next[axis] = pairs.axisBuffer(axis)->data<int64_t>() + starts[chunk];
    auto put = [&](const Pair &pair) {
      for (size_t axis = 0; axis < next.size(); ++axis)
        *next[axis]++ = pair[axis];
    };
    std::span<Pair> own = getNotes(chunk);
    if (int64_t count = starts[chunk + 1] - starts[chunk];
        count <= std::ssize(own))
      std::ranges::for_each(own.first(count), put);
    else
      finder.run(chunks[chunk], scratch, put);
  });
  return pairs;
}

} // namespace skerry::runtime
