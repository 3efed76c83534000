#include "drivers/rknn/device.h"

#include "base/error.h"
#include "base/version.h"
#include "drivers/rknn/board.h"
#include "ir/dtype.h"

namespace triga::rknn {

Device::Device(const triga_driver_identity& identity)
    : settings(ReadSettings(identity)), products_only(identity.matmul_only != 0) {
  try {
    const Chip& found = settings.chip ? *settings.chip : DetectChip(settings.root);
    chip = found.name;
    model_masks = CoreMasks(settings, found, settings.join_cores);
    product_masks = CoreMasks(settings, found, false);
    npu_ = Npu::Open(settings, found);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kDevice) throw;
    problem = error.what();
  }
}

void Device::Describe(triga_driver_device_info& info) const {
  static const std::string kVersion(Version());
  info.vendor = "Rockchip";
  info.hardware = chip.c_str();
  info.driver_version = kVersion.c_str();
  info.kind = TRIGA_DRIVER_KIND_NPU;
  // Compiling for the chip is consent to fp16. Without a program, only listing the device is.
  info.capabilities =
      TRIGA_DRIVER_ALWAYS_FP16 | TRIGA_DRIVER_MATMUL |
      (products_only ? TRIGA_DRIVER_DYNAMIC_SHAPES : TRIGA_DRIVER_OFFLINE_ONLY | TRIGA_DRIVER_AUTOMATIC);
  if (!npu_) {
    info.problem = problem.c_str();
    return;
  }
  info.library_version = npu_->library_version().c_str();
  info.core_version = npu_->kernel_version().c_str();
  info.concurrency = static_cast<int32_t>((products_only ? product_masks : model_masks).size());
  const Tiling& tiling = *npu_->TilingOf(abi::ProductType::kFloat16ToFloat32);
  info.matmul_a_bytes = static_cast<int32_t>(tiling.a * sizeof(Half));
  info.matmul_c_bytes = static_cast<int32_t>(tiling.c * sizeof(float));
  info.matmul_multiple = kProductMultiple;
}

Npu& Device::npu() const {
  if (!npu_) Fail(ErrorCode::kDevice, "{}", problem);
  return *npu_;
}

void CheckCancellation(triga_driver_call& call) {
  if (call.cancelled(&call)) Fail(ErrorCode::kCancelled, "the run was cancelled");
}

}  // namespace triga::rknn
