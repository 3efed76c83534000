#pragma once

#include "base/function_ref.h"
#include "device/driver.h"
#include "ir/shape_resolver.h"

namespace triga {

/// Carries those inputs and outputs of a bound region that its device cannot reach through a buffer that it can.
class Staging {
 public:
  using Reaches = FunctionRef<bool(const Location&)>;
  using Allocate = FunctionRef<std::shared_ptr<Buffer>(size_t size)>;

  Staging(const Graph& region, const ResolvedShapes& shapes);

  /// Where the device finds each input, and after them each output. Allocates only to grow.
  std::span<const Location> CopyIn(const RunContext& context, Reaches reaches, Allocate allocate);

  /// After a successful run, brings the outputs to where the caller wants them.
  void CopyOut(const RunContext& context) const;

 private:
  std::vector<size_t> sizes_;
  std::vector<Location> locations_;
  std::shared_ptr<Buffer> buffer_;
};

}  // namespace triga
