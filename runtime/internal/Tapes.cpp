// What a loop gives for each of its trips.
#include "skerry/runtime/internal/Frame.h"

#include <cstring>

using namespace skerry::runtime;

struct SkerryTape final : Object {
  struct Slot {
    int64_t word;
    /// A reference of the tape's own, or null.
    Object *object;
  };

  ~SkerryTape() override {
    for (Slot slot : slots)
      if (slot.object)
        slot.object->release();
  }

  Slot &at(SkerryContext &context, int64_t position) {
    if (position >= std::ssize(slots)) {
      int64_t count =
          std::max({position + 1, 2 * std::ssize(slots), int64_t(8)});
      auto longer = make<Buffer>(context, count, sizeof(Slot));
      std::span<Slot> room(longer->data<Slot>(), count);
      std::fill(std::ranges::copy(slots, room.begin()).out, room.end(), Slot{});
      slots = room;
      memory = std::move(longer);
    }
    return slots[position];
  }

  Ref<Buffer> memory;
  std::span<Slot> slots;
};

SkerryTape *skerryFrameTape(SkerryFrame *frame, const char *where) {
  return frame->run(where, [&] { return frame->hold(make<SkerryTape>()); });
}

SkerryTape *skerryFrameTapeNumber(SkerryFrame *frame, const char *where,
                                  SkerryTape *tape, int64_t position,
                                  int64_t number) {
  return frame->run(where, [&] {
    tape->at(*frame->context, position).word = number;
    return tape;
  });
}

SkerryTape *skerryFrameTapeHeld(SkerryFrame *frame, const char *where,
                                SkerryTape *tape, int64_t position,
                                const void *held) {
  return frame->run(where, [&] {
    SkerryTape::Slot &slot = tape->at(*frame->context, position);
    slot = {reinterpret_cast<intptr_t>(held),
            Ref(frame->held.find(held)).take()};
    frame->held.drop(held);
    return tape;
  });
}

int64_t skerryTapeRead(const SkerryTape *tape, int64_t position) {
  return tape->slots[position].word;
}

void *skerryFrameStack(SkerryFrame *frame, const char *where, void *stack,
                       int64_t count, int64_t position, const void *row,
                       int64_t rowBytes) {
  return frame->run(where, [&] {
    if (rowBytes > 0 && frame->held.find(stack)->bytes() == 0) {
      frame->held.drop(stack);
      stack = frame->hold(make<Buffer>(*frame->context, count, rowBytes));
    }
    std::memcpy(static_cast<char *>(stack) + position * rowBytes, row,
                rowBytes);
    frame->held.drop(row);
    return stack;
  });
}
