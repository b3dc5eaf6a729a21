// The life of a frame: arguments, memory, parallel loops and results.
#include "skerry/runtime/internal/Frame.h"

#include "skerry/runtime/internal/Values.h"

#include <bit>
#include <charconv>
#include <memory>

using namespace skerry::runtime;

void HeldReferences::add(const void *pointer, Ref<Object> object) {
  if (usedSlots < slotCount) {
    slots[usedSlots++] = {pointer, std::move(object)};
    return;
  }
  Counted &counted = others[pointer];
  counted.object = std::move(object);
  ++counted.count;
}

Object *HeldReferences::find(const void *pointer) const {
  for (const Slot &slot : std::span(slots).first(usedSlots))
    if (slot.pointer == pointer)
      return slot.object.get();
  auto found = others.find(pointer);
  return found == others.end() ? nullptr : found->second.object.get();
}

void HeldReferences::drop(const void *pointer) {
  for (Slot &slot : std::span(slots).first(usedSlots))
    if (slot.pointer == pointer) {
      std::swap(slot, slots[--usedSlots]);
      slots[usedSlots].object = {};
      return;
    }
  auto found = others.find(pointer);
  if (found != others.end() && --found->second.count == 0)
    others.erase(found);
}

SkerryFrame *skerryFrameBegin(SkerryContext *context) {
  auto *frame = new (std::nothrow) SkerryFrame;
  if (frame)
    frame->run("", [&] {
      frame->context = Ref(&resolve(context));
      frame->threads = frame->context->threads;
      frame->watch.check();
      return frame;
    });
  return frame;
}

SkerryError *skerryFrameEnd(SkerryFrame *frame, SkerryTensor **results) {
  if (!frame)
    return outOfMemoryError();
  std::unique_ptr<SkerryFrame> owned(frame);
  frame->run("", [&] {
    if (!frame->results.empty())
      required(results, "the array for the results");
    for (Ref<SkerryTensor> &result : frame->results)
      *results++ = result.take();
    return frame;
  });
  if (frame->hasFailed())
    frame->donations.restore();
  return frame->error;
}

void skerryFrameFail(SkerryFrame *frame, const char *where, const char *message,
                     const int64_t *values) {
  frame->run(where, [&]() -> void * {
    std::string text;
    std::string_view rest = message;
    for (size_t at;
         (at = std::min(rest.find("{}"), rest.find("{:g}"))) != rest.npos;) {
      append(text, rest.substr(0, at));
      char digits[32];
      if (rest[at + 1] == '}')
        append(text, *values++);
      else
        text.append(digits, std::to_chars(digits, std::end(digits),
                                          std::bit_cast<double>(*values++),
                                          std::chars_format::general, 3)
                                .ptr);
      rest.remove_prefix(rest.find('}', at) + 1);
    }
    refuse(text, rest);
  });
}

const void *skerryFramePoll(SkerryFrame *frame) {
  return frame->run("", [&] {
    frame->watch.check();
    return frame;
  });
}

SkerryPattern *skerryFrameRetain(SkerryFrame *frame, const char *where,
                                 SkerryPattern *pattern) {
  return frame->run(where, [&] { return frame->hold(Ref(pattern)); });
}

void skerryFrameRelease(SkerryFrame *frame, const void *held) {
  frame->held.drop(held);
}

static bool accepts(const SkerryType &wanted, const SkerryType &given) {
  return wanted.element == given.element && wanted.format == given.format &&
         wanted.index == given.index && wanted.denseDims == given.denseDims &&
         std::ranges::equal(shapeOf(wanted), shapeOf(given),
                            [](int64_t extent, int64_t actual) {
                              return extent == SKERRY_DYNAMIC ||
                                     extent == actual;
                            });
}

const void *skerryFrameArgument(SkerryFrame *frame,
                                SkerryTensor *const *arguments,
                                int64_t position, const SkerryType *type,
                                int64_t *shape) {
  return frame->run("", [&] {
    const SkerryTensor *tensor = arguments ? arguments[position] : nullptr;
    if (!tensor || !accepts(*type, tensor->type))
      refuse("argument ", position, ": expected ", TypeText(*type).get(),
             ", but got ", tensor ? TypeText(tensor->type).get() : "null");
    std::ranges::copy(shapeOf(tensor->type), shape);
    if (type->element == SKERRY_I1)
      if (Ref<Buffer> copy = normalizeBooleans(
              Executor(*frame->context),
              static_cast<const uint8_t *>(tensor->data), tensor->count))
        return frame->hold(std::move(copy));
    return tensor->data;
  });
}

SkerryPattern *skerryArgumentPattern(SkerryTensor *const *arguments,
                                     int64_t position) {
  return arguments[position]->pattern.get();
}

const void *skerryFrameResult(SkerryFrame *frame, const SkerryType *type,
                              const int64_t *shape, SkerryPattern *pattern,
                              void *values) {
  return frame->run("", [&] {
    int64_t denseRank = pattern ? type->denseDims : type->rank;
    auto tensor = make<SkerryTensor>(Ref(pattern), type->element, denseRank,
                                     shape + (type->rank - denseRank));
    // A mistake of the compiler's must not reach the host as a broken tensor.
    SkerryType promised = *type;
    std::copy_n(shape, type->rank, promised.shape);
    if (!accepts(promised, tensor->type))
      fail(SKERRY_INTERNAL_ERROR, "a result of type ", TypeText(promised).get(),
           " has the pattern of ", TypeText(tensor->type).get());
    auto *buffer = dynamic_cast<Buffer *>(frame->held.find(values));
    if (const SkerryTensor *donor = frame->donations.find(values)) {
      tensor->data = values;
      tensor->buffer = donor->buffer;
    } else if (buffer &&
               buffer->bytes() >=
                   tensor->count * skerryElementBytes(type->element)) {
      tensor->own(Ref(buffer));
    } else {
      fail(SKERRY_INTERNAL_ERROR, "the frame does not hold the ", tensor->count,
           " values of a result of type ", TypeText(promised).get());
    }
    if (frame->results.empty())
      frame->results.reserve(8);
    frame->results.push_back(std::move(tensor));
    return frame;
  });
}

void *skerryFrameAllocate(SkerryFrame *frame, const char *where,
                          int64_t elementBytes, int64_t rank,
                          const int64_t *extents) {
  return frame->run(where, [&] {
    // Temporaries are not tensors, so their rank has no limit.
    Extents shape(extents, rank);
    checkExtents(shape);
    return frame->hold(make<Buffer>(
        *frame->context, countElements(shape, elementBytes), elementBytes));
  });
}

const void *skerryFrameParallelFor(SkerryFrame *frame, const char *where,
                                   int64_t chunks, int64_t scratchBytes,
                                   SkerryChunkBody body, void *captures) {
  return frame->run(where, [&] {
    if (scratchBytes < 0)
      fail(SKERRY_OUT_OF_MEMORY, "out of memory: scratch needs more than ",
           INT64_MAX, " bytes");
    Executor(*frame->context).run(chunks, scratchBytes, body, captures);
    return frame->hasFailed() ? nullptr : frame;
  });
}

int64_t skerryFrameThreads(SkerryFrame *frame) { return frame->threads; }
