#pragma once

#include <random>

#include "ir/builder.h"
#include "ir/ops/all.h"

namespace triga::cpu {

/// A small graph with seeded inputs, to be run on every instruction set and compared with the reference loops.
class Case {
 public:
  /// Float values between -range and range. The axes listed in `unknown` are left to be found when binding.
  TensorId Input(const Shape& shape, float range = 1, const Ints& unknown = {});
  TensorId Input(Array values, const Ints& unknown = {});
  TensorId Weights(const Shape& shape, float range = 1);
  TensorId Vector(const Ints& values) { return builder_.Vector(values); }
  TensorId Constant(Array values) { return builder_.Constant(std::move(values)); }

  /// Integers over their whole range, a third of them at its ends.
  Array Integers(DType dtype, const Shape& shape);
  TensorId Quantized(TensorId id, Quantization quantization);

  TensorId Add(const Op& op, std::vector<TensorId> inputs) { return builder_.Add(op, std::move(inputs)); }
  std::vector<TensorId> Add(const Op& op, std::vector<TensorId> inputs, size_t outputs);
  /// With a quantized output.
  TensorId Add(const Op& op, std::vector<TensorId> inputs, DType dtype, float scale, int32_t zero_point);

  /// Expects, on one thread and on three, and again from saved weights:
  ///   a layer whose name contains `kernel`, on the widest instruction set, and no reference loop on any;
  ///   floats within `tolerance` of the reference, relative to their largest, and plain integers equal to it;
  ///   quantized outputs within one step of it, and the same bytes on every instruction set.
  /// Returns the names of that instruction set's layers on three threads, each followed by a semicolon.
  std::string Check(std::vector<TensorId> outputs, std::string_view kernel, double tolerance = 1e-5);

  /// Stands in for the processor's own, so that what is stacked is the same everywhere.
  int64_t cache_bytes = 1 << 20;
  std::string methods;  ///< For every node.
  bool allow_fp16 = false;
  std::string every_sets_layers;  ///< As Check returns them, but of all instruction sets.

 private:
  Array Floats(const Shape& shape, float range);

  Graph graph_;
  Builder builder_{graph_};
  std::vector<Array> inputs_;
  std::mt19937 random_{1};
};

/// A square window, padded by `pad` on every side.
Window Square(int64_t kernel, int64_t stride = 1, int64_t pad = 0, int64_t dilation = 1);

}  // namespace triga::cpu
