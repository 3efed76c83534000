#pragma once

#include <deque>

#include "bridges/nnapi/model.h"

namespace triga::bridge {

/// A model's translation so far. Each operand is the tensor of its own number, and others follow.
struct Workpiece {
  explicit Workpiece(const Model& model);

  Draft draft;
  std::deque<std::vector<std::byte>> constants;  ///< The data of those others.
};

/// A tensor of the draft.
using Id = int32_t;

/// One operation while it is translated. Its inputs are taken in order, and whatever does not fit is declined.
class Call {
 public:
  Call(const Model& model, size_t index, const char* name, Workpiece& work)
      : model_(model), operation_(model.operations()[index]), index_(index), name_(name), work_(work) {}

  /// TFLite's name for the operator that does most of the work.
  const char* name() const { return name_; }
  const Operation& operation() const { return operation_; }
  const DraftTensor& operator[](Id tensor) const { return work_.draft.tensors.at(tensor); }
  Id output() const { return static_cast<Id>(operation_.outputs[0]); }

  size_t remaining() const { return operation_.inputs.size() - next_; }
  /// Whether the input that comes `ahead` places after the next exists and has that type.
  bool NextIs(nnapi::OperandCode code, size_t ahead = 0) const;
  /// Takes the next input if it is absent or has no value.
  bool SkipOmitted();

  Id NextTensor();
  // These must be constants.
  int32_t NextInt();
  float NextReal();
  bool NextBool();
  Int32s NextInts();
  /// As TFLite numbers it too.
  int8_t NextActivation();
  /// False if there are no more inputs.
  bool NextOptionalBool() { return !SkipOmitted() && NextBool(); }

  Id Ints(const Int32s& values) { return Ints(values, {static_cast<int32_t>(values.size())}); }
  Id Ints(const Int32s& values, const Int32s& shape);
  Id Real(float value);
  /// A scalar of the type of `like`. If that is quantized, `value` is the stored integer.
  Id ScalarLike(Id like, float value);

  /// Appends `op` with a new result, which has the type and quantization of `like`.
  Id Add(DraftOperator op, Id like);
  Id Add(DraftOperator op, ElementType type);
  /// Appends `op` with the operation's outputs as its results.
  void Finish(DraftOperator op);

 private:
  const Operand& NextOperand();
  template <class T>
  T NextScalar(nnapi::OperandCode code, const char* kind);
  Id AddTensor(DraftTensor tensor);
  Id AddConstant(DraftTensor tensor, Bytes data);
  DraftTensor TypeOf(Id like) const;

  const Model& model_;
  const Operation& operation_;
  size_t index_;
  const char* name_;
  Workpiece& work_;
  size_t next_ = 0;
};

struct Translator {
  int32_t code;  ///< NNAPI's.
  const char* name;
  void (*translate)(Call&);
};

/// The operations on pictures, which may be laid out NCHW, and the rest.
std::span<const Translator> SpatialTranslators();
std::span<const Translator> TensorTranslators();

}  // namespace triga::bridge
