#include "skerry/tools/python/core/Sameness.h"

#include <bit>

using namespace skerry::python;

static bool haveSameBits(double a, double b) {
  return std::bit_cast<uint64_t>(a) == std::bit_cast<uint64_t>(b);
}

static bool haveSameItems(nb::handle a, nb::handle b) {
  nb::tuple first(a), second(b);
  if (first.size() != second.size())
    return false;
  for (size_t i = 0; i < first.size(); ++i)
    if (!isSame(first[i], second[i]))
      return false;
  return true;
}

/// What pickle would make the object of: a class, arguments and attributes.
static nb::object getState(nb::handle object) {
  return object.attr("__reduce_ex__")(4)[nb::slice(3)];
}

/// For two objects of one type.
static bool compare(nb::handle a, nb::handle b) {
  RecursionGuard guard;
  PyObject *x = a.ptr(), *y = b.ptr();
  if (PyFloat_Check(x))
    return haveSameBits(PyFloat_AS_DOUBLE(x), PyFloat_AS_DOUBLE(y));
  if (PyLong_Check(x) || PyUnicode_Check(x) || PyBytes_Check(x))
    return a.equal(b);
  if (PyTuple_Check(x) || PyList_Check(x))
    return haveSameItems(a, b);
  if (PyDict_Check(x))
    return haveSameItems(a.attr("items")(), b.attr("items")());
  if (PyMethod_Check(x))
    return PyMethod_GET_FUNCTION(x) == PyMethod_GET_FUNCTION(y) &&
           PyMethod_GET_SELF(x) == PyMethod_GET_SELF(y);
  return a.equal(b) && isSame(getState(a), getState(b));
}

bool skerry::python::isSame(nb::handle a, nb::handle b) {
  if (a.is(b))
    return true;
  if (!a.type().is(b.type()))
    return false;
  try {
    return compare(a, b);
  } catch (const nb::python_error &error) {
    // What cannot be compared is traced again.
    if (!error.matches(PyExc_Exception))
      throw;
    return false;
  }
}
