// Every pattern operation against lists and maps of cells, over many shapes, in
// every layout, with a guard page behind each array.
#include "skerry/test/runtime/Support.h"

#include <map>
#include <numeric>

namespace skerry::testing {
namespace {

struct Case {
  const char *name;
  Numbers shape;
  int64_t draws;
  /// Other shapes of as many cells.
  std::vector<Numbers> reshapes;
};

constexpr int64_t billion = 1'000'000'000, one = 1;

const Case cases[] = {
    {"Vector", {60}, 30, {{6, 10}, {3, 4, 5}, {60, 1}}},
    {"Matrix", {12, 10}, 70, {{120}, {10, 12}, {3, 4, 10}, {12, 2, 5}}},
    {"Batch", {4, 6, 9}, 120, {{24, 9}, {6, 4, 9}, {4, 54}, {1, 216, 1}}},
    {"RankFive", {3, 1, 4, 2, 5}, 80, {{12, 10}, {3, 8, 5}}},
    {"OneCell", {1, 1}, 3, {{1}, {1, 1, 1}}},
    {"NoEntries", {5, 7}, 0, {{35}, {7, 5}}},
    {"NoRows", {0, 7}, 0, {{0}, {3, 0}, {2, 0, 7}}},
    {"NoColumns", {2, 3, 0}, 0, {{4, 0}, {0, 9}}},
    {"LongRows", {3, 2000}, 3000, {{2000, 3}}},
    {"EmptyRows", {9000, 4}, 700, {{4, 9000}}},
    {"ManyChunks", {700, 900}, 75'000, {{70, 90, 100}}},
    {"Over31Bits", {70'000, 70'000}, 900, {{7000, 700'000}}},
    {"Over52Bits", {billion, billion}, 900, {{billion / 2, 2 * billion}}},
    {"LongAxis", {5, one << 62}, 600, {{one << 61, 10}, {5, 4, one << 60}}},
    {"Over64Bits",
     Numbers(9, billion),
     900,
     {{billion, 2 * billion, billion, billion, billion, billion, billion,
       billion / 2, billion}}},
};

/// Whether a test can afford the layout, and the layout can hold the shape.
bool suits(Layout layout, const Numbers &shape) {
  double rows =
      std::accumulate(shape.begin(), shape.end() - 1, 1.0, std::multiplies());
  return layout.allows(shape) && (layout.format == SKERRY_COO || rows < 1e6) &&
         (layout.index == SKERRY_I64 || std::ranges::max(shape) <= INT32_MAX);
}

/// Each result cell, and the source entries that go to it.
using Groups = std::map<Cell, Numbers>;

class Derived : public ::testing::TestWithParam<Case> {
protected:
  /// Calls `check(frame, pattern, layout)` in each layout that suits the shape.
  template <typename Check>
  void inEachLayout(Check check) {
    for (Layout layout : layouts) {
      if (!suits(layout, shape))
        continue;
      SCOPED_TRACE(::testing::Message()
                   << "format " << layout.format << ", index " << layout.index);
      Pattern pattern = take(
          Pattern::create(host.view, layout.format, layout.index, context));
      Frame frame(context);
      check(frame, pattern.get(), layout);
      EXPECT_EQ(frame.end().message(), "");
    }
    EXPECT_EQ(context.statistic(SKERRY_CURRENT_BYTES), 0);
  }

  /// Groups `sources` by where `move` sends them; an empty cell drops one.
  template <typename Move>
  static Groups group(const Cells &sources, Move move) {
    Groups groups;
    for (int64_t i = 0; i < std::ssize(sources); ++i)
      if (const Cell &cell = move(sources[i]); !cell.empty())
        groups[cell].push_back(i);
    return groups;
  }

  GuardPageAllocator allocator{GuardPageAllocator::After};
  Context context = withThreads(3, allocator.options());
  const Numbers shape = GetParam().shape;
  const int64_t rank = std::ssize(shape);
  const Cells drawn = randomCells(shape, GetParam().draws, 1);
  const Cells cells = sortedUnique(drawn);
  const int64_t nnz = std::ssize(cells);
  const HostIndices host{coo64, shape, cells};
};

void expectPattern(SkerryPattern *pattern, Layout layout, const Numbers &shape,
                   const Cells &cells) {
  ASSERT_EQ(cellsOf(pattern), cells);
  SkerryIndices view;
  skerryPatternIndices(pattern, &view);
  EXPECT_EQ(view.format, layout.format);
  EXPECT_EQ(view.index, layout.index);
  EXPECT_EQ(Numbers(view.shape, view.shape + view.rank), shape);
  EXPECT_EQ(skerryPatternNnz(pattern), std::ssize(cells));
}

void expectMap(Frame &frame, SkerryMap *map, Layout layout,
               const Numbers &shape, const Groups &groups,
               int64_t sourceCount) {
  ASSERT_NE(map, nullptr) << frame.end().message();
  Cells cells;
  Numbers sources, targets(sourceCount, -1), offsets{0};
  int64_t longest = 0;
  for (const auto &[cell, members] : groups) {
    for (int64_t source : members) {
      sources.push_back(source);
      targets[source] = std::ssize(cells);
    }
    cells.push_back(cell);
    offsets.push_back(std::ssize(sources));
    longest = std::max<int64_t>(longest, std::ssize(members));
  }
  auto expectArray = [&](const void *array, const Numbers &expected) {
    EXPECT_EQ(readIndices(array, layout.index, std::ssize(expected)), expected);
  };
  int64_t reported = -1;
  expectPattern(skerryFrameMapPattern(frame, "", map), layout, shape, cells);
  expectArray(skerryFrameMapSources(frame, "", map), sources);
  expectArray(skerryFrameMapTargets(frame, "", map), targets);
  expectArray(skerryFrameMapOffsets(frame, "", map, &reported), offsets);
  EXPECT_EQ(reported, longest);
}

/// A cell's row-major number, as digits of base 256, least significant first.
Numbers numberOf(const Cell &cell, const Numbers &shape) {
  Numbers digits(72);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    __int128 carry = cell[axis];
    for (int64_t &digit : digits) {
      carry += __int128{digit} * shape[axis];
      digit = static_cast<int64_t>(carry & 255);
      carry >>= 8;
    }
  }
  return digits;
}

TEST_P(Derived, CreateAndConvert) {
  // A host's CSR has its rows in order, but not its columns.
  std::multimap<Cell, Cell> rows;
  for (const Cell &cell : drawn)
    rows.emplace(Cell(cell.begin(), cell.end() - 1), cell);
  Cells byRow;
  for (const auto &[row, cell] : rows)
    byRow.push_back(cell);
  for (Layout from : layouts) {
    if (!suits(from, shape))
      continue;
    const Cells &shuffled = from.format == SKERRY_CSR ? byRow : drawn;
    HostIndices sorted(from, shape, cells), unsorted(from, shape, shuffled);
    inEachLayout([&](Frame &, SkerryPattern *pattern, Layout to) {
      EXPECT_TRUE(skerryPatternMatches(context.get(), pattern, &sorted.view));
      for (const HostIndices *given : {&sorted, &unsorted}) {
        bool inOrder = given == &sorted || shuffled == cells;
        Pattern made =
            take(Pattern::create(given->view, to.format, to.index, context));
        expectPattern(made.get(), to, shape, cells);
        Pattern back = take(made.convert(from.format, from.index, context));
        expectPattern(back.get(), from, shape, cells);
        EXPECT_EQ(back.givenCount(), given->view.count);
        EXPECT_EQ(back.givenInOrder(), inOrder);
        EXPECT_TRUE(back.matches(given->view, context));
        EXPECT_EQ(made.matches(sorted.view, context), inOrder);
      }
    });
  }
}

TEST_P(Derived, CoordinatesAndOffsets) {
  inEachLayout([&](Frame &frame, SkerryPattern *pattern, Layout layout) {
    for (int64_t axis = 0; axis < rank; ++axis) {
      Numbers expected;
      for (const Cell &cell : cells)
        expected.push_back(cell[axis]);
      const void *array = skerryFrameCoordinates(frame, "", pattern, axis);
      EXPECT_EQ(readIndices(array, layout.index, nnz), expected);
    }
    for (int64_t axes = 0, segments = 1;; segments *= shape[axes++]) {
      Numbers offsets(segments + 1);
      for (const Cell &cell : cells) {
        int64_t segment = 0;
        for (int64_t axis = 0; axis < axes; ++axis)
          segment = segment * shape[axis] + cell[axis];
        ++offsets[segment + 1];
      }
      int64_t longest = -1;
      const void *array =
          skerryFrameOffsets(frame, "", pattern, axes, &longest);
      EXPECT_EQ(longest, std::ranges::max(offsets));
      std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
      EXPECT_EQ(readIndices(array, layout.index, segments + 1), offsets);
      if (axes == rank || 1.0 * segments * shape[axes] > 1e6)
        break;
    }
  });
}

TEST_P(Derived, Reshape) {
  for (const Numbers &other : GetParam().reshapes) {
    // The first result is checked cell by cell, and the others against it.
    Cells expected;
    inEachLayout([&](Frame &frame, SkerryPattern *pattern, Layout) {
      for (Layout to : layouts) {
        if (!suits(to, other))
          continue;
        SkerryPattern *result =
            skerryFrameReshape(frame, "", pattern, to.format, to.index,
                               std::ssize(other), other.data());
        if (expected.empty())
          expected = cellsOf(result);
        expectPattern(result, to, other, expected);
      }
    });
    ASSERT_EQ(expected.size(), cells.size());
    for (int64_t i = 0; i < nnz; ++i) {
      ASSERT_EQ(numberOf(expected[i], other), numberOf(cells[i], shape));
      ASSERT_TRUE(std::ranges::equal(expected[i], other, std::less()));
    }
  }
}

TEST_P(Derived, Expand) {
  for (const Numbers &block : {Numbers{}, {1}, {0, 2}, {2, 3}}) {
    if (rank + block.size() > SKERRY_MAX_RANK)
      continue;
    Numbers larger = shape;
    Cells expected = cells;
    for (int64_t extent : block) {
      larger.push_back(extent);
      for (const Cell &cell : std::exchange(expected, {}))
        for (int64_t i = 0; i < extent; ++i)
          expected.emplace_back(cell).push_back(i);
    }
    inEachLayout([&](Frame &frame, SkerryPattern *pattern, Layout) {
      expectPattern(skerryFrameExpand(frame, "", pattern, std::ssize(block),
                                      block.data()),
                    coo64, larger, expected);
    });
  }
}

TEST_P(Derived, MergeAndAlign) {
  Cells subset(drawn.begin(), drawn.begin() + std::ssize(drawn) / 3);
  Cells overlapping = randomCells(shape, GetParam().draws, 2);
  overlapping.insert(overlapping.end(), subset.begin(), subset.end());
  for (const Cells &others :
       {sortedUnique(overlapping), sortedUnique(subset), cells, Cells{}}) {
    Cells either, both;
    std::ranges::set_union(cells, others, std::back_inserter(either));
    std::ranges::set_intersection(cells, others, std::back_inserter(both));
    Numbers positions;
    for (const Cell &cell : others) {
      auto [begin, end] = std::equal_range(cells.begin(), cells.end(), cell);
      positions.push_back(begin == end ? -1 : begin - cells.begin());
    }

    inEachLayout([&](Frame &frame, SkerryPattern *pattern, Layout layout) {
      Pattern other = makePattern(layout, shape, others, context);
      SkerryPattern *united =
          skerryFrameMerge(frame, "", pattern, other.get(), 0);
      expectPattern(united, layout, shape, either);
      EXPECT_TRUE(others != cells || united == pattern);
      expectPattern(skerryFrameMerge(frame, "", other.get(), pattern, 1),
                    layout, shape, both);

      for (const Pattern &to :
           {other, take(other.convert(SKERRY_COO, SKERRY_I64, context))}) {
        int64_t same = -1;
        const void *array =
            skerryFrameAlign(frame, "", pattern, to.get(), &same);
        ASSERT_NE(array, nullptr);
        ASSERT_EQ(same, others == cells);
        if (!same)
          EXPECT_EQ(readIndices(array, layout.index, to.nnz()), positions);
      }
    });
  }
}

TEST_P(Derived, Permute) {
  std::mt19937 random(3);
  std::set<Numbers> perms;
  Numbers next(rank);
  std::iota(next.begin(), next.end(), 0);
  for (int i = 0; i < 20; ++i) {
    perms.insert(next);
    std::shuffle(next.begin(), next.end(), random);
  }
  for (const Numbers &perm : perms) {
    auto move = [&](const Cell &cell) {
      Cell moved;
      for (int64_t axis : perm)
        moved.push_back(cell[axis]);
      return moved;
    };
    Groups groups = group(cells, move);
    inEachLayout([&](Frame &frame, SkerryPattern *pattern, Layout layout) {
      for (int64_t format : {SKERRY_COO, SKERRY_CSR})
        if (Layout to{format, layout.index}; suits(to, move(shape)))
          expectMap(frame,
                    skerryFramePermute(frame, "", pattern, format, perm.data()),
                    to, move(shape), groups, nnz);
    });
  }
}

TEST_P(Derived, Window) {
  std::mt19937_64 random(4);
  for (int round = 0; round < (nnz > 10'000 ? 3 : 12); ++round) {
    // The first is whole, and the second nearly so.
    Numbers starts(rank), sizes = shape;
    for (int64_t axis = 0; axis < rank && round > 0; ++axis) {
      if (round > 1 && random() % 3 == 0)
        continue;
      int64_t most = round == 1 ? shape[axis] / 20 : shape[axis];
      starts[axis] = random() % (most / 2 + 1);
      sizes[axis] -= starts[axis] + random() % (most - starts[axis] + 1);
    }
    Groups groups = group(cells, [&](Cell cell) {
      for (int64_t axis = 0; axis < rank; ++axis)
        if ((cell[axis] -= starts[axis]) < 0 || cell[axis] >= sizes[axis])
          return Cell();
      return cell;
    });
    inEachLayout([&](Frame &frame, SkerryPattern *pattern, Layout layout) {
      expectMap(
          frame,
          skerryFrameWindow(frame, "", pattern, starts.data(), sizes.data()),
          layout, sizes, groups, nnz);
    });
  }
}

TEST_P(Derived, Prefix) {
  for (int64_t axes = 0; axes <= rank; ++axes) {
    auto first = [&](const Cell &cell) {
      return axes == 0 ? Cell{0} : Cell(cell.begin(), cell.begin() + axes);
    };
    Groups groups = group(cells, first);
    inEachLayout([&](Frame &frame, SkerryPattern *pattern, Layout layout) {
      expectMap(frame, skerryFramePrefix(frame, "", pattern, axes),
                {SKERRY_COO, layout.index},
                axes == 0 ? Numbers{1} : first(shape), groups, nnz);
    });
  }
}

TEST_P(Derived, Assemble) {
  Cells reversed(cells.rbegin(), cells.rend());
  for (const Cells &given : {drawn, cells, reversed}) {
    Numbers coordinates;
    for (int64_t axis = 0; axis < rank; ++axis)
      for (const Cell &cell : given)
        coordinates.push_back(cell[axis]);
    Groups groups = group(given, std::identity());
    int64_t count = std::ssize(given);
    inEachLayout([&](Frame &frame, SkerryPattern *, Layout layout) {
      expectMap(frame,
                skerryFrameAssemble(frame, "", coordinates.data(), count,
                                    layout.format, layout.index, rank,
                                    shape.data()),
                layout, shape, groups, count);
    });
  }
}

INSTANTIATE_TEST_SUITE_P(Shapes, Derived, ::testing::ValuesIn(cases),
                         [](const auto &info) { return info.param.name; });

TEST(Nonzeros, FindsEveryByteThatIsSet) {
  Context context = withThreads(3);
  for (auto [shape, draws] : {std::pair{Numbers{1}, 1},
                              {{0, 3}, 0},
                              {{70, 9}, 5000},
                              {{3, 200, 201}, 300},
                              {{300, 301}, 40'000}}) {
    Cells cells = sortedUnique(randomCells(shape, draws, 5));
    std::vector<uint8_t> mask(
        std::accumulate(shape.begin(), shape.end(), 1, std::multiplies()));
    for (const Cell &cell : cells) {
      int64_t at = 0;
      for (size_t axis = 0; axis < shape.size(); ++axis)
        at = at * shape[axis] + cell[axis];
      mask[at] = 1 + at % 255;
    }
    for (Layout layout : layouts) {
      Frame frame(context);
      if (layout.allows(shape))
        expectPattern(skerryFrameNonzeros(frame, "", mask.data(), layout.format,
                                          layout.index, std::ssize(shape),
                                          shape.data()),
                      layout, shape, cells);
    }
  }
}

TEST(Sort, CopesWhenMostEntriesShareABucket) {
  for (int64_t extent : {billion, one << 40}) {
    Numbers shape{extent, extent};
    Cells cells = randomCells({300, 5000}, 70'000, 6);
    cells.push_back({extent - 1, extent - 1});
    expectPattern(makePattern(coo64, shape, cells, withThreads(3)).get(), coo64,
                  shape, sortedUnique(cells));
  }
}

} // namespace
} // namespace skerry::testing
