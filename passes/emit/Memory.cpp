// Loads and stores: contiguous, reversed or gathered, in every element type.

#include "skerry/ir/Real.h"
#include "skerry/passes/emit/Emitter.h"
#include "skerry/passes/emit/Task.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace skerry;
using namespace skerry::emit;

namespace {
/// How an element type lies in memory: as one or two integers or floats.
class Storage {
public:
  Storage(IndexBuilder &b, Type element)
      : b(b), element(element), parts(isa<ComplexType>(element) ? 2 : 1),
        bytes(getElementBytes(element) / parts),
        type(isInexact(element) && !isHalf(element)
                 ? getRealType(element)
                 : b.getIntegerType(8 * bytes)) {}

  Value decode(Value raw) const {
    if (element.isInteger(1))
      return arith::CmpIOp::create(
          b, arith::CmpIPredicate::ne, raw,
          arith::ConstantOp::create(b, b.getZeroAttr(raw.getType())));
    if (!isHalf(element))
      return raw;
    return Real(b, arith::BitcastOp::create(b, like(raw, element), raw))
        .to(b.getF32Type());
  }

  Value encode(Value part) const {
    if (element.isInteger(1))
      return arith::ExtUIOp::create(b, like(part, type), part);
    if (!isHalf(element))
      return part;
    return b.createOrFold<arith::BitcastOp>(
        like(part, type),
        b.createOrFold<arith::TruncFOp>(like(part, element), part));
  }

  /// What a lane holds that is off. No math function is slow on one half.
  Value getFiller(int64_t lanes) const {
    TypedAttr filler = b.getZeroAttr(type);
    if (auto real = dyn_cast<FloatType>(getRealType(element))) {
      APFloat half = Scalar(0.5).round(real);
      filler = isHalf(real)
                   ? TypedAttr(b.getIntegerAttr(type, half.bitcastToAPInt()))
                   : b.getFloatAttr(type, half);
    }
    if (lanes)
      filler = DenseElementsAttr::get(VectorType::get(lanes, type), filler);
    return arith::ConstantOp::create(b, filler);
  }

  /// The address of a part of the elements at `position`.
  Value getPart(Value array, Value position, int64_t part) const {
    return getAddress(b, getAddress(b, array, type, b.index(part)),
                      parts == 1 ? type : LLVM::LLVMArrayType::get(type, parts),
                      position);
  }

  IndexBuilder &b;
  Type element;
  int64_t parts, bytes;
  Type type;

private:
  static Type like(Value value, Type scalar) {
    auto vector = dyn_cast<VectorType>(value.getType());
    return vector ? vector.clone(scalar) : scalar;
  }
};

/// Lanes that lie next to each other in memory, in either direction.
class Run {
public:
  static std::optional<Run> match(const Storage &storage, Lanes position,
                                  int64_t width) {
    if (!position.stride ||
        (!isConstant(position.stride, 1) && !isConstant(position.stride, -1)))
      return std::nullopt;
    return Run(storage, position, width);
  }

  Value getStart(Value array) const {
    return storage.getPart(
        array, storage.b.index(first) - (reversed ? width - 1 : 0), 0);
  }
  int64_t getLength() const { return width * storage.parts; }

  /// One vector in the order of memory, from a vector for each part.
  Value interleave(ValueRange parts) const {
    SmallVector<int64_t> order(getLength());
    for (int64_t part = 0; part < storage.parts; ++part)
      for (int64_t lane = 0; lane < width; ++lane)
        order[getPlace(lane, part)] = part * width + lane;
    return storage.b.createOrFold<vector::ShuffleOp>(parts.front(),
                                                     parts.back(), order);
  }

  Value extract(Value all, int64_t part) const {
    SmallVector<int64_t> order;
    for (int64_t lane = 0; lane < width; ++lane)
      order.push_back(getPlace(lane, part));
    return storage.b.createOrFold<vector::ShuffleOp>(all, all, order);
  }

private:
  Run(const Storage &storage, Lanes position, int64_t width)
      : storage(storage), first(position.value), width(width),
        reversed(isConstant(position.stride, -1)) {}

  int64_t getPlace(int64_t lane, int64_t part) const {
    return (reversed ? width - 1 - lane : lane) * storage.parts + part;
  }

  const Storage &storage;
  Value first;
  int64_t width;
  bool reversed;
};
} // namespace

int64_t emit::getElementBytes(Type element) {
  return llvm::divideCeil(getRealType(element).getIntOrFloatBitWidth(), 8) *
         (isa<ComplexType>(element) ? 2 : 1);
}

static Value getAllOn(IndexBuilder &b, int64_t width) {
  return arith::ConstantOp::create(
      b, DenseElementsAttr::get(VectorType::get(width, b.getI1Type()), true));
}

Index Emitter::getBytes(Value buffer) {
  Index bytes = b.index(getElementBytes(getElementTypeOrSelf(buffer)));
  for (Value extent : skc::getExtents(buffer))
    bytes = bytes * getUniform(extent);
  return bytes;
}

Values Emitter::read(Value array, Type element, Lanes position) {
  if (position.isRun)
    return choose(
        position.isRun,
        [&] { return read(array, element, count(position.runStart)); },
        [&] { return read(array, element, {position.value}); });

  Storage storage(b, element);
  std::optional<Run> run = Run::match(storage, position, width);
  Value all;
  if (run) {
    auto type = VectorType::get(run->getLength(), storage.type);
    if (mask)
      all = LLVM::MaskedLoadOp::create(
          b, type, run->getStart(array), run->interleave(mask),
          storage.getFiller(run->getLength()), storage.bytes);
    else
      all = LLVM::LoadOp::create(b, type, run->getStart(array), storage.bytes);
  }

  Values parts;
  for (int64_t part = 0; part < storage.parts; ++part) {
    Value raw;
    if (run)
      raw = run->extract(all, part);
    else if (position.isUniform())
      raw = LLVM::LoadOp::create(b, storage.type,
                                 storage.getPart(array, position.value, part));
    else
      raw = LLVM::masked_gather::create(
          b, widen(storage.type), storage.getPart(array, widen(position), part),
          mask ? mask : getAllOn(b, width), storage.getFiller(width),
          storage.bytes);
    parts.push_back(storage.decode(raw));
  }
  return parts;
}

void Emitter::storeInPieces(Value all, Value start, int64_t partBytes) {
  Index left = b.index(tail.count);
  int64_t parts = cast<VectorType>(all.getType()).getNumElements() / width;
  auto storeSome = [&] {
    // A piece for each bit of the count, the longest first.
    for (int64_t lanes = width / 2; lanes > 0; lanes /= 2) {
      Value low = getHalf(all, 0), high = getHalf(all, 1);
      Index isTaken = (left & lanes) > 0;
      Value address = getAddress(b, start, b.getI8Type(),
                                 (left & (-2 * lanes)) * (parts * partBytes));
      emitIf(isTaken,
             [&] { LLVM::StoreOp::create(b, low, address, partBytes); });
      all = isTaken.select(high, low);
    }
  };
  emitIf(
      left >= width, [&] { LLVM::StoreOp::create(b, all, start, partBytes); },
      storeSome);
}

void Emitter::write(Value array, Type element, Lanes position, ValueRange parts,
                    Value stream) {
  Storage storage(b, element);
  Values raw = llvm::map_to_vector(
      parts, [&](Value part) { return storage.encode(widen(Lanes{part})); });
  if (std::optional<Run> run = Run::match(storage, position, width)) {
    Value all = run->interleave(raw), start = run->getStart(array);
    auto storeAll = [&] {
      LLVM::StoreOp::create(b, all, start, storage.bytes);
    };
    auto storeMasked = [&] {
      LLVM::MaskedStoreOp::create(b, all, start, run->interleave(mask),
                                  storage.bytes);
    };
    auto storePlainly = [&] {
      if (!mask)
        storeAll();
      else if (tail.spills)
        emitIf(tail.spills, storeAll, storeMasked);
      else if (tail.inPieces && isConstant(position.stride, 1))
        storeInPieces(all, start, storage.bytes);
      else
        storeMasked();
    };
    if (!stream)
      return storePlainly();
    int64_t lineBytes = task->getKernel().getLineBytes();
    Index address = b.index(LLVM::PtrToIntOp::create(b, b.getI64Type(), start));
    Index whole = (address & (lineBytes - 1)).equals(0) & stream;
    auto storePastCaches = [&] {
      LLVM::StoreOp::create(b, all, start, lineBytes, /*isVolatile=*/false,
                            /*isNonTemporal=*/true);
    };
    return emitIf(mask ? whole & (b.index(tail.count) >= width) : whole,
                  storePastCaches, storePlainly);
  }
  for (auto [part, value] : llvm::enumerate(raw)) {
    Value address = storage.getPart(array, widen(position), part);
    if (width)
      LLVM::masked_scatter::create(
          b, value, address, mask ? mask : getAllOn(b, width), storage.bytes);
    else
      LLVM::StoreOp::create(b, value, address);
  }
}

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

Lanes Emitter::locate(Value buffer, ArrayRef<Lanes> indices) {
  if (indices.empty())
    return {b.index(0)};
  Lanes position = indices.front();
  for (size_t axis = 1; axis < indices.size(); ++axis)
    position =
        add(multiply(position, getUniform(skc::getExtents(buffer)[axis])),
            indices[axis]);
  return position;
}

bool Emitter::shouldPick(skc::LoadOp load, Lanes position) {
  if (position.isUniform() ||
      (position.stride && isConstant(position.stride, 1)))
    return false;
  auto loop = load->getParentOfType<skc::LoopOp>();
  // A band's entries are a row's length apart.
  if (rowForm == SKERRY_BANDS && loop.isRagged() && load.getGuards().empty() &&
      llvm::equal(load.getIndices(), ArrayRef<Value>(loop.getIndex())))
    return true;
  // Since it was scheduled, a result may have been put over an index array.
  return load.getPicks() && rowForm != SKERRY_BANDS &&
         get(loop.getIndex()).stride &&
         llvm::none_of(getSlice(load.getIndices(), loop), [&](Value value) {
           return task->getKernel().overwrites(value);
         });
}

Values Emitter::pick(skc::LoadOp load) {
  auto loop = load->getParentOfType<skc::LoopOp>();
  Value array = getUniform(load.getBuffer());
  Storage storage(b, getElementTypeOrSelf(load.getBuffer()));
  Index first = getUniform(loop.getIndex());
  Index stride = b.index(get(loop.getIndex()).stride);
  Value last;
  if (mask && !(loop == shortLoop && load.getPicksAttr().getOverrun()))
    last = first + tail.count - 1;
  int64_t lanes = width;
  Values raw(storage.parts, storage.getFiller(lanes));
  llvm::SaveAndRestore<int64_t> restoreWidth(width, 0);
  auto unmasked = dropMask();
  for (int64_t lane = 0; lane < lanes; ++lane) {
    Index index = stride * lane + first;
    if (last && lane)
      index = index.min(last);
    Lanes position =
        locate(load.getBuffer(),
               evaluate(load.getIndices(), {{loop.getIndex(), {index}}}, loop));
    for (auto [part, all] : llvm::enumerate(raw)) {
      Value address = storage.getPart(array, position.value, part);
      all = vector::InsertOp::create(
          b, LLVM::LoadOp::create(b, storage.type, address), all, lane);
    }
  }
  return llvm::map_to_vector(raw, [&](Value x) { return storage.decode(x); });
}

void Emitter::emitLoad(skc::LoadOp load) {
  auto loop = load->getParentOfType<skc::LoopOp>();
  if (auto copy = copied.find(load); copy != copied.end()) {
    auto unmasked = dropMask();
    Lanes position = add(get(loop.getIndex()), {copy->second.second});
    for (auto [part, array] : llvm::zip(load.getParts(), copy->second.first))
      bind(part, {read(array, part.getType(), position).front()});
    return;
  }
  Value array = getUniform(load.getBuffer());
  Type element = getElementTypeOrSelf(load.getBuffer());
  Lanes position = locate(load.getBuffer(), getAll(load.getIndices()));
  if (load.getColumn() && width && rowForm != SKERRY_IRREGULAR)
    return bind(load.getResult(0),
                count(read(array, element, {position.value}).front()));
  if (shouldPick(load, position))
    return bind(load.getParts(), pick(load));

  // A guard that is the same in all lanes is a branch, and any other a mask.
  llvm::SaveAndRestore restoreMask(mask);
  Value condition;
  bool masks = false;
  for (Lanes guard : getAll(load.getGuards())) {
    Value &all = guard.isUniform() ? condition : mask;
    all = all ? b.index(all) & guard.value : guard.value;
    masks = masks || !guard.isUniform();
  }
  // One place is read once, if any lane wants it.
  if (masks && position.isUniform()) {
    Value any = vector::ReductionOp::create(b, vector::CombiningKind::OR, mask);
    condition = condition ? b.index(condition) & any : any;
  }
  if (!condition)
    return bind(load.getParts(), read(array, element, position));

  auto fill = [&] {
    Storage storage(b, element);
    Value filler = storage.getFiller(position.isUniform() ? 0 : width);
    return Values(storage.parts, storage.decode(filler));
  };
  bind(load.getParts(),
       choose(condition, [&] { return read(array, element, position); }, fill));
}

Value Emitter::getSpillCondition(skc::StoreOp store) {
  // Since it was scheduled, a result may have been put over what later rows
  // read.
  if (!store.getSpills() || task->getKernel().overwritesAny())
    return {};
  auto entries = store->getParentOfType<skc::LoopOp>();
  return getUniform(entries.getIndex()) + width <=
         readIndex(entries.getOffsets(), getRange(entries.getOuterLoop()).end);
}

void Emitter::emitStore(skc::StoreOp store) {
  llvm::SaveAndRestore restoreSpills(tail.spills, getSpillCondition(store));
  Values parts = llvm::map_to_vector(
      store.getParts(), [&](Value part) { return widen(get(part)); });
  write(getUniform(store.getBuffer()), getElementTypeOrSelf(store.getBuffer()),
        locate(store.getBuffer(), getAll(store.getIndices())), parts,
        getStreamCondition(store));
}

void Emitter::emitScratch(skc::ScratchOp scratch) {
  bind(scratch, {task->reserve(task->getCaller().getBytes(scratch))});
}
