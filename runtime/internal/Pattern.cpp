// What hosts do with patterns.
#include "skerry/runtime/internal/Pattern.h"

#include "skerry/runtime/internal/Algorithms.h"
#include "skerry/runtime/internal/Check.h"
#include "skerry/runtime/internal/Error.h"

using namespace skerry::runtime;

SkerryError *skerryPatternCreate(SkerryContext *context,
                                 const SkerryIndices *indices, int64_t format,
                                 int64_t index, SkerryPattern **result) {
  return guard(result, [&] {
    SkerryContext &owner = resolve(context);
    Executor executor(owner);
    SkerryIndices used =
        withoutSpareRoom(required(indices, "the pointer to indices"));
    auto [entries, mapping] = assemble(executor, used, format, index);
    Ref<GivenOrder> given;
    if (!mapping.isIdentity())
      given =
          make<GivenOrder>(copyEntries(executor, used, used.format, used.index),
                           std::move(mapping));
    return make<SkerryPattern>(owner, std::move(entries), std::move(given));
  });
}

SkerryError *skerryPatternConvert(SkerryContext *context,
                                  SkerryPattern *pattern, int64_t format,
                                  int64_t index, SkerryPattern **result) {
  return guard(result, [&] {
    const Entries &entries = required(pattern, "the pattern").entries;
    if (entries.format == format && entries.index == index)
      return Ref(pattern);
    checkLayout(format, index, entries.rank, entries.shape);
    SkerryContext &owner = resolve(context);
    return make<SkerryPattern>(
        owner, convertEntries(Executor(owner), entries, format, index),
        pattern->given);
  });
}

void skerryPatternRetain(SkerryPattern *pattern) {
  if (pattern)
    pattern->retain();
}

void skerryPatternRelease(SkerryPattern *pattern) {
  if (pattern)
    pattern->release();
}

void skerryPatternIndices(const SkerryPattern *pattern,
                          SkerryIndices *indices) {
  *indices = pattern->entries;
}

int64_t skerryPatternNnz(const SkerryPattern *pattern) {
  return pattern->entries.count;
}

static const Entries &givenEntries(const SkerryPattern &pattern) {
  return pattern.given ? pattern.given->entries : pattern.entries;
}

int64_t skerryPatternGivenCount(const SkerryPattern *pattern) {
  return givenEntries(*pattern).count;
}

int skerryPatternGivenInOrder(const SkerryPattern *pattern) {
  return !pattern->given;
}

int skerryPatternMatches(SkerryContext *context, const SkerryPattern *pattern,
                         const SkerryIndices *indices) {
  // What is malformed matches nothing.
  bool matches = false;
  skerryErrorRelease(guard([&] {
    const Entries &given = givenEntries(required(pattern, "the pattern"));
    SkerryIndices used =
        withoutSpareRoom(required(indices, "the pointer to indices"));
    Executor executor(resolve(context));
    // Arrays of one layout are compared as bytes; others must be decoded.
    if (used.format != given.format || used.index != given.index)
      checkOffsets(executor, used);
    matches = haveSameEntries(executor, given, used);
  }));
  return matches;
}

void skerryPatternClearCache(SkerryPattern *pattern) {
  if (pattern)
    pattern->clearCache();
}
