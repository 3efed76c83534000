#pragma once

#include "drivers/rknn/npu.h"

namespace triga::rknn {

/// The NPU as one session has opened it.
struct Device {
  /// Opens even without a usable NPU, and then has a `problem`. Throws kInvalidArgument for a wrong option.
  explicit Device(const triga_driver_identity& identity);

  void Describe(triga_driver_device_info& info) const;

  /// Throws kDevice if there is a problem.
  Npu& npu() const;

  Settings settings;
  bool products_only;
  std::string chip;
  std::string problem;
  std::vector<uint32_t> model_masks;    ///< The sets of cores that a model's run may have.
  std::vector<uint32_t> product_masks;  ///< Single cores, since the library joins none for a product.

 private:
  std::shared_ptr<Npu> npu_;
};

/// What `load` makes. Safe to run from several threads at once.
class LoadedRegion {
 public:
  virtual ~LoadedRegion() = default;

  virtual size_t ScratchBytes(const triga_driver_graph& /*bound*/) const { return 0; }
  virtual void Run(triga_driver_call& call, const triga_driver_run& run) = 0;
};

/// Throws kCancelled once the caller no longer wants the result.
void CheckCancellation(triga_driver_call& call);

}  // namespace triga::rknn
