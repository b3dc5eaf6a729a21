#include "skerry/runtime/internal/Mapping.h"

#include <numeric>

namespace skerry::runtime {

Ref<Buffer> countUp(const Executor &executor, int64_t count, int64_t index) {
  Ref<Buffer> result = executor.allocateIndices(count, index);
  withIndexType(index, [&]<typename Index>(Index) {
    Index *numbers = result->data<Index>();
    executor.forRanges(count, [=](Range range) {
      std::iota(numbers + range.begin, numbers + range.end, range.begin);
    });
  });
  return result;
}

Ref<Buffer> computeTargets(const Executor &executor, const Mapping &mapping) {
  Ref<Buffer> result =
      executor.allocateResident(mapping.sourceCount, indexBytes(mapping.index));
  withIndexType(mapping.index, [&]<typename Index>(Index) {
    Index *targets = result->data<Index>();
    if (mapping.keptCount() < mapping.sourceCount)
      executor.forRanges(mapping.sourceCount, [=](Range range) {
        std::fill(targets + range.begin, targets + range.end, -1);
      });
    forEachPair(executor, mapping, [=](int64_t target, int64_t source) {
      targets[source] = target;
    });
  });
  return result;
}

} // namespace skerry::runtime
