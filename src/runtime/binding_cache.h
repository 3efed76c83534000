#pragma once

#include <memory>
#include <vector>

#include "device/driver.h"

namespace triga {

/// A prepared region, bound for each of the sets of inputs that one request has seen lately.
class BindingCache {
 public:
  /// Enough for a few streams of different shapes, or a short loop, while new shapes on every call stay bounded.
  static constexpr size_t kCapacity = 32;

  /// `needs_value` says, for each input, whether shapes depend on its values. It must outlive this.
  BindingCache(std::shared_ptr<const PreparedRegion> prepared, const std::vector<bool>& needs_value)
      : prepared_(std::move(prepared)), needs_value_(needs_value) {}

  /// The binding for `inputs`, valid until the next call. Allocates only if it is new. If the inputs are `growing`, the
  /// last ones will not come again, so their binding is made over.
  BoundRegion& Find(std::span<const TensorView> inputs, bool growing = false);

 private:
  struct Entry {
    Ints key;
    std::unique_ptr<BoundRegion> bound;
  };

  void WriteKey(std::span<const TensorView> inputs);
  std::unique_ptr<BoundRegion> Bind(std::span<const TensorView> inputs, std::unique_ptr<BoundRegion> spare) const;

  std::shared_ptr<const PreparedRegion> prepared_;
  const std::vector<bool>& needs_value_;
  std::vector<Entry> entries_;  ///< The last used comes first.
  Ints key_;
};

}  // namespace triga
