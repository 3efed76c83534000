#include "formats/tflite/file.h"

#include "base/as_text.h"
#include "base/error.h"
#include "foreign/tflite/builtins.h"
#include "foreign/tflite/slots.h"
#include "formats/tflite/reader.h"

namespace triga::tflite {
namespace {

void CheckIndex(int64_t index, size_t count, std::string_view kind) {
  if (index < 0 || index >= static_cast<int64_t>(count)) {
    InvalidModel("the file is damaged: it refers to {} {}, and has {}", kind, index, count);
  }
}

std::vector<int32_t> TensorList(Table table, int slot, const Subgraph& graph, bool may_omit = false) {
  std::vector<int32_t> indices = table.Vector<int32_t>(slot);
  for (const int32_t index : indices) {
    if (index != -1 || !may_omit) CheckIndex(index, graph.tensors.size(), "tensor");
  }
  return indices;
}

/// An Operator with its name alone.
Operator ReadCode(Table table, bool circle) {
  // Old files have only the short code, some new ones only the long, and Circle's own codes are negative.
  const auto short_code = table.Scalar<int8_t>(code::kShortBuiltin);
  const int32_t number =
      short_code < 0 ? short_code : std::max<int32_t>(short_code, table.Scalar<int32_t>(code::kBuiltin));
  if (number == kCustomCode) return {.name = table.Text(code::kCustom), .custom = true};
  return {.name = BuiltinName(number, circle)};
}

Operator ReadOperator(const File& file, Table table, const std::vector<Operator>& codes, const Subgraph& graph) {
  const auto code_index = table.Scalar<uint32_t>(operation::kCode);
  CheckIndex(code_index, codes.size(), "operator code");
  Operator op = codes[code_index];
  table.Spend(op.name.size());
  op.inputs = TensorList(table, operation::kInputs, graph, /*may_omit=*/true);
  op.outputs = TensorList(table, operation::kOutputs, graph);
  const auto second = table.Scalar<uint8_t>(operation::kSecondOptionsType);
  op.options_table = second ? kSecondUnion + second : table.Scalar<uint8_t>(operation::kOptionsType);
  op.options = table.Child(second ? operation::kSecondOptions : operation::kOptions);
  op.custom_options = table.Elements(operation::kCustomOptions);
  if (const auto offset = table.Scalar<uint64_t>(operation::kLargeOptionsOffset); offset > 1) {
    op.custom_options = file.bytes.Slice(offset, table.Scalar<uint64_t>(operation::kLargeOptionsSize)).bytes();
  }
  return op;
}

Subgraph ReadSubgraph(const File& file, Table table, const std::vector<Operator>& codes) {
  Subgraph graph{.tensors = table.Children(subgraph::kTensors)};
  graph.inputs = TensorList(table, subgraph::kInputs, graph);
  graph.outputs = TensorList(table, subgraph::kOutputs, graph);
  for (const Table op : table.Children(subgraph::kOperators)) {
    graph.operators.push_back(ReadOperator(file, op, codes, graph));
  }
  return graph;
}

Signature ReadSignature(const File& file, Table table) {
  const auto index = table.Scalar<int32_t>(signature::kSubgraph);
  const auto tensors_of = [&](int slot) {
    std::vector<NamedTensor> tensors;
    for (const Table entry : table.Children(slot)) {
      tensors.push_back({entry.Text(signature::kTensorName), entry.Scalar<int32_t>(signature::kTensorIndex)});
      CheckIndex(tensors.back().index, file.SubgraphAt(index).tensors.size(), "tensor");
    }
    return tensors;
  };
  return {table.Text(signature::kKey), index, tensors_of(signature::kInputs), tensors_of(signature::kOutputs)};
}

}  // namespace

std::string_view FormatOf(Bytes file) {
  if (file.size() < 8) return {};
  const std::string_view mark = AsText(file).substr(4, 4);
  return mark == "TFL3" ? "tflite" : mark == "CIR0" ? "circle" : "";
}

File::File(Blob contents) : bytes(std::move(contents)), circle(FormatOf(bytes.bytes()) == "circle") {
  if (FormatOf(bytes.bytes()).empty()) InvalidModel("this is neither a TFLite nor a Circle file");
  const Table root = Table::Root(bytes.bytes(), *allowance);
  if (const auto version = root.Scalar<uint32_t>(model::kVersion); version > kSchemaVersion) {
    Unsupported("the file has schema version {}, and Triga reads up to {}", version, kSchemaVersion);
  }
  description = root.Text(model::kDescription);
  buffers = root.Children(model::kBuffers);
  std::vector<Operator> codes;
  for (const Table table : root.Children(model::kOperatorCodes)) codes.push_back(ReadCode(table, circle));
  for (const Table table : root.Children(model::kSubgraphs)) subgraphs.push_back(ReadSubgraph(*this, table, codes));
  if (subgraphs.empty()) InvalidModel("the file holds no graph");
  for (const Table table : root.Children(model::kSignatures)) signatures.push_back(ReadSignature(*this, table));
}

const Subgraph& File::SubgraphAt(int64_t index) const {
  CheckIndex(index, subgraphs.size(), "subgraph");
  return subgraphs[index];
}

Blob File::BufferAt(uint32_t index) const {
  if (index == 0 && buffers.empty()) return {};
  CheckIndex(index, buffers.size(), "buffer");
  const Table table = buffers[index];
  // A model of over 2 GB keeps its weights after the FlatBuffer. An offset of 1 only holds the field's place.
  if (const auto offset = table.Scalar<uint64_t>(buffer::kOffset); offset > 1) {
    return bytes.Slice(offset, table.Scalar<uint64_t>(buffer::kSize));
  }
  const Bytes data = table.Elements(buffer::kData);
  return data.empty() ? Blob() : bytes.Slice(data.data() - bytes.bytes().data(), data.size());
}

}  // namespace triga::tflite
