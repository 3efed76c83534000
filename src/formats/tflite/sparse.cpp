#include <algorithm>

#include "base/error.h"
#include "foreign/tflite/slots.h"
#include "formats/tflite/tensors.h"

namespace triga::tflite {
namespace {

/// One of the nested loops in which the stored values were written: along an axis, or within the blocks of one.
struct Level {
  int64_t length = 0;
  int64_t stride = 0;  ///< In the dense tensor.
  bool compressed = false;
  Ints starts;  ///< If compressed: for each turn of the loop outside, where its indices begin.
  Ints indices;
};

template <class T>
Ints Widened(Table vector) {
  const std::vector<T> values = vector.Vector<T>(0);
  return {values.begin(), values.end()};
}

Ints ReadIndices(Table level, int type_slot, int slot) {
  const auto type = level.Scalar<uint8_t>(type_slot);
  const Table vector = level.Child(slot);
  return type == 1 ? Widened<int32_t>(vector) : type == 2 ? Widened<uint16_t>(vector) : Widened<uint8_t>(vector);
}

void Require(bool sound) {
  if (!sound) InvalidModel("its sparse layout is malformed");
}

std::vector<Level> ReadLevels(Table sparsity, const Shape& shape) {
  const std::vector<int32_t> order = sparsity.Vector<int32_t>(sparsity_slot::kOrder);
  const std::vector<int32_t> blocked = sparsity.Vector<int32_t>(sparsity_slot::kBlockedAxes);
  const std::vector<Table> tables = sparsity.Children(sparsity_slot::kLevels);
  Require(order.size() == tables.size() && order.size() == shape.rank() + blocked.size() && blocked.size() <= kMaxRank);

  // The tensor's axes, and after them one for each that is cut into blocks.
  std::vector<Level> axes;
  for (int axis = 0; axis < shape.rank(); ++axis) axes.push_back({shape[axis], DenseStrides(shape)[axis]});
  for (const int32_t axis : blocked) {
    const auto place = std::find(order.begin(), order.end(), std::ssize(axes));
    Require(place != order.end() && axis >= 0 && axis < shape.rank());
    const Level block{tables[place - order.begin()].Scalar<int32_t>(level_slot::kDenseLength), axes[axis].stride};
    Require(block.length > 0 && axes[axis].length % block.length == 0);
    axes[axis] = {axes[axis].length / block.length, block.stride * block.length};
    axes.push_back(block);
  }

  std::vector<Level> levels;
  for (const Table table : tables) {
    const int32_t axis = order[levels.size()];
    Require(axis >= 0 && axis < std::ssize(axes) && std::count(order.begin(), order.end(), axis) == 1);
    levels.push_back({axes[axis].length, axes[axis].stride, table.Scalar<uint8_t>(level_slot::kCompressed) != 0,
                      ReadIndices(table, level_slot::kStartsType, level_slot::kStarts),
                      ReadIndices(table, level_slot::kIndicesType, level_slot::kIndices)});
  }
  return levels;
}

struct Scatter {
  /// `turn` counts the turns of the level outside, and so, past the last level, the stored values.
  void Walk(std::span<const Level> levels, int64_t turn, int64_t offset) const {
    if (levels.empty()) {
      Require((turn + 1) * element_size <= std::ssize(stored));
      std::copy_n(&stored[turn * element_size], element_size, dense + offset * element_size);
      return;
    }
    const Level& level = levels.front();
    Require(!level.compressed || turn + 1 < std::ssize(level.starts));
    const int64_t begin = level.compressed ? level.starts[turn] : turn * level.length;
    const int64_t end = level.compressed ? level.starts[turn + 1] : begin + level.length;
    Require(!level.compressed || (begin >= 0 && end <= std::ssize(level.indices) && end - begin <= level.length));
    for (int64_t inner = begin; inner < end; ++inner) {
      const int64_t index = level.compressed ? level.indices[inner] : inner - begin;
      Require(index >= 0 && index < level.length);
      Walk(levels.subspan(1), inner, offset + index * level.stride);
    }
  }

  Bytes stored;
  std::byte* dense;
  int64_t element_size;
};

}  // namespace

Blob Densify(Table sparsity, const Tensor& sparse) {
  sparsity.Spend(sparse.type().bytes());
  AlignedBytes dense(sparse.type().bytes());
  std::fill_n(dense.data(), dense.size(), std::byte{0});
  const Scatter scatter{sparse.data.bytes(), dense.data(), static_cast<int64_t>(SizeOf(sparse.dtype))};
  if (dense.size() > 0) scatter.Walk(ReadLevels(sparsity, sparse.shape), 0, 0);
  return Blob(std::move(dense));
}

}  // namespace triga::tflite
