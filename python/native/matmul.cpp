#include <algorithm>
#include <functional>
#include <mutex>
#include <numeric>
#include <optional>

#include "arrays.h"

namespace triga::python {
namespace {

/// `tensor` with all its axes but the last as one.
Tensor AsMatrix(Tensor tensor) {
  if (tensor.rank == 0) return tensor;
  const int64_t columns = tensor.shape[tensor.rank - 1];
  tensor.shape[0] = std::accumulate(tensor.shape, tensor.shape + tensor.rank - 1, int64_t{1}, std::multiplies<>());
  tensor.shape[1] = columns;
  tensor.rank = 2;
  return tensor;
}

/// A product that speaks in arrays, and at which threads take turns.
class ArrayMatMul {
 public:
  ArrayMatMul(const Options& options, int layout) : native_(layout == TRIGA_MATMUL_NATIVE) {
    const nb::gil_scoped_release released;
    matmul_.emplace(options, layout);
  }

  void SetB(nb::handle b, nb::handle scales, int64_t block) {
    const BorrowedTensor values(b, scales.is_none() ? TRIGA_FLOAT32 : TRIGA_INT8, "b");
    std::optional<BorrowedTensor> factors;
    if (!scales.is_none()) factors.emplace(scales, TRIGA_FLOAT32, "scales");
    without_rows_ = InTurn([&](MatMul& matmul) {
      return (factors ? matmul.SetBInt4(values.tensor(), factors->tensor(), block) : matmul.SetB(values.tensor()))
          .Describe(0);
    });
  }

  nb::object Run(nb::handle a, nb::handle out) {
    const BorrowedTensor left(a, without_rows_.a.dtype, "a");
    nb::object result = out.is_none() ? EmptyArray(ResultFor(left.tensor())) : nb::borrow(out);
    const BorrowedTensor right(result, "out");
    InTurn([&](MatMul& matmul) { matmul.Run(InLayout(left.tensor()), InLayout(right.tensor())); });
    return result;
  }

  nb::tuple Allocate(int64_t rows) {
    const MatMul::Operands operands = InTurn([&](MatMul& matmul) { return matmul.Describe(rows); });
    return nb::make_tuple(AllocateArray(operands.a), AllocateArray(operands.c));
  }

  nb::str Device() {
    return Text(InTurn([](MatMul& matmul) { return matmul.DeviceName(); }));
  }

 private:
  template <class Work>
  std::invoke_result_t<Work, MatMul&> InTurn(const Work& work) {
    const nb::gil_scoped_release released;
    const std::lock_guard lock(mutex_);
    return work(*matmul_);
  }

  Tensor InLayout(const Tensor& tensor) const { return native_ ? tensor : AsMatrix(tensor); }

  /// Any shape will do for an `a` that does not fit, which the run then refuses.
  Tensor ResultFor(const Tensor& a) const {
    Tensor c = without_rows_.c;
    if (a.rank == 0 || a.shape[a.rank - 1] != without_rows_.a.shape[without_rows_.a.rank - 1]) return c;
    if (native_) {
      c.shape[1] = a.shape[1];
      return c;
    }
    Tensor result = a;
    result.dtype = c.dtype;
    result.shape[a.rank - 1] = c.shape[1];
    return result;
  }

  nb::object AllocateArray(Tensor tensor) {
    Buffer buffer = InTurn([&](MatMul& matmul) { return matmul.Allocate(tensor.size); });
    tensor.data = buffer.data();
    std::fill_n(static_cast<char*>(tensor.data), tensor.size, 0);
    return WrapInArray(tensor, std::move(buffer));
  }

  bool native_;
  std::mutex mutex_;
  std::optional<MatMul> matmul_;
  MatMul::Operands without_rows_{};  ///< Used with the GIL held.
};

}  // namespace

void BindMatMul(nb::module_& module) {
  nb::class_<ArrayMatMul>(module, "MatMul")
      .def(nb::init<const Options&, int>())
      .def("set_b", &ArrayMatMul::SetB, nb::arg().none(), nb::arg().none(), nb::arg())
      .def("run", &ArrayMatMul::Run, nb::arg().none(), nb::arg().none())
      .def("allocate", &ArrayMatMul::Allocate)
      .def("device", &ArrayMatMul::Device);
}

}  // namespace triga::python
