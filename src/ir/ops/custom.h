#pragma once

#include <string>

#include "ir/attributes.h"

namespace triga {

/// (x...) -> whatever the application's operator of this name computes. The session runs it, since only the session
/// has the application's kernels; evaluating it anywhere else is an error.
struct Custom {
  static constexpr OpTraits kTraits{.name = "Custom",
                                    .required_inputs = 0,
                                    .most_inputs = kAnyNumber,
                                    .most_outputs = kAnyNumber,
                                    .reads = Reads::kStorage};
  void Fields(auto& field) {
    field("name", name);
    field("output_types", output_types);
    field.Prefixed("attribute", attributes);
  }
  /// Gives the declared types, unranked.
  void Infer(Operands in, OutputTypes out) const;
  void Evaluate(Operands in, DynamicContext& context) const;

  std::string name;                   ///< "domain::Type" from ONNX, or TFLite's custom code.
  Ints output_types;                  ///< A DType for each output.
  std::vector<Attribute> attributes;  ///< As the user's model has them.
};

/// What a reader needs to know of the application's operators.
class CustomOpCatalog {
 public:
  virtual bool Contains(std::string_view name) const = 0;

  /// Asks the operator's shape function for its output types. Unknown lengths are given to it as 1.
  virtual Ints OutputTypesOf(const Custom& op, Operands inputs, size_t outputs) const = 0;

 protected:
  ~CustomOpCatalog() = default;
};

}  // namespace triga
