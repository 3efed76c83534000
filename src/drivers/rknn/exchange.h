#pragma once

#include "drivers/rknn/ports.h"

namespace triga::rknn {

/// Takes a run's tensors to a model's context and back. The library has two ways, and a context must keep to one.
class Exchange {
 public:
  virtual ~Exchange() = default;

  /// Before the NPU runs, and after. Each returns whether the CPU had to pass over any tensor.
  virtual bool Send(const triga_driver_run& run) = 0;
  virtual bool Receive(const triga_driver_run& run) = 0;
};

/// The NPU reads and writes a tensor where it lies, if it is in a dma-buf and native already. Any other is converted in
/// one pass, to or from native memory. Every input must have a native form. Throws kDevice if the library refuses.
std::unique_ptr<Exchange> MakeZeroCopyExchange(const Context& context, const MatchedPorts& ports);

/// The library copies and converts every tensor.
std::unique_ptr<Exchange> MakeCopyingExchange(const Context& context, const MatchedPorts& ports);

}  // namespace triga::rknn
