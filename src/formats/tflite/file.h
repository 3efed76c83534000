#pragma once

#include <memory>
#include <string>
#include <vector>

#include "foreign/tflite/options.h"
#include "formats/tflite/table.h"

// The structure of a TFLite or Circle file. Every index in it has been checked.
namespace triga::tflite {

struct Operator {
  template <class T>
  T Get(const Option<T>& option) const {
    return OptionsIf(option.table).Scalar(option.slot, option.fallback);
  }

  template <class T>
  std::vector<T> Get(const ListOption<T>& option) const {
    return OptionsIf(option.table).template Vector<T>(option.slot);
  }

  Table OptionsIf(int table) const { return table == options_table ? options : Table(); }

  std::string name;  ///< "CONV_2D", or a custom operator's code.
  bool custom = false;
  std::vector<int32_t> inputs;  ///< -1 for an omitted one.
  std::vector<int32_t> outputs;
  int options_table = 0;
  Table options;
  Bytes custom_options;
};

struct Subgraph {
  std::vector<Table> tensors;
  std::vector<int32_t> inputs;
  std::vector<int32_t> outputs;
  std::vector<Operator> operators;
};

struct NamedTensor {
  std::string name;
  int32_t index = 0;
};

struct Signature {
  std::string key;
  int32_t subgraph = 0;
  std::vector<NamedTensor> inputs;
  std::vector<NamedTensor> outputs;
};

struct File {
  /// Throws kInvalidModel.
  explicit File(Blob contents);

  /// Throws kInvalidModel if there is none.
  const Subgraph& SubgraphAt(int64_t index) const;
  /// Empty for a tensor that is no constant.
  Blob BufferAt(uint32_t index) const;

  Blob bytes;
  std::unique_ptr<Allowance> allowance = std::make_unique<Allowance>(bytes.size());
  bool circle = false;
  std::string description;
  std::vector<Table> buffers;
  std::vector<Subgraph> subgraphs;  ///< One at least.
  std::vector<Signature> signatures;
};

}  // namespace triga::tflite
