#include "runtime/shape_list.h"

#include <algorithm>
#include <bit>

#include "base/error.h"
#include "base/whole_number.h"
#include "ir/model_inputs.h"

namespace triga {
namespace {

// With an input's name after them, the keys of "1x32 1x64" and of "1=0". A value is written as the bits of a double.
constexpr std::string_view kShapesKey = "triga.shapes.";
constexpr std::string_view kPaddingKey = "triga.padding.";
constexpr size_t kMostListedShapes = 64;

void RequireFittingInput(const Model& model, const std::string& name, const ShapeList::Input& input, size_t count) {
  if (input.shapes.empty())
    InvalidArgument("input \"{}\" is to be padded, but has no list of shapes to be padded to", name);
  if (input.shapes.size() != count)
    InvalidArgument("every input with several shapes needs as many as the others; \"{}\" has {}", name,
                    input.shapes.size());
  if (count > kMostListedShapes) InvalidArgument("{} shapes are listed, and the limit is {}", count, kMostListedShapes);
  for (const Shape& shape : input.shapes) {
    RequireFittingShape(model, name, shape);
    for (const auto& [axis, value] : input.padding) {
      if (axis < 0 || axis >= shape.rank()) InvalidArgument("input \"{}\" has no axis {} to pad", name, axis);
    }
  }
  const auto is_dynamic = [](const Node& node) { return node.op.dynamic(); };
  const auto dynamic = std::ranges::find_if(model.graph.nodes, is_dynamic);
  if (!input.padding.empty() && dynamic != model.graph.nodes.end()) {
    InvalidArgument("inputs cannot be padded: past {}, shapes depend on data, so outputs could not be cropped",
                    *dynamic);
  }
}

void RequireFittingList(const Model& model, const ShapeList& list) {
  for (const auto& [name, input] : list.inputs) RequireFittingInput(model, name, input, list.size());
}

template <class Number>
Number StoredNumber(std::string_view text) {
  const std::optional<Number> number = WholeNumber<Number>(text);
  if (!number) InvalidModel("its list of shapes holds \"{}\"", text);
  return *number;
}

}  // namespace

void StoreShapeList(const ShapeList& list, Model& model) {
  if (list.inputs.empty()) return;
  RequireFittingList(model, list);
  std::erase_if(model.metadata, [](const auto& entry) {
    return entry.first.starts_with(kShapesKey) || entry.first.starts_with(kPaddingKey);
  });
  for (const auto& [name, input] : list.inputs) {
    std::vector<std::string> words;
    for (const Shape& shape : input.shapes) words.push_back(Join(shape, "x"));
    model.metadata[fmt::format("{}{}", kShapesKey, name)] = Join(words, " ");
    words.clear();
    for (const auto& [axis, value] : input.padding)
      words.push_back(fmt::format("{}={}", axis, std::bit_cast<uint64_t>(value)));
    if (!words.empty()) model.metadata[fmt::format("{}{}", kPaddingKey, name)] = Join(words, " ");
  }
}

ShapeList ShapeListOf(const Model& model) {
  ShapeList list;
  for (const auto& [key, text] : model.metadata) {
    if (!key.starts_with(kShapesKey) && !key.starts_with(kPaddingKey)) continue;
    for (const std::string_view word : Split(text, ' ')) {
      if (key.starts_with(kShapesKey)) {
        Shape& shape = list.inputs[key.substr(kShapesKey.size())].shapes.emplace_back();
        for (const std::string_view length : Split(word, 'x')) shape.push_back(StoredNumber<int64_t>(length));
      } else {
        const std::vector<std::string_view> sides = Split(word, '=');
        list.inputs[key.substr(kPaddingKey.size())].padding[StoredNumber<int64_t>(sides.front())] =
            std::bit_cast<double>(StoredNumber<uint64_t>(sides.back()));
      }
    }
  }
  RequireFittingList(model, list);
  return list;
}

}  // namespace triga
