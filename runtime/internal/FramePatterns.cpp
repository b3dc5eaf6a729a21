// The pattern operations of generated code: each looks in a cache, runs an
// algorithm if it must, and has the frame hold the result.
#include "skerry/runtime/internal/Algorithms.h"
#include "skerry/runtime/internal/Assemblies.h"
#include "skerry/runtime/internal/Check.h"
#include "skerry/runtime/internal/Frame.h"

using namespace skerry::runtime;

/// What `compute(executor)` returns, cached on `owner`.
template <typename Compute>
static Derived derive(SkerryFrame *frame, CacheOwner *owner,
                      const CacheKey &key, Compute compute) {
  return owner->cached(key, [&] {
    return Derived{compute(Executor(*owner->cache->context, *frame->context))};
  });
}

template <typename Compute>
static const void *deriveArray(SkerryFrame *frame, CacheOwner *owner,
                               const CacheKey &key, Compute compute) {
  return frame->hold(
      derive(frame, owner, key, compute).object.template cast<Buffer>());
}

template <typename Compute>
static const void *deriveOffsets(SkerryFrame *frame, CacheOwner *owner,
                                 const CacheKey &key, int64_t index,
                                 int64_t *longest, Compute compute) {
  Derived found = derive(frame, owner, key, [&](const Executor &executor) {
    Ref<Buffer> offsets = compute(executor);
    return Derived{offsets, findLongest(executor, *offsets, index)};
  });
  if (longest)
    *longest = found.number;
  return frame->hold(std::move(found.object).cast<Buffer>());
}

template <typename Compute>
static SkerryPattern *derivePattern(SkerryFrame *frame, SkerryPattern *source,
                                    const CacheKey &key, Compute compute) {
  Derived found = derive(frame, source, key, [&](const Executor &executor) {
    return make<SkerryPattern>(source->cache, compute(executor));
  });
  return frame->hold(std::move(found.object).cast<SkerryPattern>());
}

template <typename Compute>
static SkerryMap *deriveMap(SkerryFrame *frame, SkerryPattern *source,
                            const CacheKey &key, Compute compute) {
  Derived found = derive(frame, source, key, [&](const Executor &executor) {
    auto [entries, mapping] = compute(executor);
    return make<SkerryMap>(
        make<SkerryPattern>(source->cache, std::move(entries)),
        std::move(mapping));
  });
  return frame->hold(std::move(found.object).cast<SkerryMap>());
}

/// What depends on two patterns is cached on the younger. That usually goes
/// first, so a lasting pattern collects nothing about passing ones.
static SkerryPattern *younger(SkerryPattern *one, SkerryPattern *other) {
  return one->id > other->id ? one : other;
}

static void checkAxes(const Entries &entries, int64_t axes) {
  if (axes < 0 || axes > entries.rank)
    refuse("a pattern of rank ", entries.rank, " has no first ", axes, " axes");
}

const int64_t *skerryFrameOrder(SkerryFrame *frame, const char *where,
                                const void *keys, int64_t index, int64_t rows,
                                int64_t length) {
  return frame->run(where, [&] {
    return static_cast<const int64_t *>(frame->hold(
        orderRows(Executor(*frame->context), keys, index, rows, length)));
  });
}

const void *skerryFrameCoordinates(SkerryFrame *frame, const char *where,
                                   SkerryPattern *pattern, int64_t axis) {
  return frame->run(where, [&]() -> const void * {
    const Entries &entries = pattern->entries;
    if (axis < 0 || axis >= entries.rank)
      refuse("a pattern of rank ", entries.rank, " has no axis ", axis);
    if (storesAxis(entries, axis))
      return frame->hold(entries.axisBuffer(axis));
    return deriveArray(frame, pattern, {CacheKey::Coordinates, axis},
                       [&](const Executor &executor) {
                         return copyAxis(executor, entries, axis,
                                         entries.index);
                       });
  });
}

const void *skerryFrameOffsets(SkerryFrame *frame, const char *where,
                               SkerryPattern *pattern, int64_t axes,
                               int64_t *longest) {
  return frame->run(where, [&] {
    const Entries &entries = pattern->entries;
    checkAxes(entries, axes);
    auto compute = [&](const Executor &executor) {
      if (entries.format == SKERRY_CSR && axes == entries.rank - 1)
        return entries.offsetBuffer();
      return computeOffsets(executor, entries, axes, entries.index);
    };
    return deriveOffsets(frame, pattern, {CacheKey::Offsets, axes},
                         entries.index, longest, compute);
  });
}

const void *skerryFrameSurvey(SkerryFrame *frame, const char *where,
                              SkerryPattern *pattern, const void *offsets,
                              int64_t gap, int64_t band, int64_t longest,
                              int64_t run, int64_t *finding) {
  return frame->run(where, [&] {
    auto compute = [&](const Executor &executor) {
      Survey found =
          survey(executor, pattern->entries, offsets, gap, band, longest, run);
      return Derived{found.array, found.finding};
    };
    Derived found = derive(
        frame, pattern, {CacheKey::Survey, gap, band, longest, run}, compute);
    *finding = found.number;
    return found.object ? frame->hold(std::move(found.object).cast<Buffer>())
                        : emptyArray();
  });
}

SkerryPattern *skerryFrameReshape(SkerryFrame *frame, const char *where,
                                  SkerryPattern *pattern, int64_t format,
                                  int64_t index, int64_t rank,
                                  const int64_t *shape) {
  return frame->run(where, [&] {
    const Entries &entries = pattern->entries;
    Extents extents = checkLayout(format, index, rank, shape);
    if (format == entries.format && index == entries.index &&
        std::ranges::equal(extents, shapeOf(entries)))
      return frame->hold(Ref(pattern));
    return derivePattern(
        frame, pattern, {CacheKey::Reshape, format, index, extents},
        [&](const Executor &executor) {
          return reshape(executor, entries, format, index, extents);
        });
  });
}

SkerryPattern *skerryFrameExpand(SkerryFrame *frame, const char *where,
                                 SkerryPattern *pattern, int64_t rank,
                                 const int64_t *block) {
  const Entries &entries = pattern->entries;
  if (rank == 0)
    return skerryFrameReshape(frame, where, pattern, SKERRY_COO, SKERRY_I64,
                              entries.rank, entries.shape);
  return frame->run(where, [&] {
    Extents extents = checkShape(rank, block);
    return derivePattern(frame, pattern, {CacheKey::Expand, extents},
                         [&](const Executor &executor) {
                           return expand(executor, entries, extents);
                         });
  });
}

SkerryPattern *skerryFrameMerge(SkerryFrame *frame, const char *where,
                                SkerryPattern *left, SkerryPattern *right,
                                int64_t intersect) {
  return frame->run(where, [&] {
    if (left == right)
      return frame->hold(Ref(left));
    SkerryPattern *owner = younger(left, right);
    // Null stands for `left`, which must not be kept alive by its own cache.
    auto compute = [&](const Executor &executor) {
      std::optional<Entries> merged =
          merge(executor, left->entries, right->entries, intersect != 0);
      return merged ? make<SkerryPattern>(owner->cache, std::move(*merged))
                    : Ref<SkerryPattern>();
    };
    CacheKey key(CacheKey::Merge, left->id, right->id, intersect != 0);
    auto merged =
        derive(frame, owner, key, compute).object.cast<SkerryPattern>();
    return frame->hold(merged ? std::move(merged) : Ref(left));
  });
}

SkerryPattern *skerryFrameMultiply(SkerryFrame *frame, const char *where,
                                   SkerryPattern *left, SkerryPattern *right,
                                   SkerryPattern *mask, int64_t format,
                                   int64_t index) {
  return frame->run(where, [&] {
    CacheKey key(CacheKey::Multiply, left->id, right->id, mask ? mask->id : -1,
                 format, index);
    return derivePattern(
        frame, younger(left, mask ? younger(right, mask) : right), key,
        [&](const Executor &executor) {
          return multiply(executor, left->entries, right->entries,
                          mask ? &mask->entries : nullptr, format, index);
        });
  });
}

namespace {
struct Trio final : Object {
  int64_t bytes() const override {
    return members[0]->bytes() + members[1]->bytes() + members[2]->bytes();
  }
  Ref<SkerryPattern> members[3];
};
} // namespace

SkerryPattern *skerryFrameCompact(SkerryFrame *frame, const char *where,
                                  SkerryPattern *left, SkerryPattern *right,
                                  SkerryPattern *product, int64_t which,
                                  int64_t *extent) {
  SkerryPattern *result = frame->run(where, [&] {
    if (isCompact(left->entries, right->entries)) {
      SkerryPattern *own = std::array{left, right, product}.at(which);
      return skerryFrameReshape(frame, where, own, SKERRY_CSR,
                                own->entries.index, 2, own->entries.shape);
    }
    SkerryPattern *owner = younger(younger(left, right), product);
    auto compute = [&](const Executor &executor) {
      Compacted small =
          compact(executor, left->entries, right->entries, &product->entries);
      auto trio = make<Trio>();
      for (size_t i = 0; i < small.matrices.size(); ++i)
        trio->members[i] = make<SkerryPattern>(owner->cache, small.matrices[i]);
      return trio;
    };
    CacheKey key(CacheKey::Compact, left->id, right->id, product->id);
    return frame->hold(
        derive(frame, owner, key, compute).object.cast<Trio>()->members[which]);
  });
  *extent = result ? result->entries.shape[which == 2] : 0;
  return result;
}

static Extents getStencil(const SkerryPattern &grid, const int64_t *numbers) {
  if (grid.entries.rank > maxStencilRank)
    refuse("a pattern of rank ", grid.entries.rank, " is no grid");
  return {numbers, static_cast<size_t>(4 * grid.entries.rank)};
}

SkerryPattern *skerryFrameReach(SkerryFrame *frame, const char *where,
                                SkerryPattern *inputs, const int64_t *stencil,
                                const int64_t *shape) {
  return frame->run(where, [&] {
    Extents numbers = getStencil(*inputs, stencil);
    Extents extents = checkShape(inputs->entries.rank, shape);
    return derivePattern(frame, inputs, {CacheKey::Reach, numbers, extents},
                         [&](const Executor &executor) {
                           return reach(executor, inputs->entries, numbers,
                                        extents);
                         });
  });
}

SkerryPattern *skerryFramePairs(SkerryFrame *frame, const char *where,
                                SkerryPattern *inputs, SkerryPattern *outputs,
                                int64_t taps, const int64_t *stencil) {
  return frame->run(where, [&] {
    Extents numbers = getStencil(*inputs, stencil);
    return derivePattern(frame, younger(inputs, outputs),
                         {CacheKey::Pairs, inputs->id, outputs->id, numbers},
                         [&](const Executor &executor) {
                           return findPairs(executor, inputs->entries,
                                            outputs->entries, numbers, taps);
                         });
  });
}

const int64_t *skerryFrameGroups(SkerryFrame *frame, const char *where,
                                 SkerryPattern *pattern, int64_t block) {
  return frame->run(where, [&] {
    checkAxes(pattern->entries, 2);
    return static_cast<const int64_t *>(
        deriveArray(frame, pattern, {CacheKey::Groups, block},
                    [&](const Executor &executor) {
                      return group(executor, pattern->entries, block);
                    }));
  });
}

SkerryPattern *skerryFrameNonzeros(SkerryFrame *frame, const char *where,
                                   const uint8_t *mask, int64_t format,
                                   int64_t index, int64_t rank,
                                   const int64_t *shape) {
  return frame->run(where, [&] {
    SkerryContext &context = *frame->context;
    Extents extents = checkLayout(format, index, rank, shape);
    return frame->hold(make<SkerryPattern>(
        context, nonzeros(Executor(context), mask, format, index, extents)));
  });
}

const void *skerryFrameAlign(SkerryFrame *frame, const char *where,
                             SkerryPattern *from, SkerryPattern *to,
                             int64_t *same) {
  return frame->run(where, [&] {
    auto compute = [&](const Executor &executor) {
      return align(executor, from->entries, to->entries);
    };
    Ref<Buffer> positions;
    if (from != to)
      positions = derive(frame, younger(from, to),
                         {CacheKey::Align, from->id, to->id}, compute)
                      .object.cast<Buffer>();
    *same = !positions;
    return positions ? frame->hold(std::move(positions)) : emptyArray();
  });
}

SkerryMap *skerryFramePermute(SkerryFrame *frame, const char *where,
                              SkerryPattern *pattern, int64_t format,
                              const int64_t *perm) {
  return frame->run(where, [&] {
    Extents axes(perm, pattern->entries.rank);
    return deriveMap(frame, pattern, {CacheKey::Permute, format, axes},
                     [&](const Executor &executor) {
                       return permute(executor, pattern->entries, format, axes);
                     });
  });
}

SkerryMap *skerryFrameWindow(SkerryFrame *frame, const char *where,
                             SkerryPattern *pattern, const int64_t *starts,
                             const int64_t *shape) {
  return frame->run(where, [&] {
    const Entries &entries = pattern->entries;
    Extents corner(starts, entries.rank), extents(shape, entries.rank);
    return deriveMap(frame, pattern, {CacheKey::Window, corner, extents},
                     [&](const Executor &executor) {
                       return window(executor, entries, corner, extents);
                     });
  });
}

SkerryMap *skerryFramePrefix(SkerryFrame *frame, const char *where,
                             SkerryPattern *pattern, int64_t axes) {
  return frame->run(where, [&] {
    checkAxes(pattern->entries, axes);
    return deriveMap(frame, pattern, {CacheKey::Prefix, axes},
                     [&](const Executor &executor) {
                       return prefix(executor, pattern->entries, axes);
                     });
  });
}

SkerryMap *skerryFrameAssemble(SkerryFrame *frame, const char *where,
                               const int64_t *coordinates, int64_t count,
                               int64_t format, int64_t index, int64_t rank,
                               const int64_t *shape) {
  return frame->run(where, [&] {
    SkerryIndices given{SKERRY_COO, SKERRY_I64, rank, {}, count, nullptr, {}};
    std::ranges::copy(checkLayout(format, index, rank, shape), given.shape);
    for (int64_t axis = 0; axis < rank; ++axis)
      given.coordinates[axis] = coordinates + axis * count;
    return frame->hold(findAssembly(*frame->context, given, format, index));
  });
}

SkerryPattern *skerryFrameMapPattern(SkerryFrame *frame, const char *where,
                                     SkerryMap *map) {
  return frame->run(where, [&] { return frame->hold(map->result); });
}

const void *skerryFrameMapSources(SkerryFrame *frame, const char *where,
                                  SkerryMap *map) {
  return frame->run(where, [&]() -> const void * {
    const Mapping &mapping = map->mapping;
    if (mapping.sources)
      return frame->hold(mapping.sources);
    return deriveArray(
        frame, map, CacheKey::Sources, [&](const Executor &executor) {
          return countUp(executor, mapping.keptCount(), mapping.index);
        });
  });
}

const void *skerryFrameMapTargets(SkerryFrame *frame, const char *where,
                                  SkerryMap *map) {
  return frame->run(where, [&] {
    return deriveArray(frame, map, CacheKey::Targets,
                       [&](const Executor &executor) {
                         return computeTargets(executor, map->mapping);
                       });
  });
}

const void *skerryFrameMapOffsets(SkerryFrame *frame, const char *where,
                                  SkerryMap *map, int64_t *longest) {
  return frame->run(where, [&] {
    const Mapping &mapping = map->mapping;
    auto compute = [&](const Executor &executor) {
      if (mapping.offsets)
        return mapping.offsets;
      return countUp(executor, mapping.resultCount + 1, mapping.index);
    };
    return deriveOffsets(frame, map, CacheKey::Offsets, mapping.index, longest,
                         compute);
  });
}
