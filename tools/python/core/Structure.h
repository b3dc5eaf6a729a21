// Nested tuples, lists and dicts, apart from the tensors in them.
#pragma once

#include "skerry/tools/python/core/Errors.h"

#include <vector>

namespace skerry::python {

using Leaves = std::vector<nb::object>;

/// Makes any value a part of the structure.
struct Static {
  nb::object value;
};

/// None, strings, callables and integers beyond 64 bits belong to the
/// structure. All else is a leaf.
class Structure {
public:
  Structure() = default;
  /// Appends the leaves of `tree` to `leaves`.
  Structure(nb::handle tree, Leaves &leaves, bool fixIntegers);

  nb::object unflatten(const Leaves &leaves) const;
  bool operator==(const Structure &other) const;
  /// The number of leaves.
  size_t size() const { return leafCount; }
  /// The values that are no leaves or containers.
  Leaves getFixed() const;
  int traverse(visitproc visit, void *arg) const;

private:
  enum class Kind { Leaf, Fixed, Tuple, NamedTuple, List, Dict };
  struct Node {
    Kind kind;
    /// The number of children. A dict has a fixed key before each value.
    size_t count = 0;
    /// What is fixed, or a named tuple's class.
    nb::object object = {};
  };

  void add(nb::handle tree, Leaves &leaves, bool fixIntegers);
  static nb::object build(const Node *&next, const nb::object *&leaf);

  /// In preorder.
  std::vector<Node> nodes;
  size_t leafCount = 0;
};

} // namespace skerry::python
