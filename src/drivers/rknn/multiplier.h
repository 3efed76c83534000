#pragma once

#include <optional>

#include "drivers/rknn/context.h"

namespace triga::rknn {

/// K and N of every product that the library is given are multiples of this, which suits all chips and types.
inline constexpr int64_t kProductMultiple = 32;

struct ProductShape {
  bool operator==(const ProductShape&) const = default;

  abi::ProductType type;
  int64_t rows;
  int64_t depth;
  int64_t columns;
};

/// The native layouts: A [K / a, M, a], B [N / b_columns, K / b_depth, b_columns, b_depth] and C [N / c, M, c].
struct Tiling {
  int64_t a;
  int64_t b_columns;
  int64_t b_depth;
  int64_t c;
};

/// The library's context for products of one shape, with all three matrices native.
class Multiplier {
 public:
  /// `core` is a mask of one core, or 0 to set none. Throws kDevice.
  Multiplier(Views& views, const ProductShape& shape, uint32_t core);

  const ProductShape& shape() const { return shape_; }
  const Context& context() const { return *context_; }
  Tiling tiling() const;

  /// B must have been flushed, and must not have changed since.
  void Run(const Piece& a, const Piece& b, const Piece& c);

 private:
  void Bind(const View& view, abi::Matrix& matrix, uint64_t& bound);

  ProductShape shape_;
  abi::Matrices matrices_{};
  std::optional<Context> context_;
  uint64_t bound_b_ = 0;  ///< The serial of its view.
  uint64_t bound_c_ = 0;
};

}  // namespace triga::rknn
