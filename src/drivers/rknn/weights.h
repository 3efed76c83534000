#pragma once

#include <vector>

#include "drivers/rknn/device.h"
#include "drivers/rknn/layout.h"

namespace triga::rknn {

/// A part of K or of N.
struct Span {
  int64_t start = 0;
  int64_t length = 0;
  int64_t padded = 0;
};

/// B of a product in the NPU's memory: native, and in tiles that the library can take whole.
/// K is cut where the library's limit needs it, and N also so that each core has a share.
class Weights {
 public:
  /// `b` has `depth` rows and `columns` columns.
  Weights(const Device& device, abi::ProductType type, const Placed& b, int64_t depth, int64_t columns);

  const std::vector<Span>& depths() const { return depths_; }
  const std::vector<Span>& columns() const { return columns_; }
  const Piece& tile(size_t depth, size_t column) const { return tiles_[column * depths_.size() + depth]; }

 private:
  std::vector<Span> depths_;
  std::vector<Span> columns_;
  std::vector<Piece> tiles_;
  std::optional<Memory> memory_;
};

}  // namespace triga::rknn
