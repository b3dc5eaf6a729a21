#include "skerry/tools/python/core/Tensors.h"

#include "llvm/Support/xxhash.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <numpy/arrayobject.h>

#include <algorithm>
#include <array>
#include <cmath>

using namespace skerry;
using namespace skerry::python;
using Shape = std::span<const int64_t>;

/// What the package's Python half defines. These references are never dropped.
static struct {
  /// By SkerryElement. Each comes from `loadDtype` when it is first needed.
  std::array<nb::handle, SKERRY_UI64 + 1> dtypes;
  nb::handle loadDtype, tensorType, sparseTensor;
  /// The name of the attribute that holds a SparseTensor's HeldTensor.
  nb::handle stored;
} package;

//===----------------------------------------------------------------------===//
// Types
//===----------------------------------------------------------------------===//

/// By SkerryFormat.
static constexpr std::array<std::string_view, 3> formats = {"dense", "csr",
                                                            "coo"};

static PyArray_Descr *asDescriptor(nb::handle dtype) {
  return reinterpret_cast<PyArray_Descr *>(dtype.ptr());
}

static nb::handle getDtype(int64_t element) {
  nb::handle &dtype = package.dtypes[element];
  if (!dtype.is_valid())
    dtype = package.loadDtype(element).release();
  return dtype;
}

static std::optional<int64_t> findElement(PyArray_Descr *dtype) {
  auto found = std::ranges::find(package.dtypes, dtype, asDescriptor);
  if (found != package.dtypes.end())
    return found - package.dtypes.begin();
  auto matches = [&](int64_t element) {
    return PyArray_EquivTypes(asDescriptor(getDtype(element)), dtype);
  };
  // bf16 comes last, as it is slow to load.
  for (int64_t element = 0; element < std::ssize(package.dtypes); ++element)
    if (element != SKERRY_BF16 && matches(element))
      return element;
  if (matches(SKERRY_BF16))
    return SKERRY_BF16;
  return std::nullopt;
}

int64_t python::importElement(nb::handle dtype) {
  if (!PyArray_DescrCheck(dtype.ptr()))
    throw nb::type_error("expected a dtype");
  return findElement(asDescriptor(dtype)).value();
}

int64_t python::importFormat(nb::handle name) {
  return std::ranges::find(formats, nb::cast<std::string>(name)) -
         formats.begin();
}

SkerryType python::importType(nb::handle type) {
  nb::object index = type.attr("index_dtype"), shape = type.attr("shape");
  SkerryType result{importElement(type.attr("dtype")),
                    importFormat(type.attr("format")),
                    index.is_none() ? 0 : importElement(index),
                    nb::cast<int64_t>(type.attr("dense_dims")),
                    /*rank=*/0,
                    /*shape=*/{}};
  if (nb::len(shape) > SKERRY_MAX_RANK)
    check({SKERRY_INVALID_INPUT, "rank " + std::to_string(nb::len(shape)) +
                                     " exceeds the limit of " +
                                     std::to_string(SKERRY_MAX_RANK)});
  for (nb::handle extent : shape)
    result.shape[result.rank++] =
        extent.is_none() ? SKERRY_DYNAMIC : nb::cast<int64_t>(extent);
  return result;
}

nb::object python::exportType(const SkerryType &type) {
  nb::list shape;
  for (int64_t extent : Shape(type.shape, type.rank))
    shape.append(extent == SKERRY_DYNAMIC ? nb::none() : nb::cast(extent));
  nb::handle index = Py_None;
  if (type.format != SKERRY_DENSE)
    index = getDtype(type.index);
  return package.tensorType(getDtype(type.element), nb::tuple(shape),
                            formats[type.format].data(), index, type.denseDims);
}

//===----------------------------------------------------------------------===//
// Arrays
//===----------------------------------------------------------------------===//

namespace {
/// A NumPy array that is aligned, row-major and in the machine's byte order.
/// It is a copy only if it must be.
struct Array {
  explicit Array(nb::handle source) : object(nb::borrow(source)) {
    if (!PyArray_CheckExact(source.ptr()) || !PyArray_ISCARRAY_RO(get()))
      object = stealOrRaise(PyArray_CheckFromAny(
          source.ptr(), nullptr, 0, 0,
          NPY_ARRAY_IN_ARRAY | NPY_ARRAY_NOTSWAPPED, nullptr));
  }

  PyArrayObject *get() const {
    return reinterpret_cast<PyArrayObject *>(object.ptr());
  }
  void *data() const { return PyArray_DATA(get()); }
  Shape shape() const {
    return {PyArray_DIMS(get()), static_cast<size_t>(PyArray_NDIM(get()))};
  }
  std::optional<int64_t> element() const {
    return findElement(PyArray_DESCR(get()));
  }

  nb::object object;
};
} // namespace

/// An array over `data`, which `owner` keeps alive.
static nb::object makeView(nb::handle dtype, Shape shape, const void *data,
                           nb::object owner, bool writable) {
  nb::object view = stealOrRaise(PyArray_NewFromDescr(
      &PyArray_Type, asDescriptor(dtype.inc_ref()), shape.size(), shape.data(),
      /*strides=*/nullptr, const_cast<void *>(data),
      writable ? NPY_ARRAY_CARRAY : NPY_ARRAY_CARRAY_RO, nullptr));
  if (PyArray_SetBaseObject(reinterpret_cast<PyArrayObject *>(view.ptr()),
                            owner.release().ptr()))
    throw nb::python_error();
  return view;
}

static bool isNumber(nb::handle object) {
  return PyLong_Check(object.ptr()) || PyFloat_Check(object.ptr()) ||
         PyComplex_Check(object.ptr());
}

int python::getNumberMark(nb::handle object) {
  constexpr int number = 1, extreme = 2;
  // Two of NumPy's scalar types derive from Python's.
  if (PyArray_CheckExact(object.ptr()) || !isNumber(object) ||
      PyArray_IsScalar(object.ptr(), Generic))
    return 0;
  if (PyLong_Check(object.ptr()))
    return number;
  auto fitsF32 = [](double x) {
    return x == 0 || !std::isfinite(x) || std::isnormal(static_cast<float>(x));
  };
  Py_complex value = PyComplex_AsCComplex(object.ptr());
  return fitsF32(value.real) && fitsF32(value.imag) ? number : number | extreme;
}

int python::flip(nb::object &object) {
  // Another layout takes another compilation, which a small copy does not.
  constexpr int transposed = 32, leastElements = 4096;
  auto *array = reinterpret_cast<PyArrayObject *>(object.ptr());
  if (!PyArray_CheckExact(object.ptr()) || PyArray_IS_C_CONTIGUOUS(array) ||
      !PyArray_IS_F_CONTIGUOUS(array) || PyArray_SIZE(array) < leastElements)
    return 0;
  object = stealOrRaise(PyArray_Transpose(array, nullptr));
  return transposed;
}

Digest python::digest(nb::handle source) {
  Array array(source);
  llvm::XXH128_hash_t hash =
      llvm::xxh3_128bits({static_cast<const uint8_t *>(array.data()),
                          static_cast<size_t>(PyArray_NBYTES(array.get()))});
  uint64_t type = PyArray_TYPE(array.get());
  for (int64_t extent : array.shape())
    type = (type + 1) * 0x9e3779b97f4a7c15 + extent;
  return {hash.low64, hash.high64, type};
}

std::optional<HeldTensor> python::importTensor(nb::handle object) {
  if (object.type().is(package.sparseTensor))
    return nb::cast<const HeldTensor &>(nb::getattr(object, package.stored));
  if (!PyArray_CheckExact(object.ptr()) && !isNumber(object) &&
      !PyArray_IsScalar(object.ptr(), Generic))
    return std::nullopt;
  Array array(object);
  std::optional<int64_t> element = array.element();
  if (!element)
    return std::nullopt;
  return HeldTensor{
      take(Tensor::create({}, *element, array.shape(), array.data())),
      array.object};
}

nb::object python::exportTensor(Tensor tensor,
                                std::span<const nb::object> arrays) {
  if (tensor.type().format == SKERRY_DENSE) {
    for (const nb::object &array : arrays)
      if (PyArray_DATA(reinterpret_cast<PyArrayObject *>(array.ptr())) ==
              tensor.data() &&
          tensor.count() > 0)
        return makeView(getDtype(tensor.type().element), tensor.shape(),
                        tensor.data(), array, /*writable=*/true);
    nb::capsule owner(Tensor(tensor).release(), [](void *owned) noexcept {
      skerryTensorRelease(static_cast<SkerryTensor *>(owned));
    });
    return makeView(getDtype(tensor.type().element), tensor.shape(),
                    tensor.data(), std::move(owner), /*writable=*/true);
  }
  nb::object sparse = stealOrRaise(PyType_GenericAlloc(
      reinterpret_cast<PyTypeObject *>(package.sparseTensor.ptr()), 0));
  nb::setattr(sparse, package.stored,
              nb::cast(HeldTensor{std::move(tensor), {}}));
  return sparse;
}

//===----------------------------------------------------------------------===//
// Sparse tensors. The Python half has checked the arrays' types and lengths.
//===----------------------------------------------------------------------===//

static Pattern createPattern(nb::handle tensorType,
                             const std::vector<nb::handle> &sources) {
  SkerryType type = importType(tensorType);
  std::vector<Array> arrays(sources.begin(), sources.end());
  SkerryIndices indices{};
  indices.format = type.format;
  indices.index = type.index;
  indices.rank = type.rank - type.denseDims;
  std::copy_n(type.shape, indices.rank, indices.shape);
  indices.count = arrays.back().shape().front();
  if (type.format == SKERRY_CSR) {
    indices.offsets = arrays.front().data();
    indices.coordinates[indices.rank - 1] = arrays.back().data();
  } else {
    std::ranges::transform(arrays, indices.coordinates, &Array::data);
  }
  return take(withoutGil([&] { return Pattern::create(indices); }));
}

/// Offsets and columns, or each axis's coordinates.
static nb::tuple viewIndices(nb::pointer_and_handle<Pattern> pattern) {
  SkerryIndices indices = pattern.p->indices();
  nb::list views;
  auto add = [&](const void *data, int64_t count) {
    views.append(makeView(getDtype(indices.index), {&count, 1}, data,
                          nb::borrow(pattern.h), /*writable=*/false));
  };
  bool isCsr = indices.format == SKERRY_CSR;
  if (isCsr)
    add(indices.offsets,
        indices.shape[0] * (indices.rank == 3 ? indices.shape[1] : 1) + 1);
  for (int64_t axis = isCsr ? indices.rank - 1 : 0; axis < indices.rank; ++axis)
    add(indices.coordinates[axis], indices.count);
  return nb::tuple(views);
}

static HeldTensor attachValues(const Pattern &pattern, nb::handle values,
                               bool sorted) {
  Array array(values);
  int64_t element = array.element().value();
  Tensor tensor = take(withoutGil([&] {
    return Tensor::create(pattern, element, array.shape().subspan(1),
                          array.data(), sorted ? SKERRY_SORTED_VALUES : 0);
  }));
  bool borrowed = tensor.data() == array.data();
  return {std::move(tensor), borrowed ? array.object : nb::object()};
}

static std::vector<int64_t> getValueShape(const Tensor &tensor, int64_t count) {
  Shape block = tensor.shape().last(tensor.type().denseDims);
  std::vector<int64_t> shape = {count};
  shape.insert(shape.end(), block.begin(), block.end());
  return shape;
}

static nb::object viewValues(nb::pointer_and_handle<HeldTensor> held) {
  auto &[tensor, owner] = *held.p;
  return makeView(getDtype(tensor.type().element),
                  getValueShape(tensor, tensor.pattern().nnz()), tensor.data(),
                  nb::borrow(held.h),
                  !owner.is_valid() || PyArray_ISWRITEABLE(Array(owner).get()));
}

static nb::object copyAsGiven(const HeldTensor &held, const Pattern &pattern) {
  const Tensor &tensor = held.tensor;
  Tensor copy = take(Tensor::allocate(
      {}, tensor.type().element, getValueShape(tensor, pattern.givenCount())));
  check(withoutGil([&] { return tensor.copyAsGiven(pattern, copy.data()); }));
  return exportTensor(std::move(copy));
}

void python::defineTensors(nb::module_ &module) {
  if (PyArray_ImportNumPyAPI() < 0)
    throw nb::python_error();
  package.stored = PyUnicode_InternFromString("_stored");
  module.def("set_types", [](nb::handle loadDtype, nb::handle tensorType) {
    package.loadDtype = loadDtype.inc_ref();
    package.tensorType = tensorType.inc_ref();
  });
  module.def("set_sparse_class",
             [](nb::handle type) { package.sparseTensor = type.inc_ref(); });
  module.def(
      "flip",
      [](nb::object object) {
        int mark = flip(object);
        return nb::make_tuple(object, mark);
      },
      nb::arg().none());
  module.def("number_mark", getNumberMark, nb::arg().none());
  module.def("digest", [](nb::handle array) {
    Digest words = digest(array);
    return nb::bytes(words.data(), sizeof words);
  });
  module.def("view_memory", [](nb::handle dtype,
                               const std::vector<int64_t> &shape,
                               uintptr_t address, nb::object owner) {
    return makeView(dtype, shape, reinterpret_cast<const void *>(address),
                    std::move(owner), /*writable=*/false);
  });
  module.def("type_text",
             [](nb::handle type) { return toString(importType(type)); });

  nb::class_<Pattern>(module, "Pattern")
      .def_static("create", createPattern)
      .def("convert",
           [](const Pattern &pattern, nb::handle tensorType) {
             SkerryType type = importType(tensorType);
             return take(withoutGil(
                 [&] { return pattern.convert(type.format, type.index); }));
           })
      .def("attach", attachValues)
      .def("is_same", [](const Pattern &a,
                         const Pattern &b) { return a.get() == b.get(); })
      .def_prop_ro("indices", viewIndices)
      .def_prop_ro("nnz", &Pattern::nnz)
      .def_prop_ro("given_count", &Pattern::givenCount)
      .def_prop_ro("given_in_order", &Pattern::givenInOrder);

  nb::class_<HeldTensor>(module, "Stored")
      .def("copy_as_given", copyAsGiven)
      .def_prop_ro("values", viewValues)
      .def_prop_ro("pattern",
                   [](const HeldTensor &held) { return held.tensor.pattern(); })
      .def_prop_ro("type", [](const HeldTensor &held) {
        return exportType(held.tensor.type());
      });
}
