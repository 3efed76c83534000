#include "bridges/tflite/draft.h"

#include <flatbuffers/flatbuffers.h>

#include <set>

#include "foreign/tflite/builtins.h"
#include "foreign/tflite/slots.h"

namespace triga::bridge {
namespace {

using Offset = flatbuffers::Offset<void>;

/// Weights start on a cache line, so that Triga reads them in place.
size_t AlignWeights(size_t offset) { return (offset + 63) / 64 * 64; }

/// Writes the FlatBuffer. The weights follow it, where its limit of 2 GB does not bind them.
class Encoder {
 public:
  Encoder(const Draft& draft, size_t weights_start) : end_(weights_start) {
    builder_.ForceDefaults(true);
    buffers_.push_back(Table({}));  // The first stands for no data.
    std::vector<Offset> tensors, codes, operators;
    for (const auto& [number, tensor] : draft.tensors) {
      indices_[number] = static_cast<int32_t>(tensors.size());
      tensors.push_back(Encode(tensor));
    }
    for (const DraftOperator& op : draft.operators) {
      operators.push_back(Encode(op, static_cast<int32_t>(codes.size())));
      codes.push_back(EncodeCode(op));
    }
    const Offset subgraph = Table({{tflite::subgraph::kTensors, List(tensors)},
                                   {tflite::subgraph::kInputs, Indices(draft.inputs)},
                                   {tflite::subgraph::kOutputs, Indices(draft.outputs)},
                                   {tflite::subgraph::kOperators, List(operators)}});
    builder_.Finish(Table({{tflite::model::kVersion, int32_t{tflite::kSchemaVersion}},
                           {tflite::model::kOperatorCodes, List(codes)},
                           {tflite::model::kSubgraphs, List(std::vector{subgraph})},
                           {tflite::model::kBuffers, List(buffers_)}}),
                    "TFL3");
  }

  std::string_view bytes() const {
    return {reinterpret_cast<const char*>(builder_.GetBufferPointer()), builder_.GetSize()};
  }
  /// Of the whole file.
  size_t size() const { return end_; }

 private:
  struct Field {
    int slot;
    std::variant<Offset, uint8_t, int8_t, int32_t, uint64_t, float> value;
  };

  void Add(flatbuffers::voffset_t place, Offset child) { builder_.AddOffset(place, child); }
  template <class Scalar>
  void Add(flatbuffers::voffset_t place, Scalar value) {
    builder_.AddElement<Scalar>(place, value, 0);
  }

  Offset Table(const std::vector<Field>& fields) {
    const flatbuffers::uoffset_t start = builder_.StartTable();
    for (const Field& field : fields) {
      std::visit([&](auto value) { Add(flatbuffers::FieldIndexToOffset(field.slot), value); }, field.value);
    }
    return builder_.EndTable(start);
  }

  template <class T>
  Offset List(const std::vector<T>& values) {
    return builder_.CreateVector(values).Union();
  }

  Offset Text(const std::string& text) { return builder_.CreateString(text).Union(); }

  Offset Indices(Int32s tensors) {
    for (int32_t& tensor : tensors) tensor = tensor == -1 ? -1 : indices_.at(tensor);
    return List(tensors);
  }

  int32_t AddBuffer(Bytes data) {
    const uint64_t offset = AlignWeights(end_);
    end_ = offset + data.size();
    buffers_.push_back(Table({{tflite::buffer::kOffset, offset}, {tflite::buffer::kSize, uint64_t{data.size()}}}));
    return static_cast<int32_t>(buffers_.size() - 1);
  }

  Offset Encode(const Sparsity& sparsity) {
    constexpr uint8_t kInt32Indices = 1;
    std::vector<Offset> levels;
    for (const Sparsity::Level& level : sparsity.levels) {
      levels.push_back(Table({{tflite::level_slot::kCompressed, uint8_t{level.compressed}},
                              {tflite::level_slot::kDenseLength, level.dense_length},
                              {tflite::level_slot::kStartsType, kInt32Indices},
                              {tflite::level_slot::kStarts, Table({{0, List(level.starts)}})},
                              {tflite::level_slot::kIndicesType, kInt32Indices},
                              {tflite::level_slot::kIndices, Table({{0, List(level.indices)}})}}));
    }
    return Table({{tflite::sparsity_slot::kOrder, List(sparsity.order)},
                  {tflite::sparsity_slot::kBlockedAxes, List(sparsity.blocked_axes)},
                  {tflite::sparsity_slot::kLevels, List(levels)}});
  }

  Offset Encode(const DraftTensor& tensor) {
    const Offset quantization = Table({{tflite::quantization_slot::kScales, List(tensor.scales)},
                                       {tflite::quantization_slot::kZeroPoints, List(tensor.zero_points)},
                                       {tflite::quantization_slot::kAxis, tensor.quantized_axis}});
    return Table({{tflite::tensor_slot::kShape, List(tensor.shape)},
                  {tflite::tensor_slot::kType, static_cast<int8_t>(tensor.type)},
                  {tflite::tensor_slot::kBuffer, tensor.data ? AddBuffer(*tensor.data) : 0},
                  {tflite::tensor_slot::kName, Text(tensor.name)},
                  {tflite::tensor_slot::kQuantization, quantization},
                  {tflite::tensor_slot::kSparsity, tensor.sparsity ? Encode(*tensor.sparsity) : Offset()}});
  }

  Offset EncodeCode(const DraftOperator& op) {
    if (!op.custom_options) return Table({{tflite::code::kBuiltin, tflite::BuiltinCode(op.name)}});
    return Table({{tflite::code::kBuiltin, tflite::kCustomCode}, {tflite::code::kCustom, Text(op.name)}});
  }

  Field OptionField(int slot, const Int32s& values) { return {slot, List(values)}; }
  template <class Scalar>
  Field OptionField(int slot, Scalar value) {
    return {slot, value};
  }

  Offset Encode(const DraftOperator& op, int32_t code) {
    std::vector<Field> options;
    for (const auto& option : op.options) {
      options.push_back(std::visit([&](const auto& value) { return OptionField(option.first, value); }, option.second));
    }
    const Bytes custom = op.custom_options.value_or(Bytes());
    const auto* custom_start = reinterpret_cast<const uint8_t*>(custom.data());
    return Table({{tflite::operation::kCode, code},
                  {tflite::operation::kInputs, Indices(op.inputs)},
                  {tflite::operation::kOutputs, Indices(op.outputs)},
                  {tflite::operation::kOptionsType, static_cast<uint8_t>(op.options_table)},
                  {tflite::operation::kOptions, Table(options)},
                  {tflite::operation::kCustomOptions, List(std::vector(custom_start, custom_start + custom.size()))}});
  }

  flatbuffers::FlatBufferBuilder builder_;
  std::map<int32_t, int32_t> indices_;
  std::vector<Offset> buffers_;
  size_t end_;
};

}  // namespace

void Draft::FindPorts() {
  std::set<int32_t> given{-1};
  std::set<int32_t> unread;
  inputs.clear();
  for (const DraftOperator& op : operators) {
    for (const int32_t input : op.inputs) {
      if (given.insert(input).second && !tensors.at(input).data) inputs.push_back(input);
      unread.erase(input);
    }
    given.insert(op.outputs.begin(), op.outputs.end());
    unread.insert(op.outputs.begin(), op.outputs.end());
  }
  outputs.assign(unread.begin(), unread.end());
}

std::string Draft::Write() const {
  // The FlatBuffer says where it ends, and its size does not depend on what it says.
  const Encoder encoder(*this, Encoder(*this, 0).bytes().size());
  std::string file;
  file.reserve(encoder.size());
  file += encoder.bytes();
  for (const auto& [number, tensor] : tensors) {
    if (!tensor.data) continue;
    file.resize(AlignWeights(file.size()));
    file.append(reinterpret_cast<const char*>(tensor.data->data()), tensor.data->size());
  }
  return file;
}

}  // namespace triga::bridge
