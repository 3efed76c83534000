#include "device/staging.h"

#include <algorithm>

#include "base/rounding.h"
#include "device/shared_buffer.h"

namespace triga {
namespace {

/// A page, which satisfies any DMA engine.
constexpr int64_t kTensorAlignment = 4096;

}  // namespace

Staging::Staging(const Graph& region, const ResolvedShapes& shapes) {
  for (const TensorId id : region.inputs) sizes_.push_back(shapes[id].bytes());
  for (const TensorId id : region.outputs) sizes_.push_back(shapes[id].bytes());
  locations_.resize(sizes_.size());
}

std::span<const Location> Staging::CopyIn(const RunContext& context, Reaches reaches, Allocate allocate) {
  const size_t inputs = context.inputs.size();
  const auto room = [&](size_t index) { return RoundUp(std::max<size_t>(sizes_[index], 1), kTensorAlignment); };
  size_t needed = 0;
  for (size_t i = 0; i < locations_.size(); ++i) {
    const Location& given = i < inputs ? context.inputs[i] : context.outputs[i - inputs];
    locations_[i] = given.data != nullptr && reaches(given) ? given : Location{};
    if (locations_[i].data == nullptr) needed += room(i);
  }
  if (needed > 0 && IsInherited(buffer_.get())) buffer_.reset();
  if (needed > (buffer_ ? buffer_->size() : 0)) buffer_ = allocate(needed);

  for (size_t i = 0, offset = 0; i < locations_.size(); ++i) {
    if (locations_[i].data != nullptr) continue;
    locations_[i] = {buffer_->data() + offset, buffer_.get()};
    if (i < inputs) std::copy_n(context.inputs[i].data, sizes_[i], locations_[i].data);
    offset += room(i);
  }
  return locations_;
}

void Staging::CopyOut(const RunContext& context) const {
  for (size_t output = 0, i = context.inputs.size(); i < locations_.size(); ++output, ++i) {
    std::byte* wanted = context.outputs[output].data;
    if (locations_[i].data != wanted) std::copy_n(locations_[i].data, sizes_[i], wanted);
  }
}

}  // namespace triga
