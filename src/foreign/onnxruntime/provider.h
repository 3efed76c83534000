#pragma once

#include "foreign/onnxruntime/client.h"

// What a plug-in execution provider implements, and the entries with which it reads the graph that it is shown.
namespace triga::ort {

struct Attribute;
struct Claims;
struct Graph;
struct KernelContext;
struct Logger;
struct Node;
struct ValueInfo;

// Everything that these give is borrowed, unless the parameter says otherwise. Each list comes in two calls: the
// first gives its length, and the second fills an array.
template <class Owner, class Element>
struct ListEntries {
  Entry<Status*(const Owner*, size_t* count)> count;
  Entry<Status*(const Owner*, const Element** elements, size_t count)> fill;
};

inline constexpr ListEntries<Graph, ValueInfo> kGraphInputs{{338}, {339}};
inline constexpr ListEntries<Graph, ValueInfo> kGraphOutputs{{340}, {341}};
inline constexpr ListEntries<Graph, ValueInfo> kGraphInitializers{{342}, {343}};
/// In an order in which they can run.
inline constexpr ListEntries<Graph, Node> kGraphNodes{{344}, {345}};
inline constexpr Entry<Status*(const Graph*, size_t* count)> kGraphOpsetCount{336};
inline constexpr Entry<Status*(const Graph*, const char** domains, int64_t* versions, size_t count)> kGraphOpsets{337};
/// Gives null unless the graph is a body of control flow.
inline constexpr Entry<Status*(const Graph*, const Node** parent)> kGraphParent{346};

inline constexpr Entry<Status*(const Node*, const char**)> kNodeName{349};
inline constexpr Entry<Status*(const Node*, const char**)> kNodeOperator{350};
inline constexpr Entry<Status*(const Node*, const char**)> kNodeDomain{351};
// An omitted operand is null.
inline constexpr ListEntries<Node, ValueInfo> kNodeInputs{{353}, {354}};
inline constexpr ListEntries<Node, ValueInfo> kNodeOutputs{{355}, {356}};
/// What its bodies read from outside.
inline constexpr ListEntries<Node, ValueInfo> kNodeImplicitInputs{{357}, {358}};
inline constexpr ListEntries<Node, Attribute> kNodeAttributes{{359}, {360}};
inline constexpr Entry<Status*(const Node*, size_t* count)> kNodeBodyCount{365};
inline constexpr Entry<Status*(const Node*, const Graph** bodies, size_t count, const char** attribute_names)>
    kNodeBodies{366};

enum class AttributeType : int32_t { kUndefined, kInt, kInts, kFloat, kFloats, kString, kStrings, kGraph, kTensor };

inline constexpr Entry<Status*(const Attribute*, const char**)> kAttributeName{364};
inline constexpr Entry<Status*(const Attribute*, AttributeType*)> kAttributeType{363};
/// Sets `size` even when it fails for want of capacity. Each string of a list ends with a zero.
inline constexpr Entry<Status*(const Attribute*, AttributeType, void* data, size_t capacity, size_t* size)>
    kReadAttribute{272};
inline constexpr Entry<Status*(const Attribute*, Value** owned)> kAttributeTensor{362};

inline constexpr Entry<Status*(const ValueInfo*, const char**)> kValueName{289};
/// Fails if the type is not known.
inline constexpr Entry<Status*(const ValueInfo*, const TypeInfo**)> kValueType{290};
inline constexpr Entry<Status*(const ValueInfo*, bool*)> kValueIsConstant{331};
/// Whether it is an input of the graph that has an initializer.
inline constexpr Entry<Status*(const ValueInfo*, bool*)> kValueHasDefault{329};
inline constexpr Entry<Status*(const ValueInfo*, const Value**)> kValueInitializer{326};
inline constexpr Entry<bool(const TensorInfo*)> kTensorHasShape{390};

inline constexpr Entry<Status*(const KernelContext*, size_t index, const Value**)> kKernelInput{90};
/// Allocates the output.
inline constexpr Entry<Status*(KernelContext*, size_t index, const int64_t* shape, size_t rank, Value**)> kKernelOutput{
    91};

/// A provider's options are among these, as "ep.NAME.KEY".
inline constexpr Entry<Status*(const SessionOptions*, KeyValuePairs** owned)> kGetSessionConfig{379};
inline constexpr Entry<void(const KeyValuePairs*, Texts* keys, Texts* values, size_t* count)> kGetKeyValuePairs{298};
inline constexpr Entry<void(KeyValuePairs*)> kReleaseKeyValuePairs{300};

// The plug-in allocates the structs below. Each begins with the version whose fields it has.

/// Runs one fused node.
struct FusedKernel {
  uint32_t version = kVersion;
  Status* (*create_state)(FusedKernel*, void* context, void** state);
  Status* (*compute)(FusedKernel*, void* state, KernelContext*);
  void (*release_state)(FusedKernel*, void* state);
};

/// One for each session.
struct Provider {
  uint32_t version = kVersion;
  const char* (*name)(const Provider*);
  /// Called for the model's graph and, before that, for each body in it. A failure is only logged.
  Status* (*claim)(Provider*, const Graph*, Claims*);
  /// Each graph holds the nodes of one claim, and the node beside it is what replaces them.
  Status* (*compile)(Provider*, const Graph** graphs, const Node** fused, size_t count, FusedKernel** kernels,
                     Node** saved);
  void (*release_kernels)(Provider*, FusedKernel** kernels, size_t count);
  void* optional[10] = {};
};

struct ProviderFactory {
  uint32_t version = kVersion;
  const char* (*name)(const ProviderFactory*);
  const char* (*vendor)(const ProviderFactory*);
  Status* (*offer_devices)(ProviderFactory*, const HardwareDevice* const* hardware, size_t hardware_count,
                           ProviderDevice** offered, size_t capacity, size_t* count);
  Status* (*create_provider)(ProviderFactory*, const HardwareDevice* const*, const KeyValuePairs* const* metadata,
                             size_t device_count, const SessionOptions*, const Logger*, Provider**);
  void (*release_provider)(ProviderFactory*, Provider*);
  uint32_t (*vendor_id)(const ProviderFactory*);
  const char* (*release)(const ProviderFactory*);
  void* validate_compiled_model = nullptr;
  Status* (*create_allocator)(ProviderFactory*, const MemoryInfo*, const KeyValuePairs*, Allocator**);
  void (*release_allocator)(ProviderFactory*, Allocator*);
  Status* (*create_transfer)(ProviderFactory*, void** transfer);
  bool (*has_streams)(const ProviderFactory*);
  void* optional[5] = {};
};

struct FusionOptions {
  uint32_t version = kVersion;
  bool drop_constants;  ///< The provider keeps its own copy, so they are no inputs of the fused node.
};

/// The start of the second table, which is for providers alone.
struct ProviderApi {
  Status* (*create_device)(ProviderFactory*, const HardwareDevice*, const KeyValuePairs* metadata,
                           const KeyValuePairs* options, ProviderDevice**);
  void (*release_device)(ProviderDevice*);
  /// No path between two of the nodes may pass through a node that is not among them.
  Status* (*claim_nodes)(Claims*, const Node* const* nodes, size_t count, const FusionOptions*);
};

inline constexpr Entry<const ProviderApi*()> kGetProviderApi{317};

}  // namespace triga::ort
