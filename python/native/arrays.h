#pragma once

#include "module.h"

namespace triga::python {

/// A Python object's elements as a tensor: in place if they are dense, aligned and in this machine's byte order, and
/// otherwise through a copy. Make and destroy it with the GIL held.
class BorrowedTensor {
 public:
  /// An array keeps its own type; a list or a number becomes `wanted`. `name` is for errors.
  BorrowedTensor(nb::handle value, triga_dtype wanted, const char* name);
  /// An array that is to be written, which no copy can stand for.
  BorrowedTensor(nb::handle array, const char* name);
  BorrowedTensor(BorrowedTensor&& other) noexcept;
  ~BorrowedTensor();

  const Tensor& tensor() const { return tensor_; }

 private:
  bool TryInPlace(nb::handle value);

  Py_buffer view_{};
  Tensor tensor_{};
};

/// A NumPy array of the tensor's type and shape, whose elements are not yet set.
nb::object EmptyArray(const Tensor& tensor);

/// A NumPy array with a copy of the elements, or with zeros if the tensor has no data.
nb::object CopyToArray(const Tensor& tensor);

/// A NumPy array over elements that lie in `buffer`, which it keeps.
nb::object WrapInArray(const Tensor& tensor, Buffer buffer);

}  // namespace triga::python
