#pragma once

#include <cstddef>
#include <cstdint>

// The part of librknnrt.so's C ABI that Triga calls, as of release 2.3.2. docs/rockchip.md says how to check it against
// your own copy of Rockchip's headers.
namespace triga::rknn::abi {

#ifdef __arm__
using Handle = uint32_t;
#else
using Handle = uint64_t;
#endif

inline constexpr size_t kMostDims = 16;
inline constexpr size_t kNameBytes = 256;
inline constexpr size_t kMostListedShapes = 512;

enum Status : int {
  kSuccess = 0,
  kFailed = -1,
  kTimeout = -2,
  kDeviceUnavailable = -3,
  kOutOfMemory = -4,
  kInvalidParameter = -5,
  kInvalidModel = -6,
  kInvalidContext = -7,
  kInvalidInput = -8,
  kInvalidOutput = -9,
  kDeviceMismatch = -10,
  kChipMismatch = -13,
};

enum InitFlag : uint32_t {
  kHighPriority = 0,
  kMediumPriority = 1,
  kLowPriority = 2,
  kTimeLayers = 8,
  kKeepNiceness = 0x2000,  ///< Without this the library sets the whole process's nice value to -19.
};

enum class Question : uint32_t {
  kPortCounts = 0,
  kInput = 1,
  kOutput = 2,
  kLayerTimes = 3,
  kVersions = 5,
  kNativeInput = 8,
  kNativeOutput = 9,
  kChannelsLastOutput = 11,
  kListedShapes = 13,
  kCurrentInput = 14,
  kCurrentOutput = 15,
  kCurrentNativeInput = 16,
  kCurrentNativeOutput = 17,
};

enum class Type : uint32_t { kFloat32, kFloat16, kInt8, kUint8, kInt16, kUint16, kInt32, kUint32, kInt64, kBool };
enum class Quantization : uint32_t { kNone, kFixedPoint, kAffine };
/// kBlocked is NC1HWC2: the channels in C1 blocks of C2.
enum class Format : uint32_t { kNchw, kNhwc, kBlocked, kUndefined };
enum class Sync : uint32_t { kToDevice = 1, kFromDevice = 2 };
enum class ProductType : uint32_t { kFloat16ToFloat32 = 1, kInt8ToInt32 = 2 };

inline constexpr int16_t kNativeLayout = 1;

struct PortCounts {
  uint32_t inputs;
  uint32_t outputs;
};

struct Port {
  uint32_t index;
  uint32_t rank;
  uint32_t dims[kMostDims];
  char name[kNameBytes];
  uint32_t elements;
  uint32_t bytes;
  Format format;
  Type type;
  Quantization quantization;
  int8_t fraction_bits;
  int32_t zero_point;
  float scale;
  uint32_t row_stride;  ///< In pixels; 0 means the width.
  uint32_t padded_bytes;
  uint8_t pass_through;  ///< The data is native already, so the library neither normalizes nor converts it.
  uint32_t image_stride;
};

struct ListedShapes {
  uint32_t index;
  uint32_t count;
  Format format;
  char name[kNameBytes];
  uint32_t dims[kMostListedShapes][kMostDims];
  uint32_t rank;
};

struct LayerTimes {
  char* table;
  uint64_t length;
};

struct Versions {
  char library[kNameBytes];
  char kernel_driver[kNameBytes];
};

struct Memory {
  void* address;
  uint64_t physical_address;
  int32_t descriptor;
  int32_t offset;
  uint32_t bytes;
  uint32_t flags;
  void* library_data;
};

struct Input {
  uint32_t index;
  void* data;
  uint32_t bytes;
  uint8_t pass_through;
  Type type;
  Format format;
};

struct Output {
  uint8_t want_float;
  uint8_t preallocated;
  uint32_t index;
  void* data;
  uint32_t bytes;
};

struct Product {
  int32_t m;
  int32_t k;
  int32_t n;
  ProductType type;
  int16_t b_layout;
  int16_t b_quantization;
  int16_t ac_layout;
  int16_t ac_quantization;
  int32_t iommu_domain;
  int16_t group_size;
  int8_t reserved[34];
};

struct Matrix {
  char name[kNameBytes];
  uint32_t rank;
  uint32_t dims[kMostDims];
  uint32_t bytes;
  Type type;
};

struct Matrices {
  Matrix a;
  Matrix b;
  Matrix c;
};

/// F(name without "rknn_", type) for each function. An `extension` is always null.
#define TRIGA_RKNN_FUNCTIONS(F)                                                                           \
  F(init, int(Handle*, void* blob, uint32_t bytes, uint32_t flags, void* extension))                      \
  F(dup_context, int(Handle * original, Handle * copy))                                                   \
  F(destroy, int(Handle))                                                                                 \
  F(query, int(Handle, Question, void* answer, uint32_t bytes))                                           \
  F(set_core_mask, int(Handle, uint32_t mask))                                                            \
  F(set_input_shapes, int(Handle, uint32_t count, Port*))                                                 \
  F(inputs_set, int(Handle, uint32_t count, Input*))                                                      \
  F(run, int(Handle, void* extension))                                                                    \
  F(outputs_get, int(Handle, uint32_t count, Output*, void* extension))                                   \
  F(outputs_release, int(Handle, uint32_t count, Output*))                                                \
  F(create_mem, Memory*(Handle, uint32_t bytes))                                                          \
  F(create_mem_from_fd, Memory*(Handle, int32_t descriptor, void* start, uint32_t bytes, int32_t offset)) \
  F(destroy_mem, int(Handle, Memory*))                                                                    \
  F(set_io_mem, int(Handle, Memory*, Port*))                                                              \
  F(mem_sync, int(Handle, Memory*, Sync))                                                                 \
  F(matmul_create, int(Handle*, Product*, Matrices*))                                                     \
  F(matmul_set_core_mask, int(Handle, uint32_t mask))                                                     \
  F(matmul_set_io_mem, int(Handle, Memory*, Matrix*))                                                     \
  F(matmul_run, int(Handle))                                                                              \
  F(matmul_destroy, int(Handle))

template <class Signature>
using Pointer = Signature*;

struct Functions {
#define TRIGA_DECLARE(name, ...) Pointer<__VA_ARGS__> name = nullptr;
  TRIGA_RKNN_FUNCTIONS(TRIGA_DECLARE)
#undef TRIGA_DECLARE
};

}  // namespace triga::rknn::abi
