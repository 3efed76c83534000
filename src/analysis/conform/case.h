#pragma once

#include <span>

#include "base/function_ref.h"
#include "ir/builder.h"

namespace triga::conform {

/// Where made-up values lie. They are multiples of 1/64, which float16 holds exactly, and the same on every machine.
struct Interval {
  double low = -2;
  double high = 2;
};

/// A small region with the means to make up inputs for it.
struct Case {
  bool dynamic() const;
  /// Axes of unknown length get `length`.
  std::vector<Array> MakeInputs(uint64_t seed, int64_t length = 2) const;

  std::string name;  ///< "Conv 3x3 (float32)"
  std::shared_ptr<const Graph> region;
  std::vector<Interval> intervals;  ///< One for each input.
};

/// The type of a case's data. The quantized ones are stored in int8, uint8 or uint16.
struct Number {
  DType dtype;
  bool quantized = false;
};

/// Builds a case in any Number, so that one definition serves all. Results that no node reads are the outputs.
class CaseBuilder {
 public:
  explicit CaseBuilder(Number number) : number_(number) {}

  Number number() const { return number_; }

  TensorId Input(const Shape& shape, Interval interval = {});
  TensorId Constant(const Shape& shape, Interval interval = {});
  /// If quantized: symmetric int8, with a scale for each index of `axis`.
  TensorId Weights(const Shape& shape, int axis = 0);
  /// If quantized: int32, in the units of the products of `x` and `weights`.
  TensorId Bias(int64_t length, TensorId x, TensorId weights);

  /// These are of the given type whatever the case's is.
  TensorId Input(DType dtype, const Shape& shape, Interval interval);
  TensorId Constant(DType dtype, const Shape& shape, Interval interval);
  TensorId Constant(Array array) { return builder_.Constant(std::move(array)); }
  TensorId Vector(const Ints& values) { return builder_.Vector(values); }

  /// Returns the first result. In a quantized case a float result is quantized, over the range that it takes.
  TensorId Add(const Op& op, std::vector<TensorId> inputs, size_t results = 1);
  /// A node whose one result has that type and quantization.
  TensorId AddQuantized(const Op& op, std::vector<TensorId> inputs, DType dtype, Quantization quantization);
  /// Makes a result an output although a node reads it.
  void Expose(TensorId id) { graph_.outputs.push_back(id); }

  Case Finish(std::string_view name) &&;

 private:
  void Quantize(TensorId id, Interval interval);
  Interval Observe(TensorId id) const;

  Number number_;
  Graph graph_;
  Builder builder_{graph_};
  std::vector<Interval> intervals_;
};

/// Collects cases.
class CaseList {
 public:
  /// One case for each of `numbers`.
  void Add(std::string_view name, std::span<const Number> numbers, FunctionRef<void(CaseBuilder&)> build);

  std::vector<Case> cases;
};

inline constexpr Number kFloat32[] = {{DType::kFloat32}};
inline constexpr Number kFloats[] = {{DType::kFloat32}, {DType::kFloat16}};
inline constexpr Number kIntegers[] = {{DType::kInt32}, {DType::kInt64}};
inline constexpr Number kQuantized[] = {{DType::kInt8, true}, {DType::kUint8, true}, {DType::kUint16, true}};
inline constexpr Number kReals[] = {kFloats[0], kFloats[1], kQuantized[0], kQuantized[1], kQuantized[2]};
inline constexpr Number kEveryKind[] = {kFloats[0],    kFloats[1],   kQuantized[0],
                                        kQuantized[1], kIntegers[0], kIntegers[1]};

}  // namespace triga::conform
