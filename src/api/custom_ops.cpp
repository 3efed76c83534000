#include "api/custom_ops.h"

#include <algorithm>
#include <cstring>
#include <optional>

#include "api/c_tensor.h"
#include "base/error.h"
#include "base/os/library.h"
#include "triga/custom_op.h"

namespace triga {
namespace {

/// Nothing for a kind of value that the C API cannot show.
std::optional<triga_custom_attribute> AttributeToC(const Attribute& attribute) {
  const char* name = attribute.name.c_str();
  const Attribute::Value* value = &attribute.value;
  if (const auto* number = std::get_if<int64_t>(value)) return {{name, TRIGA_CUSTOM_INT, 1, number}};
  if (const auto* number = std::get_if<float>(value)) return {{name, TRIGA_CUSTOM_FLOAT, 1, number}};
  if (const auto* text = std::get_if<std::string>(value))
    return {{name, TRIGA_CUSTOM_STRING, text->size(), text->data()}};
  if (const auto* list = std::get_if<Ints>(value)) return {{name, TRIGA_CUSTOM_INTS, list->size(), list->data()}};
  if (const auto* list = std::get_if<std::vector<float>>(value)) {
    return {{name, TRIGA_CUSTOM_FLOATS, list->size(), list->data()}};
  }
  return std::nullopt;
}

void Require(const char* failure) {
  if (failure != nullptr) throw Error(ErrorCode::kInvalidArgument, failure);
}

void Convert(Operands views, std::vector<triga_tensor>& tensors) {
  tensors.resize(views.size());
  std::ranges::transform(views, tensors.begin(), ToC);
}

class CKernel final : public CustomKernel {
 public:
  CKernel(const triga_custom_op& op, const Custom& custom) : op_(op) {
    for (const Attribute& attribute : custom.attributes) {
      if (const auto shown = AttributeToC(attribute)) attributes_.push_back(*shown);
    }
  }

  ~CKernel() override {
    if (state_ && op_.create != nullptr && op_.destroy != nullptr) op_.destroy(*state_);
  }

  void Infer(Operands inputs, OutputTypes outputs) override {
    Convert(inputs, inputs_);
    outputs_.assign(outputs.size(), {});
    const triga_custom_node node = Node();
    Require(op_.infer(op_.user_data, &node, inputs_.data(), outputs_.data()));
    try {
      std::ranges::transform(outputs_, outputs.begin(), TypeFromC);
    } catch (const Error& error) {
      throw error.At("an output of its shape function");
    }
  }

  void Run(Operands inputs, Operands outputs) override {
    Convert(inputs, inputs_);
    Convert(outputs, outputs_);
    const triga_custom_node node = Node();
    if (!state_) {
      void* state = op_.user_data;
      if (op_.create != nullptr) Require(op_.create(op_.user_data, &node, &state));
      state_ = state;
    }
    Require(op_.run(*state_, &node, inputs_.data(), outputs_.data()));
  }

 private:
  triga_custom_node Node() const { return {inputs_.size(), outputs_.size(), attributes_.size(), attributes_.data()}; }

  triga_custom_op op_;
  std::optional<void*> state_;
  std::vector<triga_custom_attribute> attributes_;
  std::vector<triga_tensor> inputs_;
  std::vector<triga_tensor> outputs_;
};

}  // namespace

void AddCustomOp(CustomOps& custom_ops, const triga_custom_op& definition) {
  constexpr size_t kFirstSize = offsetof(triga_custom_op, destroy) + sizeof(definition.destroy);
  if (definition.struct_size < kFirstSize) InvalidArgument("set struct_size to sizeof(triga_custom_op)");
  triga_custom_op op{};
  std::memcpy(&op, &definition, std::min(definition.struct_size, sizeof op));
  if (op.name == nullptr || op.infer == nullptr || op.run == nullptr) {
    InvalidArgument("a custom operator needs a name, an infer function and a run function");
  }
  custom_ops.Add(op.name, [op](const Custom& node) { return std::make_unique<CKernel>(op, node); });
}

void LoadCustomOps(CustomOps& custom_ops, const std::string& library_path) {
  // A bare name means the file here, as for any other path, and not one on the loader's search path.
  const os::Library library(library_path.find('/') == std::string::npos ? "./" + library_path : library_path);
  auto* const definition_at = library.Find<decltype(triga_custom_ops)>("triga_custom_ops");
  if (definition_at == nullptr) InvalidArgument("{} does not define triga_custom_ops", library_path);
  for (size_t index = 0; const triga_custom_op* definition = definition_at(index); ++index) {
    AddCustomOp(custom_ops, *definition);
  }
}

}  // namespace triga
