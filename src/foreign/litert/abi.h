#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

// The part of LiteRT's C ABI that a delegate uses. A struct that only the host allocates ends at the last field that
// Triga reads, unless it is an element of an array.
namespace triga::litert {

struct Context;
struct Delegate;

enum class Status : int32_t { kOk, kError };

/// A count, and after it that many elements.
template <class T>
struct Array {
  std::span<const T> values() const { return {reinterpret_cast<const T*>(this + 1), static_cast<size_t>(size)}; }

  int32_t size;
};
using IntArray = Array<int32_t>;

/// Not numbered as in the file.
enum class Type : int32_t {
  kFloat32 = 1,
  kInt32 = 2,
  kUint8 = 3,
  kInt64 = 4,
  kBool = 6,
  kInt16 = 7,
  kInt8 = 9,
  kFloat16 = 10,
  kFloat64 = 11,
  kUint64 = 13,
  kUint32 = 16,
  kUint16 = 17,
  kInt4 = 18,
};

enum class Allocation : int32_t {
  kConstant = 1,
  kDynamic = 4,  ///< Allocated each time that it is resized, so also while the graph runs.
};

enum class QuantizationKind : int32_t { kNone, kAffine };

struct AffineQuantization {
  const Array<float>* scales;
  const IntArray* zero_points;
  int32_t axis;
};

struct SparseLevel {
  int32_t compressed;
  int32_t dense_length;
  const IntArray* starts;
  const IntArray* indices;
};

struct Sparsity {
  const IntArray* order;
  const IntArray* blocked_axes;
  const SparseLevel* levels;
  int32_t level_count;
};

struct Tensor {
  Type type;
  void* data;
  const IntArray* shape;
  float first_scale;
  int32_t first_zero_point;
  Allocation allocation;
  size_t bytes;
  const void* allocator;
  const char* name;
  Delegate* delegate;
  int32_t buffer_handle;
  bool data_is_stale;
  bool is_variable;
  QuantizationKind quantization_kind;
  const AffineQuantization* quantization;
  const Sparsity* sparsity;
  const IntArray* shape_signature;
};
static_assert(sizeof(void*) != 8 || sizeof(Tensor) == 112);

struct Node {
  const IntArray* inputs;  ///< -1 for an omitted one.
  const IntArray* outputs;
  const IntArray* intermediates;
  const IntArray* temporaries;
  void* user_data;
  const void* builtin_options;  ///< A C struct that depends on the operator, or null.
  const void* custom_options;
  int32_t custom_options_size;
};

/// An operator's kernel.
struct Registration {
  void* (*init)(Context*, const char* parameters, size_t size);  ///< Returns the node's user data.
  void (*free)(Context*, void* user_data);
  Status (*prepare)(Context*, Node*);
  Status (*invoke)(Context*, Node*);
  void* profiling_text;
  int32_t builtin_code;
  const char* custom_name;
  int32_t version;
  void* external_registration;
  void* asynchronous_kernel;
  uint64_t in_place_operands;
  void* reserved[4];  ///< Zeros, for whatever a later LiteRT adds and reads.
};

/// What the `init` of a delegate's kernel is given.
struct DelegateParameters {
  Delegate* delegate;
  const IntArray* nodes;
  const IntArray* inputs;
  const IntArray* outputs;
};

/// One subgraph.
struct Context {
  size_t tensor_count;
  Status (*get_execution_plan)(Context*, const IntArray** nodes);
  Tensor* tensors;  ///< May move between calls.
  void* implementation;
  /// Takes `shape`, which must come from malloc.
  Status (*resize_tensor)(Context*, Tensor*, IntArray* shape);
  void (*report_error)(Context*, const char* format, ...);
  void* add_tensors;
  Status (*get_node)(Context*, int32_t index, const Node**, const Registration**);
  /// Splits `nodes` into groups that can each run without a break, and calls `init` for each.
  Status (*replace_nodes)(Context*, Registration kernel, const IntArray* nodes, Delegate*);
  int32_t recommended_threads;  ///< -1 if the application has not said.
};

/// The delegate stays in place when inputs are resized, and takes graphs whose shapes depend on data.
inline constexpr int64_t kAllowDynamicTensors = 1;

struct Delegate {
  void* data;
  Status (*prepare)(Context*, Delegate*);
  void* buffer_handle_functions[3];
  int64_t flags;
  void* opaque_builder;
  void* reserved[4];
};

}  // namespace triga::litert
