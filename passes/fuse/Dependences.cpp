// Finds what each op must wait for, and sorts a block to keep little alive.

#include "skerry/passes/fuse/Dependences.h"

#include "skerry/passes/cost/Fusion.h"

using namespace mlir;
using namespace skerry;

/// Whether `op` may take long, as it runs kernels.
static bool isWork(Operation *op) { return op->getNumRegions() > 0; }

static bool allocates(Operation *op) {
  return isWork(op) || llvm::any_of(op->getResults(), skc::isOwned);
}

bool skerry::isCheck(Operation *op) {
  WalkResult result = op->walk<WalkOrder::PreOrder>([](Operation *nested) {
    if (isa<skc::RequireOp, skc::RequireEqualOp>(nested))
      return WalkResult::interrupt();
    return isa<skc::KernelOp>(nested) ? WalkResult::skip()
                                      : WalkResult::advance();
  });
  return result.wasInterrupted();
}

Operation *skerry::hoistShapeOps(Block &block) {
  Operation *first = nullptr;
  DenseSet<Operation *> late;
  bool afterLateCheck = false;
  for (Operation &op : llvm::make_early_inc_range(block)) {
    // A check or a pure op is safe even where another check would fail.
    bool stays = allocates(&op) || op.hasTrait<OpTrait::IsTerminator>() ||
                 isa<skc::PackOp>(op) ||
                 (afterLateCheck && !isCheck(&op) && !isPure(&op)) ||
                 llvm::any_of(op.getOperands(), [&](Value operand) {
                   return late.contains(operand.getDefiningOp());
                 });
    if (stays) {
      late.insert(&op);
      first = first ? first : &op;
      afterLateCheck = afterLateCheck || isCheck(&op);
    } else if (first) {
      op.moveBefore(first);
    }
  }
  return first;
}

Dependences::Dependences(Block &block) : block(block) {
  for (Operation *op = hoistShapeOps(block); op; op = op->getNextNode()) {
    lastCheck[op] = checks.size() - 1;
    if (isCheck(op))
      checks.push_back(op);
  }
}

Operation *Dependences::getCheck(Operation *op) const {
  return checks[lastCheck.lookup(op)];
}

void Dependences::merge(Operation *into, Operation *from) {
  lastCheck[into] = std::max(lastCheck.lookup(into), lastCheck.lookup(from));
  lastCheck.erase(from);
}

namespace {
struct Node;

/// A buffer that the block gives up after the last of its readers.
struct Holding {
  Node *writer = nullptr;
  SmallVector<Node *, 2> readers;
  size_t readersLeft = 0;
  double bytes = 0;
};

struct Node {
  Operation *op;
  SmallVector<Node *> needs = {}, dependents = {};
  SmallVector<Holding *, 2> inputs = {}, outputs = {};
  /// The most ops that allocate on any path to it.
  size_t depth = 0;
  /// How many of its needs still wait for work.
  size_t blocked = 0;
  /// How many of the first of them are known to be placed.
  size_t met = 0;
  bool placed = false;
};

class Sorter {
public:
  Sorter(ArrayRef<Operation *> ops, const Dependences &dependences);
  void run();

private:
  void link(Node &node, Operation *check);
  void waitForReaders(Node &node);
  void sortNeeds();
  void unblock(Node &node);
  void offer(Node &node);
  void place(Node &node);

  /// The terminator is the last.
  std::vector<Node> nodes;
  DenseMap<Operation *, Node *> nodeOf;
  DenseMap<Value, std::unique_ptr<Holding>> holdings;
  /// What is to be placed, from the top, each after its needs.
  SmallVector<Node *> wanted;
};
} // namespace

Sorter::Sorter(ArrayRef<Operation *> ops, const Dependences &dependences) {
  nodes.reserve(ops.size());
  for (Operation *op : ops) {
    nodeOf[op] = &nodes.emplace_back(Node{op});
    for (Value result : op->getResults())
      if (skc::isExclusive(result))
        holdings[result] = std::make_unique<Holding>();
  }
  for (Value argument : ops.back()->getBlock()->getArguments())
    if (skc::isExclusive(argument))
      holdings[argument] = std::make_unique<Holding>();

  for (Node &node : nodes)
    if (isa<skc::KernelOp>(node.op))
      for (Value buffer : getWrites(node.op))
        if (auto found = holdings.find(buffer); found != holdings.end()) {
          found->second->writer = &node;
          node.outputs.push_back(found->second.get());
        }
  for (Node &node : nodes)
    link(node, dependences.getCheck(node.op));
  for (Node &node : nodes)
    waitForReaders(node);
  // What no result needs may still fail the call.
  for (Node &node : llvm::drop_end(nodes))
    if (node.dependents.empty()) {
      node.dependents.push_back(&nodes.back());
      nodes.back().needs.push_back(&node);
    }
}

void Sorter::link(Node &node, Operation *check) {
  llvm::SmallSetVector<Node *, 8> needs;
  needs.insert(nodeOf.lookup(check));
  node.op->walk([&](Operation *nested) {
    for (Value operand : nested->getOperands()) {
      needs.insert(nodeOf.lookup(operand.getDefiningOp()));
      auto found = holdings.find(skc::getViewed(operand));
      if (found == holdings.end() || found->second->writer == &node)
        continue;
      Holding &input = *found->second;
      needs.insert(input.writer);
      input.bytes = std::max(input.bytes, guessBytes(operand));
      if (isa<skc::ViewOp>(node.op) ||
          (!input.readers.empty() && input.readers.back() == &node))
        continue;
      input.readers.push_back(&node);
      ++input.readersLeft;
      node.inputs.push_back(&input);
    }
  });
  needs.remove(nullptr);
  node.needs.assign(needs.begin(), needs.end());
  for (Node *need : needs)
    need->dependents.push_back(&node);
}

static bool needs(Node &node, Node &other) {
  llvm::SetVector<Node *> all(node.needs.begin(), node.needs.end());
  for (size_t i = 0; i < all.size(); ++i)
    all.insert_range(SmallVector<Node *>(all[i]->needs));
  return all.contains(&other);
}

/// A scatter can update a table in place once nothing else reads that.
void Sorter::waitForReaders(Node &node) {
  auto kernel = dyn_cast<skc::KernelOp>(node.op);
  if (!kernel)
    return;
  for (skc::ScatterOp scatter : kernel.getOps<skc::ScatterOp>()) {
    skc::LoadOp base = skc::getCopiedBase(scatter);
    if (!base || !skc::isTable(base.getBuffer()))
      continue;
    auto table = holdings.find(skc::getViewed(base.getBuffer()));
    if (table == holdings.end())
      continue;
    for (Node *reader : table->second->readers)
      if (reader != &node && !needs(node, *reader) && !needs(*reader, node)) {
        node.needs.push_back(reader);
        reader->dependents.push_back(&node);
      }
  }
}

/// While a long chain is computed, whatever was computed before it stays alive.
/// So the deepest need goes first, and a buffer is allocated last.
void Sorter::sortNeeds() {
  SmallVector<Node *> ready;
  for (Node &node : nodes)
    if ((node.blocked = node.needs.size()) == 0)
      ready.push_back(&node);
  auto getRank = [](Node *node) {
    return std::pair(!isa<skc::AllocOp>(node->op), node->depth);
  };
  while (!ready.empty()) {
    Node &node = *ready.pop_back_val();
    node.depth += allocates(node.op) && !isa<skc::AllocOp>(node.op);
    llvm::sort(node.needs, [&](Node *a, Node *b) {
      return std::pair(getRank(b), a) < std::pair(getRank(a), b);
    });
    for (Node *dependent : node.dependents) {
      dependent->depth = std::max(dependent->depth, node.depth);
      if (--dependent->blocked == 0)
        ready.push_back(dependent);
    }
  }
  assert(nodes.back().blocked == 0 && "the dependences have a cycle");
}

/// Tells the dependents of `first`, and theirs, that no work is left before it.
void Sorter::unblock(Node &first) {
  for (SmallVector<Node *> clear = {&first}; !clear.empty();)
    for (Node *dependent : llvm::reverse(clear.pop_back_val()->dependents)) {
      if (--dependent->blocked > 0)
        continue;
      if (isWork(dependent->op))
        offer(*dependent);
      else
        clear.push_back(dependent);
    }
}

/// Lets a kernel go next, if it can and that takes no more memory.
void Sorter::offer(Node &node) {
  if (node.placed || node.blocked > 0 || !isa<skc::KernelOp>(node.op))
    return;
  double growth = 0;
  for (Holding *output : node.outputs)
    growth += output->bytes;
  for (Holding *input : node.inputs)
    growth -= input->readersLeft == 1 ? input->bytes : 0;
  if (growth <= 0)
    wanted.push_back(&node);
}

void Sorter::place(Node &node) {
  node.placed = true;
  Block *block = node.op->getBlock();
  node.op->moveBefore(block, block->end());
  // A result stays alive.
  if (!isa<skc::PackOp>(node.op))
    for (Holding *input : node.inputs)
      if (--input->readersLeft == 1)
        for (Node *reader : input->readers)
          offer(*reader);
  if (isWork(node.op))
    unblock(node);
}

void Sorter::run() {
  sortNeeds();
  for (Node &node : nodes)
    node.blocked = node.needs.size();
  wanted = {&nodes.back()};
  for (Node &node : llvm::reverse(nodes))
    if (node.needs.empty() && !isWork(node.op))
      unblock(node);

  while (!wanted.empty()) {
    Node &node = *wanted.back();
    while (node.met < node.needs.size() && node.needs[node.met]->placed)
      ++node.met;
    if (node.met < node.needs.size())
      wanted.push_back(node.needs[node.met]);
    else if (!wanted.pop_back_val()->placed)
      place(node);
  }
  assert(llvm::all_of(nodes, std::mem_fn(&Node::placed)) && "an op was lost");
  for (Node &node : nodes)
    if (isa<skc::PackOp>(node.op))
      node.op->moveBefore(nodes.back().op);
}

void Dependences::sort() {
  SmallVector<Operation *> ops;
  for (Operation &op : block)
    if (lastCheck.contains(&op))
      ops.push_back(&op);
  Sorter(ops, *this).run();
}
