#pragma once

#include <memory>
#include <span>
#include <string_view>

#include "ir/tensor.h"

namespace triga {

class Graph;

/// A node's operands. An index past the end gives an omitted one, so trailing optional operands need no check.
class Operands {
 public:
  Operands(std::span<const TensorView> views) : views_(views) {}
  Operands(const std::vector<TensorView>& views) : views_(views) {}

  const TensorView& operator[](size_t index) const { return index < views_.size() ? views_[index] : kOmitted; }
  size_t size() const { return views_.size(); }
  auto begin() const { return views_.begin(); }
  auto end() const { return views_.end(); }
  std::span<const TensorView> span() const { return views_; }

 private:
  static constexpr TensorView kOmitted{};
  std::span<const TensorView> views_;
};

/// Where a shape rule writes the dtype and shape of each output that the node has.
using OutputTypes = std::span<TensorView>;

/// What an operator does with the elements of its operands.
enum class Reads : uint8_t {
  /// It computes on real numbers. Quantized and float16 operands reach its shape rule and loop as float32, and its
  /// results are converted to the type of their tensor, so no operator spells out a quantized variant.
  kValues,
  /// It moves elements without looking at them. A quantized output has the quantization of the data operands.
  kElements,
  /// It sees operands as they are stored.
  kStorage,
};

inline constexpr int kAnyNumber = 1 << 20;

struct OpTraits {
  std::string_view name;  ///< As packages and vendors' drivers see it, so a released name never changes.
  int required_inputs = 1;
  int most_inputs = required_inputs;
  int most_outputs = 1;
  Reads reads = Reads::kValues;
  /// Bit i is set if the shape rule needs the values of input i, not only its shape.
  uint32_t shape_operands = 0;
};

/// What an operator may ask of whoever runs it, when its output shapes are known only once it has run.
class DynamicContext {
 public:
  /// Memory for output `index`, of the tensor's type. A second call for an index may discard what the first gave.
  virtual TensorView Allocate(size_t index, const Shape& shape) = 0;

  /// Runs a graph held by this operator. The results are valid until the next call but one, so they can be the
  /// inputs of the next. Throws kCancelled if the run was cancelled.
  virtual std::span<const TensorView> Run(const Graph& body, std::span<const TensorView> inputs) = 0;

 protected:
  ~DynamicContext() = default;
};

struct OpDefinition;

/// An operator with its attributes, as a cheap, immutable value. It holds any struct listed in ir/ops/all.h.
///
/// Each of those structs has
///   kTraits              its OpTraits;
///   Fields(field)        which calls field(name, member) for each attribute, if it has any;
///   Infer(in, out)       its shape rule, which checks everything that the loop or a driver's kernel relies on. It
///                        accepts unknown lengths, ranks and values, and says as much as follows from what is known;
///   Evaluate(in, out)    its reference loop, given outputs of the inferred shapes, or
///   Evaluate(in, context) if those depend on the data, which makes the operator dynamic.
/// Neither names the node in its errors; the caller does.
class Op {
 public:
  template <class T>
    requires requires { T::kTraits; }
  Op(const T& attributes) : Op(T::kTraits.name, &attributes) {}
  Op(const OpDefinition& definition, std::shared_ptr<const void> attributes);

  const OpTraits& traits() const { return *traits_; }
  std::string_view name() const { return traits_->name; }
  const OpDefinition& definition() const { return *definition_; }
  const void* attributes() const { return attributes_.get(); }

  template <class T>
  bool Is() const {
    return traits_ == &T::kTraits;
  }

  /// The attributes if this is a T, otherwise null.
  template <class T>
  const T* As() const {
    return Is<T>() ? static_cast<const T*>(attributes_.get()) : nullptr;
  }

  /// Whether the output shapes are known only after running. The session runs such nodes itself, between regions.
  bool dynamic() const;

 private:
  Op(std::string_view name, const void* attributes);

  const OpDefinition* definition_;
  const OpTraits* traits_;
  std::shared_ptr<const void> attributes_;
};

}  // namespace triga
