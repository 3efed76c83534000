#pragma once

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "ir/model.h"

// An ONNX graph before it is encoded. Its values are numbered, and get their final names only at the end.
namespace triga::onnx {

/// A value of a model, in whichever of its graphs.
enum class Ref : int32_t { kOmitted = -1 };
using Refs = std::vector<Ref>;

struct Draft;

struct DraftAttribute {
  std::string name;
  std::variant<int64_t, float, std::string, Ints, std::vector<float>, std::vector<std::string>,
               std::shared_ptr<const Draft>>
      value;
};
using DraftAttributes = std::vector<DraftAttribute>;

struct DraftNode {
  std::string type;  ///< "Type" or "domain::Type".
  std::string name;
  Refs inputs;
  Refs outputs;
  DraftAttributes attributes;
};

/// An input, output or initializer. Only the type, shape and data of `tensor` count.
struct DraftValue {
  Ref ref;
  Tensor tensor;
  std::vector<std::string> axis_names;
};

struct Draft {
  std::vector<DraftNode> nodes;
  std::vector<DraftValue> inputs;
  std::vector<DraftValue> outputs;
  std::vector<DraftValue> initializers;
};

/// What the graphs of a model share.
struct Document {
  Ref NewValue(std::string name = "") {
    names.push_back(std::move(name));
    return static_cast<Ref>(names.size() - 1);
  }
  std::string& NameOf(Ref ref) { return names[static_cast<size_t>(ref)]; }

  int64_t opset = 0;
  std::vector<std::string> names;  ///< Wished for, by Ref. They may be empty or repeat.
  std::map<std::string, std::string> metadata;
};

/// The bytes of the model. The inputs and outputs of `graph` keep their names, and others are made distinct.
std::string Encode(Document document, const Draft& graph);

}  // namespace triga::onnx
