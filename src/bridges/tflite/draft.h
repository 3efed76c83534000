#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "foreign/tflite/options.h"

// A TFLite model of one subgraph, on its way to Triga's reader.
namespace triga::bridge {

using Bytes = std::span<const std::byte>;
using Int32s = std::vector<int32_t>;

/// Numbered as in the file.
enum class ElementType : int8_t {
  kFloat32 = 0,
  kFloat16 = 1,
  kInt32 = 2,
  kUint8 = 3,
  kInt64 = 4,
  kBool = 6,
  kInt16 = 7,
  kInt8 = 9,
  kFloat64 = 10,
  kUint64 = 12,
  kUint32 = 15,
  kUint16 = 16,
  kInt4 = 17,
};

struct Sparsity {
  struct Level {
    bool compressed = false;
    int32_t dense_length = 0;
    Int32s starts;
    Int32s indices;
  };
  Int32s order;
  Int32s blocked_axes;
  std::vector<Level> levels;
};

struct DraftTensor {
  std::string name;
  ElementType type = ElementType::kFloat32;
  Int32s shape;  ///< -1 for a length that varies. The reader infers the shapes of results.
  std::vector<float> scales;
  std::vector<int64_t> zero_points;
  int32_t quantized_axis = 0;
  std::optional<Bytes> data;  ///< Of a constant. Borrowed until the draft is written.
  std::optional<Sparsity> sparsity;
};

struct DraftOperator {
  template <class T>
  DraftOperator& Set(const tflite::Option<T>& option, std::type_identity_t<T> value) {
    options_table = option.table;
    options[option.slot] = value;
    return *this;
  }

  DraftOperator& Set(const tflite::ListOption<int32_t>& option, const Int32s& values) {
    options_table = option.table;
    options[option.slot] = values;
    return *this;
  }

  std::string name;  ///< "CONV_2D", or a custom operator's code.
  Int32s inputs;     ///< -1 for an omitted one.
  Int32s outputs;
  std::optional<Bytes> custom_options;  ///< Present for a custom operator.
  int options_table = 0;
  std::map<int, std::variant<uint8_t, int8_t, int32_t, float, Int32s>> options;  ///< By slot.
};

struct Draft {
  /// Makes inputs of what the operators read and nothing here gives, and outputs of the results that none reads.
  void FindPorts();

  /// The contents of a .tflite file.
  std::string Write() const;

  std::map<int32_t, DraftTensor> tensors;  ///< Under any numbers but -1.
  std::vector<DraftOperator> operators;    ///< In an order in which they can run.
  Int32s inputs;
  Int32s outputs;
};

}  // namespace triga::bridge
