#pragma once

#include "skerry/tools/python/core/Structure.h"

namespace skerry::python {

/// What a traced function read besides its arguments, as a tree of links from
/// object to object, which each call follows again.
class Closure {
public:
  /// How a link gets its value from its parent's and its key.
  enum class Access { Root, Attribute, Item, Call, Self };
  /// What that value must have in common with the expected one. An alias
  /// expects the position of another link, whose value it shares.
  enum class Check { Nothing, Identity, Sameness, Type, Digest, Alias };

  Closure() = default;
  /// From a sequence of the Python class Link, each after its parent, and the
  /// positions of those whose values are the program's hidden inputs.
  Closure(nb::handle links, std::vector<size_t> inputs);

  /// Appends the hidden inputs, or else returns false: something has changed.
  bool read(Leaves &leaves) const;
  int traverse(visitproc visit, void *arg) const;

private:
  struct Link {
    size_t parent;
    Access access;
    nb::object key;
    Check check;
    nb::object expected;

    /// Null if it leads nowhere.
    nb::object follow(const Leaves &values) const;
    bool holds(nb::handle value, const Leaves &values) const;
  };

  std::vector<Link> links;
  std::vector<size_t> inputs;
};

} // namespace skerry::python
