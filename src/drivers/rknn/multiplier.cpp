#include "drivers/rknn/multiplier.h"

#include "base/error.h"

namespace triga::rknn {

Multiplier::Multiplier(Views& views, const ProductShape& shape, uint32_t core) : shape_(shape) {
  abi::Product product{.m = static_cast<int32_t>(shape.rows),
                       .k = static_cast<int32_t>(shape.depth),
                       .n = static_cast<int32_t>(shape.columns),
                       .type = shape.type,
                       .b_layout = abi::kNativeLayout,
                       .ac_layout = abi::kNativeLayout};
  abi::Handle handle = 0;
  Check(views.library().Change(&abi::Functions::matmul_create, &handle, &product, &matrices_),
        fmt::format("prepare a {} x {} x {} matrix product", shape.rows, shape.depth, shape.columns));
  context_.emplace(views, handle, &abi::Functions::matmul_destroy);
  if (core != 0) context_->Call("choose a core", &abi::Functions::matmul_set_core_mask, core);
}

Tiling Multiplier::tiling() const {
  const auto& [a, b, c] = matrices_;
  const Tiling tiling{a.dims[2], b.dims[2], b.dims[3], c.dims[2]};
  for (const int64_t length : {tiling.a, tiling.b_columns, tiling.b_depth, tiling.c}) {
    if (a.rank != 3 || b.rank != 4 || c.rank != 3 || length == 0 || kProductMultiple % length != 0) {
      Fail(ErrorCode::kDevice, "librknnrt.so lays matrices out in a way that Triga does not know");
    }
  }
  return tiling;
}

void Multiplier::Bind(const View& view, abi::Matrix& matrix, uint64_t& bound) {
  if (bound == view.serial) return;
  bound = 0;
  context_->Call("bind a matrix", &abi::Functions::matmul_set_io_mem, view.memory, &matrix);
  bound = view.serial;
}

void Multiplier::Run(const Piece& a, const Piece& b, const Piece& c) {
  if (a.bytes < matrices_.a.bytes || b.bytes < matrices_.b.bytes || c.bytes < matrices_.c.bytes) {
    Fail(ErrorCode::kDevice, "librknnrt.so pads matrices in a way that Triga does not know");
  }
  const View left = context_->Reach(a);
  const View result = context_->Reach(c);
  context_->Sync(left, abi::Sync::kToDevice);
  // Or lines that the CPU has written might later be evicted over the result.
  context_->Sync(result, abi::Sync::kToDevice);
  // Binding may read the matrix, so it must follow every change of A.
  uint64_t never_bound = 0;
  Bind(left, matrices_.a, never_bound);
  Bind(context_->Reach(b), matrices_.b, bound_b_);
  Bind(result, matrices_.c, bound_c_);
  context_->Call("multiply", &abi::Functions::matmul_run);
  context_->Sync(result, abi::Sync::kFromDevice);
}

}  // namespace triga::rknn
