#include "runtime/binding_cache.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "base/rounding.h"

namespace triga {

BoundRegion& BindingCache::Find(std::span<const TensorView> inputs, bool growing) {
  WriteKey(inputs);
  auto entry = std::ranges::find(entries_, key_, &Entry::key);
  if (entry == entries_.end()) {
    std::unique_ptr<BoundRegion> spare;
    if (entries_.size() == kCapacity || (growing && !entries_.empty())) {
      const auto unwanted = growing ? entries_.begin() : entries_.end() - 1;
      spare = std::move(unwanted->bound);
      entries_.erase(unwanted);
    }
    entry = entries_.insert(entries_.end(), {key_, Bind(inputs, std::move(spare))});
  }
  std::rotate(entries_.begin(), entry, entry + 1);
  return *entries_.front().bound;
}

void BindingCache::WriteKey(std::span<const TensorView> inputs) {
  key_.clear();
  for (size_t index = 0; index < inputs.size(); ++index) {
    const TensorView& input = inputs[index];
    key_.push_back(input.shape.rank());
    for (const int64_t length : input.shape) key_.push_back(length);
    if (!needs_value_[index] || input.bytes() == 0) continue;
    const size_t start = key_.size();
    key_.resize(start + CeilDiv(static_cast<int64_t>(input.bytes()), sizeof(int64_t)));
    std::memcpy(&key_[start], input.data, input.bytes());
  }
}

std::unique_ptr<BoundRegion> BindingCache::Bind(std::span<const TensorView> inputs,
                                                std::unique_ptr<BoundRegion> spare) const {
  try {
    if (spare && spare->Rebind(inputs)) return spare;
    spare.reset();
    return prepared_->Bind(inputs);
  } catch (const Error& error) {
    // The model passed its shape rules when it was read, so what they refuse now is these inputs.
    if (error.code() == ErrorCode::kInvalidModel) throw Error(ErrorCode::kInvalidArgument, error.what());
    throw;
  }
}

}  // namespace triga
