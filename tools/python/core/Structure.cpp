#include "skerry/tools/python/core/Structure.h"

#include "skerry/tools/python/core/Sameness.h"

#include <algorithm>

using namespace skerry::python;

static bool isHuge(PyObject *integer) {
  int overflow = 0;
  PyLong_AsLongLongAndOverflow(integer, &overflow);
  return overflow != 0;
}

Structure::Structure(nb::handle tree, Leaves &leaves, bool fixIntegers) {
  nodes.reserve(16);
  leaves.reserve(8);
  add(tree, leaves, fixIntegers);
}

void Structure::add(nb::handle tree, Leaves &leaves, bool fixIntegers) {
  RecursionGuard guard;
  PyObject *object = tree.ptr();
  size_t parent = nodes.size();
  auto addItems = [&](auto items) {
    for (nb::handle item : items) {
      add(item, leaves, fixIntegers);
      ++nodes[parent].count;
    }
  };

  if (PyTuple_Check(object)) {
    if (!PyTuple_CheckExact(object) && nb::hasattr(tree, "_fields"))
      nodes.push_back({Kind::NamedTuple, 0, nb::borrow(tree.type())});
    else
      nodes.push_back({Kind::Tuple});
    addItems(nb::borrow<nb::tuple>(tree));
  } else if (PyList_Check(object)) {
    nodes.push_back({Kind::List});
    addItems(nb::borrow<nb::list>(tree));
  } else if (PyDict_CheckExact(object) ||
             // SciPy's dok_array is a dict too.
             (PyDict_Check(object) && !nb::hasattr(tree, "nnz"))) {
    nodes.push_back({Kind::Dict});
    for (auto [key, value] : nb::borrow<nb::dict>(tree)) {
      nodes.push_back({Kind::Fixed, 0, nb::borrow(key)});
      add(value, leaves, fixIntegers);
      ++nodes[parent].count;
    }
  } else if (tree.is_none() || PyUnicode_Check(object) ||
             PyCallable_Check(object) ||
             (PyLong_Check(object) && (fixIntegers || isHuge(object)))) {
    nodes.push_back({Kind::Fixed, 0, nb::borrow(tree)});
  } else if (static nb::handle type = nb::type<Static>();
             tree.type().is(type)) {
    nodes.push_back({Kind::Fixed, 0, nb::inst_ptr<Static>(tree)->value});
  } else {
    nodes.push_back({Kind::Leaf});
    leaves.push_back(nb::borrow(tree));
    ++leafCount;
  }
}

nb::object Structure::unflatten(const Leaves &leaves) const {
  if (leaves.size() != leafCount)
    throw nb::value_error("the structure has another number of leaves");
  const Node *next = nodes.data();
  const nb::object *leaf = leaves.data();
  return build(next, leaf);
}

nb::object Structure::build(const Node *&next, const nb::object *&leaf) {
  const Node &node = *next++;
  if (node.kind == Kind::Leaf)
    return *leaf++;
  if (node.kind == Kind::Fixed)
    return node.object;
  if (node.kind == Kind::Dict) {
    nb::dict dict;
    for (size_t i = 0; i < node.count; ++i) {
      nb::object key = build(next, leaf);
      dict[key] = build(next, leaf);
    }
    return dict;
  }
  nb::object items = stealOrRaise(PyTuple_New(node.count));
  for (size_t i = 0; i < node.count; ++i)
    PyTuple_SET_ITEM(items.ptr(), i, build(next, leaf).release().ptr());
  if (node.kind == Kind::List)
    return nb::list(items);
  return node.kind == Kind::NamedTuple ? node.object(*items) : items;
}

bool Structure::operator==(const Structure &other) const {
  return std::ranges::equal(nodes, other.nodes,
                            [](const Node &a, const Node &b) {
                              return a.kind == b.kind && a.count == b.count &&
                                     isSame(a.object, b.object);
                            });
}

Leaves Structure::getFixed() const {
  Leaves fixed;
  for (const Node &node : nodes)
    if (node.kind == Kind::Fixed)
      fixed.push_back(node.object);
  return fixed;
}

int Structure::traverse(visitproc visit, void *arg) const {
  for (const Node &node : nodes)
    Py_VISIT(node.object.ptr());
  return 0;
}
