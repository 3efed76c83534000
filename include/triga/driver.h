// The interface between Triga and a vendor's driver.
//
// A driver is a shared library, libtriga_driver_NAME.so, that exports one function: triga_driver_entry. It links to
// nothing of Triga's. Triga normally loads it in a separate process, which a driver need not know.
//
// The life of a region, which is a part of a model that the driver has said it supports:
//
//     open -> supports -> compile -> load -> bind -> run, run, ... -> unbind -> unload -> close
//
// Compatibility. A driver built against this header works with every later release. Each struct starts with its own
// `size` and only ever grows at its end, where zero means "as before". Before touching a field that was added after
// version 1, ask TRIGA_DRIVER_HAS. Treat an operator, attribute, type or constant that you do not know as unsupported.
//
// Threads. Calls on one device may come from several threads at once, but never two on the same binding.
// Lifetimes. Triga copies the text that a driver gives it. What Triga passes lasts for the call, unless stated.
//
#ifndef TRIGA_DRIVER_H
#define TRIGA_DRIVER_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/// Rises when fields or constants are added.
#define TRIGA_DRIVER_VERSION 1

/// Whether the struct at `pointer`, perhaps made by an older release, has `field`.
#define TRIGA_DRIVER_HAS(type, pointer, field) ((pointer)->size >= offsetof(type, field) + sizeof((pointer)->field))

typedef int32_t triga_driver_status;
enum {
  TRIGA_DRIVER_OK = 0,
  TRIGA_DRIVER_FAILED = 1,            ///< The work moves to the next device.
  TRIGA_DRIVER_INVALID_ARGUMENT = 2,  ///< The user's option or data is wrong, so no other device would do better.
  TRIGA_DRIVER_CANCELLED = 3          ///< Only after `cancelled` has said so.
};

// ---- Graphs ----

enum {
  TRIGA_DRIVER_FLOAT32 = 1,
  TRIGA_DRIVER_FLOAT16 = 2,
  TRIGA_DRIVER_FLOAT64 = 3,
  TRIGA_DRIVER_INT8 = 4,
  TRIGA_DRIVER_UINT8 = 5,
  TRIGA_DRIVER_INT16 = 6,
  TRIGA_DRIVER_UINT16 = 7,
  TRIGA_DRIVER_INT32 = 8,
  TRIGA_DRIVER_UINT32 = 9,
  TRIGA_DRIVER_INT64 = 10,
  TRIGA_DRIVER_UINT64 = 11,
  TRIGA_DRIVER_BOOL = 12
};

/// A length or rank that depends on the inputs, and the index of an omitted operand.
enum { TRIGA_DRIVER_UNKNOWN = -1, TRIGA_DRIVER_OMITTED = -1 };

/// Constants of fewer bytes than this, such as shapes and axes, always come with their data.
enum { TRIGA_DRIVER_LARGE_CONSTANT = 4096 };

/// A dense, row-major tensor. Convolution and pooling are channels-last.
typedef struct triga_driver_tensor {
  size_t size;
  const char* name;  ///< In the user's model, or empty.
  int32_t type;
  int32_t rank;
  const int64_t* shape;
  uint64_t bytes;    ///< 0 while the shape is not known.
  const void* data;  ///< Aligned for the type; null if the values are not known or not shown.
  int32_t is_constant;
  /// If there are scales, real = scale * (stored - zero_point): one pair, or one for each index of the axis.
  int32_t quantized_axis;
  size_t scale_count;
  const float* scales;
  const int32_t* zero_points;
} triga_driver_tensor;

/// One of the three pointers is set. A lone number is a list of one, a flag is 0 or 1, and a choice is its name.
typedef struct triga_driver_attribute {
  size_t size;
  const char* name;
  size_t count;
  const int64_t* integers;
  const float* floats;
  const char* text;
} triga_driver_attribute;

typedef struct triga_driver_node {
  size_t size;
  const char* op;    ///< "Conv".
  const char* name;  ///< For messages.
  size_t input_count;
  const int32_t* inputs;  ///< Indices of tensors.
  size_t output_count;
  const int32_t* outputs;
  size_t attribute_count;
  const triga_driver_attribute* const* attributes;  ///< Only those that differ from their defaults.
} triga_driver_node;

/// Nodes in an order in which they can run. Triga has checked every index, type and shape.
typedef struct triga_driver_graph {
  size_t size;
  size_t tensor_count;
  const triga_driver_tensor* const* tensors;
  size_t node_count;
  const triga_driver_node* const* nodes;
  size_t input_count;
  const int32_t* inputs;
  size_t output_count;
  const int32_t* outputs;
} triga_driver_graph;

// ---- What a driver may ask of Triga ----

typedef struct triga_driver_kernel_time {
  size_t size;
  const char* kernel;
  size_t node_count;
  const int32_t* nodes;  ///< The region's nodes that it computed.
  double seconds;
  double operations;  ///< Multiplications and additions, or 0.
} triga_driver_kernel_time;

enum { TRIGA_DRIVER_LOG_INFO = 0, TRIGA_DRIVER_LOG_WARNING = 1 };

/// Valid during one call, on the thread that received it.
typedef struct triga_driver_call triga_driver_call;
struct triga_driver_call {
  size_t size;
  /// Records the cause and the remedy, and returns `status`: `return call->fail(call, TRIGA_DRIVER_FAILED, "...");`
  triga_driver_status (*fail)(triga_driver_call* call, triga_driver_status status, const char* message);
  void (*log)(triga_driver_call* call, int32_t level, const char* message);
  /// In `supports`: null if the device can run the node, otherwise why not. A node without an answer is unsupported.
  void (*answer)(triga_driver_call* call, size_t node, const char* refusal);
  /// In `compile`: appends to the program.
  void (*write)(triga_driver_call* call, const void* bytes, size_t count);
  /// In `run`: nonzero once the caller no longer wants the result.
  int32_t (*cancelled)(triga_driver_call* call);
  /// In a profiled `run`: adds a line to the profile.
  void (*report)(triga_driver_call* call, const triga_driver_kernel_time* time);
};

// ---- Devices ----

/// Which device to open, and how.
typedef struct triga_driver_identity {
  size_t size;
  const char* name;    ///< NAME, from the library's file name.
  const char* target;  ///< One of the device's `targets`, to compile for it and run nothing; or null for this machine.
  size_t index;        ///< N, if the user wrote NAME:N.
  size_t option_count;
  const char* const* option_keys;  ///< Without "NAME." in front. Refuse one that you do not know.
  const char* const* option_values;
  int32_t matmul_only;  ///< See "Matrix products". A device without TRIGA_DRIVER_MATMUL ignores it.
} triga_driver_identity;

enum { TRIGA_DRIVER_KIND_OTHER = 0, TRIGA_DRIVER_KIND_CPU = 1, TRIGA_DRIVER_KIND_GPU = 2, TRIGA_DRIVER_KIND_NPU = 3 };

enum {
  TRIGA_DRIVER_AUTOMATIC = 1,       ///< Triga may choose the device when the user lists none.
  TRIGA_DRIVER_EMULATED = 2,        ///< Its times say nothing about real hardware.
  TRIGA_DRIVER_DYNAMIC_SHAPES = 4,  ///< Without this, Triga offers it only nodes whose shapes are all known.
  TRIGA_DRIVER_ALWAYS_FP16 = 8,     ///< It has no float32 arithmetic.
  TRIGA_DRIVER_OFFLINE_ONLY = 16,   ///< Its compiler is not on this machine, so it runs only programs made elsewhere.
  TRIGA_DRIVER_MATMUL = 32,         ///< It multiplies matrices without a program, if opened with `matmul_only`.
  TRIGA_DRIVER_SLOW_ANSWERS = 64    ///< `supports` needs the compiler, so packages and the cache keep its answers.
};

/// Triga zeroes this and the driver fills it in. The text must last until the next `describe` or `close`.
typedef struct triga_driver_device_info {
  size_t size;
  const char* vendor;
  const char* hardware;         ///< The chip, as `targets` names it.
  const char* driver_version;   ///< Cached programs are dropped when the hardware or any of the three versions changes.
  const char* library_version;  ///< Of the vendor's runtime.
  const char* core_version;     ///< Of the kernel driver or the firmware.
  const char* problem;          ///< Null if the device is ready; otherwise what is missing, busy or broken.
  const char* remedy;
  const char* const* targets;  ///< The chips that `compile` can serve here, ending with a null.
  uint64_t capabilities;
  int32_t kind;
  int32_t concurrency;  ///< How many runs the hardware does at once, so that Triga queues the rest; 0 for any number.
  /// The native layout of "Matrix products": the bytes in a slab's row of A and of C, and a number of elements that K
  /// and N are padded to a multiple of, which those rows divide. All are 0 for a device that works on plain rows.
  int32_t matmul_a_bytes;
  int32_t matmul_c_bytes;
  int32_t matmul_multiple;
} triga_driver_device_info;

// ---- Matrix products ----
//
// triga/matmul.h reaches a device as an ordinary region, with one input, one output, a constant b [K, N] and any M:
//
//   float32, int4   a -> MatMul(b) -> c                       For int4, only if the device refuses BlockMatMul.
//   float16         a -> Cast to float32 -> MatMul(b) -> c    b is float32, and each value is exact in float16.
//   int8            a -> IntegerMatMul(b) -> c                There are no zero points.
//
// If the user asks for the native layout and the device states one, b is padded with zeros, and two nodes stand on
// each side. They say where elements lie, so the device need move nothing:
//
//   a [K / width, M, width] -> Transpose [1, 0, 2] -> Reshape to [M, K] -> ...
//   ... -> Reshape to [M, N / width, width] -> Transpose [1, 0, 2] -> c [N / width, M, width]
//
// An OFFLINE_ONLY device can load no such region, and no model that came without a program for it. For both, Triga
// opens one that has TRIGA_DRIVER_MATMUL once more, with `matmul_only`; users can too, with the option
// NAME.matmul_only=1. It then describes itself anew, with MATMUL and DYNAMIC_SHAPES but not OFFLINE_ONLY, and supports
// just the nodes that it can load from a graph. `compile` is not called, so `load` gets the weights and no program. A
// model's region may have several products, each with whatever bias, activation or axes the device has accepted.

// ---- Programs ----

enum {
  TRIGA_DRIVER_PERFORMANCE_DEFAULT = 0,
  TRIGA_DRIVER_PERFORMANCE_POWER_SAVING = 1,
  TRIGA_DRIVER_PERFORMANCE_SUSTAINED = 2,
  TRIGA_DRIVER_PERFORMANCE_BURST = 3
};

enum { TRIGA_DRIVER_PRIORITY_LOW = -1, TRIGA_DRIVER_PRIORITY_NORMAL = 0, TRIGA_DRIVER_PRIORITY_HIGH = 1 };

typedef struct triga_driver_region {
  size_t size;
  const triga_driver_graph* graph;
  /// In `load`: what `compile` wrote, just now, in an earlier process or on another machine; or a blob from the
  /// vendor's own tools. It may be damaged or meant for something else, so check it. Null for a driver without
  /// `compile`.
  const void* program;
  size_t program_bytes;
  /// A permission and two hints. A driver may ignore them all.
  int32_t allow_fp16;
  int32_t performance;
  int32_t priority;
} triga_driver_region;

/// A region with actual shapes.
typedef struct triga_driver_binding {
  size_t size;
  void* program;                    ///< From `load`.
  const triga_driver_graph* graph;  ///< Every shape is known, and so is the data of each operand that decides a shape.
  void* handle;                     ///< For `bind` to set.
  size_t scratch_bytes;             ///< For `bind` to set.
} triga_driver_binding;

// ---- Memory and runs ----

/// A dma-buf or a sealed memfd. It stays at this address until `release_memory`.
typedef struct triga_driver_memory {
  size_t size;
  size_t bytes;
  void* data;    ///< Triga's mapping. Not yet set in `allocate_memory`.
  void* handle;  ///< For `allocate_memory` or `import_memory` to set.
  int32_t descriptor;
} triga_driver_memory;

typedef struct triga_driver_operand {
  size_t size;
  void* data;  ///< Aligned for the type. That of an input must not be written.
  /// Where it lies. Never null for a driver that has `allocate_memory`: Triga copies what the device could not reach.
  const triga_driver_memory* memory;
  size_t offset;
} triga_driver_operand;

typedef struct triga_driver_run {
  size_t size;
  const triga_driver_binding* binding;
  const triga_driver_operand* const* inputs;  ///< In the order of the graph's.
  const triga_driver_operand* const* outputs;
  void* scratch;  ///< On a 64-byte boundary. Its contents do not last between runs.
  int32_t profile;
} triga_driver_run;

// ---- The driver ----

typedef struct triga_driver {
  size_t size;

  /// Required. A device that is absent still opens, so that `describe` can say why. One may be opened many times.
  triga_driver_status (*open)(triga_driver_call* call, const triga_driver_identity* identity, void** device);
  void (*close)(void* device);
  void (*describe)(void* device, triga_driver_device_info* info);
  /// Answers for each node of a whole model. Large constants come without data.
  triga_driver_status (*supports)(triga_driver_call* call, void* device, const triga_driver_graph* graph);
  /// `region`, and all that it points to, lasts until `unload`. With a program, large constants come without data.
  triga_driver_status (*load)(triga_driver_call* call, void* device, const triga_driver_region* region, void** program);
  void (*unload)(void* device, void* program);
  /// Returns once the outputs are written and visible to the CPU.
  triga_driver_status (*run)(triga_driver_call* call, void* device, const triga_driver_run* run);

  // All that follows may be null.

  /// Writes a program that holds all that `load` needs, the weights too.
  triga_driver_status (*compile)(triga_driver_call* call, void* device, const triga_driver_region* region);
  /// Narrows the lengths, at first 0 and INT64_MAX, that a program takes on one dynamic axis of an input.
  void (*range)(void* device, void* program, size_t input, size_t axis, int64_t* least, int64_t* most);
  /// Once for each set of input shapes. `binding`, and all that it points to, lasts until `unbind`.
  triga_driver_status (*bind)(triga_driver_call* call, void* device, triga_driver_binding* binding);
  void (*unbind)(void* device, triga_driver_binding* binding);
  /// Sets a `descriptor`, which stays the driver's, for at least `bytes` bytes, and perhaps a `handle`.
  triga_driver_status (*allocate_memory)(triga_driver_call* call, void* device, triga_driver_memory* memory);
  /// Once for each buffer from elsewhere. To fail is harmless: its contents are then copied, or passed by address.
  triga_driver_status (*import_memory)(triga_driver_call* call, void* device, triga_driver_memory* memory);
  /// Ends what `allocate_memory` or `import_memory` began.
  void (*release_memory)(void* device, triga_driver_memory* memory);
} triga_driver;

/// The library's one export. `version` is Triga's own TRIGA_DRIVER_VERSION; return null if that is too old.
__attribute__((visibility("default"))) const triga_driver* triga_driver_entry(uint32_t version);

#ifdef __cplusplus
}
#endif

#endif
