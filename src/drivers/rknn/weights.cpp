#include "drivers/rknn/weights.h"

#include <algorithm>

#include "base/rounding.h"

namespace triga::rknn {
namespace {

constexpr int64_t kMostColumns = 4096;
/// A guess at the size below which another core costs more to start than it saves.
constexpr int64_t kLeastWeightsPerCore = 1 << 16;

DType FactorType(abi::ProductType type) {
  return type == abi::ProductType::kInt8ToInt32 ? DType::kInt8 : DType::kFloat16;
}

/// At most `count` parts, all but the last of one length. Even in one row of int8, each starts an aligned piece.
std::vector<Span> CutEvenly(int64_t length, int64_t count) {
  const int64_t step = RoundUp(CeilDiv(length, count), kPieceAlignment);
  std::vector<Span> parts;
  for (int64_t start = 0; start < length; start += step) {
    const int64_t part = std::min(step, length - start);
    parts.push_back({start, part, RoundUp(part, kProductMultiple)});
  }
  return parts;
}

void PackTile(const Placed& b, Span depth, Span columns, const Tiling& tiling, Placed tile) {
  tile.layout.axes[2] = Axis::Blocked(tiling.b_depth, tiling.b_depth * tiling.b_columns);
  tile.layout.axes[3] = {tiling.b_depth};
  for (int64_t done = 0; done < columns.length; done += tiling.b_columns) {
    Convert(b.From({0, 0, depth.start, columns.start + done}), tile,
            {1, 1, depth.length, std::min(tiling.b_columns, columns.length - done)});
    tile.data += tiling.b_columns * depth.padded * SizeOf(tile.layout.encoding.dtype);
  }
}

}  // namespace

Weights::Weights(const Device& device, abi::ProductType type, const Placed& b, int64_t depth, int64_t columns) {
  Npu& npu = device.npu();
  const int64_t cores =
      std::clamp<int64_t>(depth * columns / kLeastWeightsPerCore, 1, std::ssize(device.product_masks));
  depths_ = CutEvenly(depth, CeilDiv(depth, npu.chip().most_depth));
  columns_ = CutEvenly(columns, RoundUp(CeilDiv(columns, kMostColumns), cores));

  const size_t element = SizeOf(FactorType(type));
  memory_.emplace(npu.anchor(), RoundUp(depth, kProductMultiple) * RoundUp(columns, kProductMultiple) * element);
  std::fill_n(memory_->data(), memory_->bytes(), std::byte{0});
  size_t offset = 0;
  for (const Span column_span : columns_) {
    for (const Span depth_span : depths_) {
      PackTile(b, depth_span, column_span, *npu.TilingOf(type), {{{FactorType(type)}}, memory_->data() + offset});
      offset += tiles_.emplace_back(Piece{&*memory_, offset, depth_span.padded * column_span.padded * element}).bytes;
    }
  }
  // All sessions share the anchor, so no other call may overlap this one.
  Check(npu.anchor().library().Change(&abi::Functions::mem_sync, npu.anchor().handle(), memory_->allocation(),
                                      abi::Sync::kToDevice),
        "flush the weights");
}

}  // namespace triga::rknn
