#include "skerry/runtime/internal/Values.h"

#include "skerry/runtime/internal/Cpu.h"

#include <bit>
#include <cmath>
#include <cstring>
#include <functional>

namespace skerry::runtime {
namespace {

/// How elements stored as `S` are added: as `Sum`, rounded at the end.
template <typename S, typename Sum = S>
struct Adder {
  using Stored = S;
  static Sum widen(Stored value) { return value; }
  static Sum add(Sum left, Sum right) { return left + right; }
  static Stored narrow(Sum sum) { return static_cast<Stored>(sum); }
};

struct BooleanAdder : Adder<uint8_t> {
  static uint8_t add(uint8_t left, uint8_t right) { return left | right; }
};

/// bf16 is the upper half of an f32.
struct Bfloat16Adder : Adder<uint16_t, double> {
  static float widen(uint16_t bits) {
    return std::bit_cast<float>(uint32_t{bits} << 16);
  }
  static uint16_t narrow(double sum) {
    auto bits = std::bit_cast<uint32_t>(static_cast<float>(sum));
    uint32_t toNearestEven = std::isnan(sum) ? 0 : 0x7FFF + (bits >> 16 & 1);
    return (bits + toNearestEven) >> 16;
  }
};

/// Integers add as unsigned, to wrap, and a complex number as two reals. Floats
/// add as f64, so that a cell with millions of repeats stays accurate.
template <typename Body>
void withAdder(int64_t element, Body body) {
  switch (element) {
  case SKERRY_I1:
    return body(BooleanAdder());
  case SKERRY_I8:
  case SKERRY_UI8:
    return body(Adder<uint8_t>());
  case SKERRY_I16:
  case SKERRY_UI16:
    return body(Adder<uint16_t>());
  case SKERRY_I32:
  case SKERRY_UI32:
    return body(Adder<uint32_t>());
  case SKERRY_I64:
  case SKERRY_UI64:
    return body(Adder<uint64_t>());
  case SKERRY_F16:
    return body(Adder<_Float16, double>());
  case SKERRY_BF16:
    return body(Bfloat16Adder());
  case SKERRY_F32:
  case SKERRY_COMPLEX_F32:
    return body(Adder<float, double>());
  default:
    return body(Adder<double>());
  }
}

int64_t grainFor(int64_t blockBytes) {
  return Executor::defaultGrain / (blockBytes / 8 + 1) + 1;
}

template <typename Add, typename Index>
void addRepeats(const Executor &executor, const Mapping &mapping,
                int64_t blockBytes, const char *given, void *sorted) {
  using Stored = typename Add::Stored;
  const Index *sources = mapping.sources->data<Index>();
  const Index *offsets = mapping.offsets->data<Index>();
  int64_t lanes = blockBytes / sizeof(Stored);
  auto addRange = [=](Range range) {
    for (int64_t entry = range.begin; entry < range.end; ++entry)
      for (int64_t lane = 0; lane < lanes; ++lane) {
        auto load = [&](int64_t i) {
          Stored value;
          std::memcpy(&value,
                      given + sources[i] * blockBytes + lane * sizeof value,
                      sizeof value);
          return value;
        };
        int64_t first = offsets[entry], end = offsets[entry + 1];
        Stored value = load(first);
        if (end - first > 1) {
          auto sum = Add::widen(value);
          for (int64_t i = first + 1; i < end; ++i)
            sum = Add::add(sum, Add::widen(load(i)));
          value = Add::narrow(sum);
        }
        static_cast<Stored *>(sorted)[entry * lanes + lane] = value;
      }
  };
  executor.forRanges(mapping.resultCount, addRange, grainFor(blockBytes));
}

/// Copies a block for each pair of the mapping, towards its result or back.
template <bool ToResult>
void copyBlocks(const Executor &executor, const Mapping &mapping,
                int64_t blockBytes, const void *from, void *to) {
  const auto *input = static_cast<const char *>(from);
  auto *output = static_cast<char *>(to);
  if (mapping.resultCount == 0 || blockBytes == 0)
    return;
  if (mapping.isIdentity()) {
    auto copy = [=](Range range) {
      std::memcpy(output + range.begin, input + range.begin, range.size());
    };
    return executor.forRanges(mapping.resultCount * blockBytes, copy,
                              8 * Executor::defaultGrain);
  }
  auto copyEach = [&](auto bytes) {
    auto copy = [=](int64_t result, int64_t source) {
      std::memcpy(output + (ToResult ? result : source) * bytes,
                  input + (ToResult ? source : result) * bytes, bytes);
    };
    forEachPair(executor, mapping, copy, grainFor(bytes));
  };
  // A constant size makes the copy one load and one store.
  if (blockBytes == 4)
    copyEach(std::integral_constant<int64_t, 4>());
  else if (blockBytes == 8)
    copyEach(std::integral_constant<int64_t, 8>());
  else
    copyEach(blockBytes);
}

} // namespace

void sortValues(const Executor &executor, const Mapping &mapping,
                ValueBlock block, const void *given, void *sorted) {
  if (!mapping.offsets)
    return copyBlocks<true>(executor, mapping, block.bytes(), given, sorted);
  withAdder(block.element, [&]<typename Add>(Add) {
    withIndexType(mapping.index, [&]<typename Index>(Index) {
      addRepeats<Add, Index>(executor, mapping, block.bytes(),
                             static_cast<const char *>(given), sorted);
    });
  });
}

void unsortValues(const Executor &executor, const Mapping &mapping,
                  ValueBlock block, const void *sorted, void *given) {
  copyBlocks<false>(executor, mapping, block.bytes(), sorted, given);
}

Ref<Buffer> normalizeBooleans(const Executor &executor, const uint8_t *values,
                              int64_t count) {
  int64_t bits = executor.reduce(count, 0, std::bit_or(), [=](Range range) {
    return vectorized([=] {
      uint8_t all = 0;
      for (int64_t i = range.begin; i < range.end; ++i)
        all |= values[i];
      return all;
    });
  });
  if (bits <= 1)
    return {};
  Ref<Buffer> copy = executor.allocate(count, 1);
  executor.forRanges(count, [=, to = copy->data<uint8_t>()](Range range) {
    std::transform(values + range.begin, values + range.end, to + range.begin,
                   [](uint8_t value) { return value != 0; });
  });
  return copy;
}

} // namespace skerry::runtime
