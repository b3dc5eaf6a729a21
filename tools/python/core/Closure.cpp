#include "skerry/tools/python/core/Closure.h"

#include "skerry/tools/python/core/Sameness.h"
#include "skerry/tools/python/core/Tensors.h"

#include <cstring>

using namespace skerry::python;

Closure::Closure(nb::handle given, std::vector<size_t> inputs)
    : inputs(std::move(inputs)) {
  for (nb::handle link : given)
    links.push_back({nb::cast<size_t>(link.attr("parent")),
                     nb::cast<Access>(link.attr("access")), link.attr("key"),
                     nb::cast<Check>(link.attr("check")),
                     link.attr("expected")});
}

nb::object Closure::Link::follow(const Leaves &values) const {
  if (access == Access::Self)
    return values[parent];
  PyObject *owner = values[parent].ptr();
  PyObject *value =
      access == Access::Attribute ? PyObject_GetAttr(owner, key.ptr())
      : access == Access::Item    ? PyObject_GetItem(owner, key.ptr())
                                  : PyObject_CallOneArg(key.ptr(), owner);
  if (!value) {
    if (!PyErr_ExceptionMatches(PyExc_Exception))
      throw nb::python_error();
    PyErr_Clear();
  }
  return nb::steal(value);
}

bool Closure::Link::holds(nb::handle value, const Leaves &values) const {
  switch (check) {
  case Check::Nothing:
    return true;
  case Check::Identity:
    return value.is(expected);
  case Check::Sameness:
    return isSame(value, expected);
  case Check::Type:
    return value.type().is(expected);
  case Check::Digest:
    return std::memcmp(digest(value).data(), PyBytes_AS_STRING(expected.ptr()),
                       sizeof(Digest)) == 0;
  case Check::Alias:
    return value.is(values[nb::cast<size_t>(expected)]);
  }
  return false;
}

bool Closure::read(Leaves &leaves) const {
  if (links.empty())
    return true;
  Leaves values;
  values.reserve(links.size());
  for (const Link &link : links) {
    if (link.access == Access::Root) {
      values.push_back(link.key);
      continue;
    }
    nb::object value = link.follow(values);
    if (!value.is_valid() || !link.holds(value, values))
      return false;
    values.push_back(std::move(value));
  }
  leaves.reserve(leaves.size() + inputs.size());
  for (size_t input : inputs)
    leaves.push_back(values[input]);
  return true;
}

int Closure::traverse(visitproc visit, void *arg) const {
  for (const Link &link : links) {
    Py_VISIT(link.key.ptr());
    Py_VISIT(link.expected.ptr());
  }
  return 0;
}
