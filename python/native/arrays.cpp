#include "arrays.h"

#include <nanobind/ndarray.h>

#include <algorithm>
#include <cstring>
#include <utility>

namespace triga::python {
namespace {

using Code = nb::dlpack::dtype_code;

struct ElementType {
  triga_dtype dtype;
  Code code;
};

constexpr ElementType kTypes[] = {
    {TRIGA_FLOAT32, Code::Float}, {TRIGA_INT64, Code::Int},     {TRIGA_UINT8, Code::UInt},  {TRIGA_INT8, Code::Int},
    {TRIGA_FLOAT16, Code::Float}, {TRIGA_FLOAT64, Code::Float}, {TRIGA_INT16, Code::Int},   {TRIGA_INT32, Code::Int},
    {TRIGA_UINT16, Code::UInt},   {TRIGA_UINT32, Code::UInt},   {TRIGA_UINT64, Code::UInt}, {TRIGA_BOOL, Code::Bool}};

/// TRIGA_NO_DTYPE unless the format, in the syntax of Python's `struct`, is one number in this machine's byte order.
triga_dtype DTypeOfBuffer(const Py_buffer& view) {
  const std::string_view format = view.format != nullptr ? view.format : "B";
  const auto among = [&](std::string_view letters) { return letters.find(format[0]) != std::string_view::npos; };
  if (format.size() != 1 || !among("efdbhilqBHILQ?")) return TRIGA_NO_DTYPE;
  const Code code = among("efd") ? Code::Float : among("bhilq") ? Code::Int : among("?") ? Code::Bool : Code::UInt;
  for (const ElementType& type : kTypes) {
    if (type.code == code && triga_dtype_size(type.dtype) == view.itemsize) return type.dtype;
  }
  return TRIGA_NO_DTYPE;
}

nb::ndarray<nb::numpy> Describe(const Tensor& tensor, nb::handle owner) {
  size_t shape[TRIGA_MAX_RANK];
  std::copy_n(tensor.shape, tensor.rank, shape);
  const Code code = std::ranges::find(kTypes, tensor.dtype, &ElementType::dtype)->code;
  const nb::dlpack::dtype dtype{static_cast<uint8_t>(code), static_cast<uint8_t>(8 * triga_dtype_size(tensor.dtype)),
                                1};
  return {tensor.data, static_cast<size_t>(tensor.rank), shape, owner, nullptr, dtype};
}

nb::tuple ShapeOf(const Tensor& tensor) {
  const auto shape = nb::steal<nb::tuple>(PyTuple_New(tensor.rank));
  if (!shape.is_valid()) throw nb::python_error();
  for (int axis = 0; axis < tensor.rank; ++axis)
    PyTuple_SET_ITEM(shape.ptr(), axis, nb::int_(tensor.shape[axis]).release().ptr());
  return shape;
}

}  // namespace

BorrowedTensor::BorrowedTensor(nb::handle value, triga_dtype wanted, const char* name) {
  if (TryInPlace(value)) return;
  const nb::object dense =
      nb::module_::import_("triga._arrays").attr("to_dense")(value, triga_dtype_name(wanted), Text(name));
  if (!TryInPlace(dense)) {
    throw Error(TRIGA_INVALID_ARGUMENT, "\"" + std::string(name) + "\" is " + Bytes(dense.attr("dtype")) +
                                            Bytes(dense.attr("shape")) + ", but the model takes " +
                                            triga_dtype_name(wanted) + " of at most 12 axes");
  }
}

BorrowedTensor::BorrowedTensor(nb::handle array, const char* name) {
  if (TryInPlace(array) && view_.readonly == 0) return;
  PyBuffer_Release(&view_);
  throw Error(TRIGA_INVALID_ARGUMENT,
              "\"" + std::string(name) + "\" must be a writable, C-contiguous array of numbers");
}

BorrowedTensor::BorrowedTensor(BorrowedTensor&& other) noexcept
    : view_(std::exchange(other.view_, {})), tensor_(other.tensor_) {}

BorrowedTensor::~BorrowedTensor() { PyBuffer_Release(&view_); }

bool BorrowedTensor::TryInPlace(nb::handle value) {
  if (PyObject_GetBuffer(value.ptr(), &view_, PyBUF_C_CONTIGUOUS | PyBUF_FORMAT) != 0) {
    PyErr_Clear();
    return false;
  }
  tensor_ = {DTypeOfBuffer(view_), view_.ndim, {}, view_.buf, static_cast<size_t>(view_.len)};
  if (tensor_.dtype == TRIGA_NO_DTYPE || tensor_.rank > TRIGA_MAX_RANK) {
    PyBuffer_Release(&view_);
    return false;
  }
  std::copy_n(view_.shape, view_.ndim, tensor_.shape);
  return true;
}

nb::object EmptyArray(const Tensor& tensor) {
  // Held for the life of the process, since they cannot be released once the interpreter is gone.
  static nb::handle empty;
  static nb::handle dtypes[std::size(kTypes) + 1];
  if (!empty) {
    const nb::module_ numpy = nb::module_::import_("numpy");
    for (const ElementType& type : kTypes)
      dtypes[type.dtype] = numpy.attr("dtype")(triga_dtype_name(type.dtype)).release();
    empty = nb::object(numpy.attr("empty")).release();
  }
  return empty(ShapeOf(tensor), dtypes[tensor.dtype]);
}

nb::object CopyToArray(const Tensor& tensor) {
  nb::object array = EmptyArray(tensor);
  Py_buffer view;
  if (PyObject_GetBuffer(array.ptr(), &view, PyBUF_WRITABLE) != 0) throw nb::python_error();
  if (tensor.data != nullptr) {
    std::memcpy(view.buf, tensor.data, view.len);
  } else {
    std::memset(view.buf, 0, view.len);
  }
  PyBuffer_Release(&view);
  return array;
}

nb::object WrapInArray(const Tensor& tensor, Buffer buffer) {
  const nb::capsule owner(new Buffer(std::move(buffer)),
                          [](void* held) noexcept { delete static_cast<Buffer*>(held); });
  return nb::cast(Describe(tensor, owner), nb::rv_policy::reference);
}

}  // namespace triga::python
