#pragma once

#include <cstdint>

// The slots of the tables of a TFLite file.
namespace triga::tflite {

inline constexpr uint32_t kSchemaVersion = 3;

namespace model {
enum : uint8_t { kVersion, kOperatorCodes, kSubgraphs, kDescription, kBuffers, kSignatures = 7 };
}
namespace code {
enum : uint8_t { kShortBuiltin, kCustom, kBuiltin = 3 };
}
namespace subgraph {
enum : uint8_t { kTensors, kInputs, kOutputs, kOperators };
}
namespace operation {
enum : uint8_t {
  kCode,
  kInputs,
  kOutputs,
  kOptionsType,
  kOptions,
  kCustomOptions,
  kLargeOptionsOffset = 9,
  kLargeOptionsSize,
  kSecondOptionsType,
  kSecondOptions
};
}  // namespace operation
namespace buffer {
enum : uint8_t { kData, kOffset, kSize };
}
namespace signature {
enum : uint8_t { kInputs, kOutputs, kKey, kSubgraph = 4 };
enum : uint8_t { kTensorName, kTensorIndex };
}  // namespace signature
namespace tensor_slot {
enum : uint8_t { kShape, kType, kBuffer, kName, kQuantization, kIsVariable, kSparsity, kSignature, kStorage = 10 };
}
namespace quantization_slot {
enum : uint8_t { kScales = 2, kZeroPoints, kDetailsType, kAxis = 6 };
}
namespace sparsity_slot {
enum : uint8_t { kOrder, kBlockedAxes, kLevels };
}
namespace level_slot {
enum : uint8_t { kCompressed, kDenseLength, kStartsType, kStarts, kIndicesType, kIndices };
}

}  // namespace triga::tflite
