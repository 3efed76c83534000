#pragma once

#include <cstdint>

// The parts of ONNX's file format that Triga reads and writes: for each protobuf message, the numbers of its fields.
namespace triga::onnx {

struct ModelField {
  enum : uint8_t {
    kIrVersion = 1,
    kProducerName = 2,
    kProducerVersion = 3,
    kGraph = 7,
    kOpset = 8,
    kMetadata = 14,
    kFunction = 25
  };
};
struct OpsetField {
  enum : uint8_t { kDomain = 1, kVersion = 2 };
};
struct EntryField {
  enum : uint8_t { kKey = 1, kValue = 2 };
};
struct GraphField {
  enum : uint8_t {
    kNode = 1,
    kName = 2,
    kInitializer = 5,
    kInput = 11,
    kOutput = 12,
    kValueInfo = 13,
    kSparseInitializer = 15
  };
};
struct FunctionField {
  enum : uint8_t {
    kName = 1,
    kInput = 4,
    kOutput = 5,
    kNode = 7,
    kOpset = 9,
    kDomain = 10,
    kDefault = 11,
    kOverload = 13
  };
};
struct NodeField {
  enum : uint8_t { kInput = 1, kOutput = 2, kName = 3, kType = 4, kAttribute = 5, kDomain = 7, kOverload = 8 };
};
struct AttributeField {
  enum : uint8_t {
    kName = 1,
    kFloat = 2,
    kInt = 3,
    kString = 4,
    kTensor = 5,
    kGraph = 6,
    kFloats = 7,
    kInts = 8,
    kStrings = 9,
    kKind = 20,
    kReference = 21,
    kSparseTensor = 22
  };
};
struct TensorField {
  enum : uint8_t {
    kLengths = 1,
    kType = 2,
    kFloats = 4,
    kInt32s = 5,
    kInt64s = 7,
    kName = 8,
    kRaw = 9,
    kDoubles = 10,
    kUint64s = 11,
    kExternal = 13,
    kLocation = 14
  };
};
struct SparseTensorField {
  enum : uint8_t { kValues = 1, kIndices = 2, kLengths = 3 };
};
struct ValueField {
  enum : uint8_t { kName = 1, kType = 2 };
};
struct TypeField {
  enum : uint8_t { kTensor = 1, kOptional = 9 };
};
struct OptionalTypeField {
  enum : uint8_t { kType = 1 };
};
struct TensorTypeField {
  enum : uint8_t { kElementType = 1, kShape = 2 };
};
struct ShapeField {
  enum : uint8_t { kAxis = 1 };
};
struct AxisField {
  enum : uint8_t { kLength = 1, kName = 2 };
};

enum class AttributeKind : uint8_t {
  kUndefined = 0,
  kFloat = 1,
  kInt = 2,
  kString = 3,
  kTensor = 4,
  kGraph = 5,
  kFloats = 6,
  kInts = 7,
  kStrings = 8,
  kSparseTensor = 11,
};

}  // namespace triga::onnx
