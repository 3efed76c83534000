#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "drivers/rknn/stand_in/network.h"

namespace stand_in {
namespace {

using abi::Format;
using abi::Question;

constexpr uint32_t kPriorityBits = 3;

enum class Path : uint8_t { kUnchosen, kCopy, kZeroCopy };

struct Binding {
  std::weak_ptr<Mapping> mapping;
  abi::Port port;
};

struct ModelContext : Context {
  ModelContext(std::shared_ptr<const Blob> loaded, uint32_t init_flags) : blob(std::move(loaded)), flags(init_flags) {
    if (!lists_shapes()) Select(blob->shapes.front());
  }

  bool lists_shapes() const { return blob->shapes.size() > 1; }

  const Network& network() const {
    Require(selected != nullptr, "listed shapes must be selected first");
    return *selected;
  }

  void Select(const Network& chosen) {
    selected = &chosen;
    bindings.clear();
    inputs.clear();
  }

  void Follow(Path wanted) {
    Require(path == Path::kUnchosen || path == wanted, "the copy and zero-copy calls must not be mixed");
    path = wanted;
  }

  std::shared_ptr<const Blob> blob;
  uint32_t flags;
  const Network* selected = nullptr;
  Path path = Path::kUnchosen;
  std::map<std::string, Binding> bindings;
  Values inputs;
  Values outputs;
};

template <class Answer>
Answer& AnswerAt(void* answer, uint32_t bytes) {
  Require(bytes == sizeof(Answer), "a question's answer must have its size");
  return *static_cast<Answer*>(answer);
}

const Tensor& TensorAt(const std::vector<Tensor>& tensors, uint32_t index) {
  Require(index < tensors.size(), "the port must exist");
  return tensors[index];
}

void AnswerOnPort(const ModelContext& context, Question question, abi::Port& port) {
  using enum Question;
  const auto is = [&](auto... questions) { return ((question == questions) || ...); };
  const bool current = question >= kCurrentInput;
  Require(context.lists_shapes() || !current, "only listed shapes are current");
  const Network& network = current ? context.network() : context.blob->shapes.front();
  const bool input = is(kInput, kNativeInput, kCurrentInput, kCurrentNativeInput);
  const Tensor& tensor = TensorAt(input ? network.inputs : network.outputs, port.index);
  port = is(kInput, kOutput, kCurrentInput, kCurrentOutput) ? LogicalPort(tensor)
         : is(kChannelsLastOutput)                          ? ChannelsLastPort(tensor)
                                                            : NativePort(tensor);
}

void ListShapes(const ModelContext& context, abi::ListedShapes& list) {
  if (!context.lists_shapes()) throw Refusal{abi::kInvalidModel};
  list.count = 0;
  for (const Network& network : context.blob->shapes) {
    const abi::Port port = LogicalPort(TensorAt(network.inputs, list.index));
    list.format = port.format;
    list.rank = port.rank;
    std::ranges::copy(port.name, list.name);
    std::ranges::copy(port.dims, list.dims[list.count++]);
  }
}

bool HaveSameLayout(const abi::Port& a, const abi::Port& b) {
  return a.index == b.index && a.format == b.format && a.rank == b.rank && std::ranges::equal(a.dims, b.dims) &&
         a.row_stride == b.row_stride && a.padded_bytes == b.padded_bytes;
}

/// What the NPU stores of an input: the same if it passes through, and otherwise normalized and quantized.
std::vector<double> TakeInput(const Tensor& tensor, const abi::Port& port, std::span<const std::byte> bytes) {
  std::vector<double> values = Unpack(tensor, port, bytes);
  if (port.pass_through) return values;
  const bool is_real = port.type == abi::Type::kFloat32 || port.type == abi::Type::kUint8;
  Require(tensor.type <= abi::Type::kInt8 ? is_real : port.type == tensor.type, "the type must leave no doubt");
  for (double& value : values) value = StoredValue(tensor, (value - tensor.mean) / tensor.deviation);
  return values;
}

void CheckBinding(const Tensor& tensor, const abi::Port& port) {
  const abi::Port native = NativePort(tensor);
  if (!tensor.is_input) {
    const bool offered = HaveSameLayout(port, native) || HaveSameLayout(port, ChannelsLastPort(tensor)) ||
                         HaveSameLayout(port, LogicalPort(tensor));
    return Require(offered && port.type == tensor.type, "an output must be bound as it was described");
  }
  const bool pixels = port.type == abi::Type::kUint8 && tensor.type == abi::Type::kInt8 && port.format == Format::kNhwc;
  Require(HaveSameLayout(port, native) && (port.pass_through ? port.type == tensor.type : pixels),
          "an input must be bound as native, or as pixels");
}

std::shared_ptr<Mapping> BoundTo(const ModelContext& context, const Tensor& tensor) {
  const auto binding = context.bindings.find(tensor.name);
  Require(binding != context.bindings.end() && !binding->second.mapping.expired(), "every tensor must be bound");
  const std::shared_ptr<Mapping> mapping = binding->second.mapping.lock();
  Journal(fmt::format("use tensor={} inode={}", tensor.is_input ? "input" : "output", mapping->buffer->inode));
  return mapping;
}

/// The library keeps the caches right only for memory that it has allocated.
void RunInBoundMemory(ModelContext& context) {
  Values inputs;
  for (const Tensor& tensor : context.network().inputs) {
    const std::shared_ptr<Mapping> mapping = BoundTo(context, tensor);
    if (!mapping->imported) mapping->Sync(abi::Sync::kToDevice);
    inputs.push_back(TakeInput(tensor, context.bindings[tensor.name].port, mapping->device()));
  }
  context.outputs = context.network().Run(inputs);
  for (const Tensor& tensor : context.network().outputs) {
    const std::shared_ptr<Mapping> mapping = BoundTo(context, tensor);
    const abi::Port& port = context.bindings[tensor.name].port;
    // The CPU unpacks such an output, so the result is in its cache and not yet in the device's memory.
    const bool unpacked = port.format == Format::kNchw && NativePort(tensor).format != Format::kNchw;
    if (unpacked) Journal("copy of an output");
    const std::span<std::byte> bytes = unpacked            ? mapping->cpu()
                                       : mapping->imported ? mapping->DeviceIfClean()
                                                           : mapping->device();
    Pack(tensor, context.outputs[tensor.index], port, bytes.first(port.padded_bytes));
    if (!unpacked && !mapping->imported) mapping->Sync(abi::Sync::kFromDevice);
  }
}

/// With the setting `gate`, each run lasts until the test writes a byte to that pipe.
void AwaitGate() {
  if (Setting("gate").empty()) return;
  static const int gate = open(Setting("gate").c_str(), O_RDWR | O_CLOEXEC);
  char byte = 0;
  Require(read(gate, &byte, 1) == 1, "the gate must open");
}

}  // namespace

STAND_IN_EXPORT int rknn_init(abi::Handle* handle, void* blob, uint32_t bytes, uint32_t flags, void* extension) {
  return Serve("init", 0, Effect::kAllocates, [&](Context*) {
    Require(bytes != 0 && extension == nullptr, "a blob must come in memory");
    Require((flags & abi::kKeepNiceness) != 0, "the process's nice value must be left alone");
    Require((flags & ~(kPriorityBits | abi::kTimeLayers | abi::kKeepNiceness)) == 0, "the flags must be known");
    *handle = AddContext(std::make_unique<ModelContext>(Blob::Find({static_cast<std::byte*>(blob), bytes}), flags));
    Journal("load");
  });
}

STAND_IN_EXPORT int rknn_dup_context(abi::Handle* original, abi::Handle* copy) {
  return Serve("dup_context", *original, Effect::kAllocates, [&](Context* any) {
    auto context = std::make_unique<ModelContext>(As<ModelContext>(any).blob, As<ModelContext>(any).flags);
    context->original = *original;
    *copy = AddContext(std::move(context));
    Journal("duplicate");
  });
}

STAND_IN_EXPORT int rknn_destroy(abi::Handle handle) {
  return Serve("destroy", handle, Effect::kAllocates, [&](Context* context) {
    As<ModelContext>(context);
    RemoveContext(handle);
  });
}

STAND_IN_EXPORT int rknn_query(abi::Handle handle, Question question, void* answer, uint32_t bytes) {
  return Serve("query", handle, Effect::kNone, [&](Context* any) {
    if (As<Context>(any); question == Question::kVersions) {
      AnswerAt<abi::Versions>(answer, bytes) = TheVersions();
      return;
    }
    const ModelContext& context = As<ModelContext>(any);
    if (question == Question::kPortCounts) {
      const Network& network = context.blob->shapes.front();
      AnswerAt<abi::PortCounts>(answer, bytes) = {static_cast<uint32_t>(network.inputs.size()),
                                                  static_cast<uint32_t>(network.outputs.size())};
    } else if (question == Question::kLayerTimes) {
      Require((context.flags & abi::kTimeLayers) != 0 && !context.outputs.empty(), "layers are timed in a timed run");
      const std::string& table = context.blob->layer_table;
      AnswerAt<abi::LayerTimes>(answer, bytes) = {const_cast<char*>(table.data()), table.size()};
    } else if (question == Question::kListedShapes) {
      ListShapes(context, AnswerAt<abi::ListedShapes>(answer, bytes));
    } else {
      AnswerOnPort(context, question, AnswerAt<abi::Port>(answer, bytes));
    }
  });
}

STAND_IN_EXPORT int rknn_set_core_mask(abi::Handle handle, uint32_t mask) {
  return Serve("set_core_mask", handle, Effect::kNone,
               [&](Context* context) { As<ModelContext>(context).SetCores(mask, true); });
}

STAND_IN_EXPORT int rknn_set_input_shapes(abi::Handle handle, uint32_t count, abi::Port* ports) {
  return Serve("set_input_shapes", handle, Effect::kAllocates, [&](Context* any) {
    ModelContext& context = As<ModelContext>(any);
    const auto listed = std::ranges::find_if(context.blob->shapes, [&](const Network& network) {
      return std::ranges::equal(
          std::span(ports, count), network.inputs, [](const abi::Port& given, const Tensor& input) {
            const abi::Port port = LogicalPort(input);
            return given.name == input.name && given.format == port.format && std::ranges::equal(given.dims, port.dims);
          });
    });
    Require(context.lists_shapes() && listed != context.blob->shapes.end(), "the shapes must be listed");
    context.Select(*listed);
  });
}

STAND_IN_EXPORT int rknn_set_io_mem(abi::Handle handle, abi::Memory* memory, abi::Port* port) {
  return Serve("set_io_mem", handle, Effect::kNone, [&](Context* any) {
    ModelContext& context = As<ModelContext>(any);
    context.Follow(Path::kZeroCopy);
    const Network& network = context.network();
    const bool is_input = std::ranges::count(network.inputs, port->name, &Tensor::name) != 0;
    const Tensor& tensor = TensorAt(is_input ? network.inputs : network.outputs, port->index);
    Require(tensor.name == port->name, "a port must keep its name");
    CheckBinding(tensor, *port);
    const std::shared_ptr<Mapping> mapping = context.Find(memory);
    Require(memory->bytes >= port->padded_bytes, "the memory must hold the tensor with its padding");
    context.bindings[tensor.name] = {mapping, *port};
    Journal(fmt::format("bind inode={}", mapping->buffer->inode));
  });
}

STAND_IN_EXPORT int rknn_inputs_set(abi::Handle handle, uint32_t count, abi::Input* inputs) {
  return Serve("inputs_set", handle, Effect::kNone, [&](Context* any) {
    ModelContext& context = As<ModelContext>(any);
    context.Follow(Path::kCopy);
    Require(count == context.network().inputs.size(), "all inputs must be set at once");
    context.inputs.assign(count, {});
    for (const abi::Input& input : std::span(inputs, count)) {
      const Tensor& tensor = TensorAt(context.network().inputs, input.index);
      abi::Port port = LogicalPort(tensor);
      Require(input.format == port.format && !input.pass_through, "a picture must be NHWC", abi::kInvalidInput);
      Require(input.bytes == port.elements * SizeOf(input.type), "an input must have its size", abi::kInvalidInput);
      port.type = input.type;
      port.row_stride = 0;
      context.inputs[input.index] = TakeInput(tensor, port, {static_cast<std::byte*>(input.data), input.bytes});
      Journal("copy of an input");
    }
  });
}

STAND_IN_EXPORT int rknn_run(abi::Handle handle, void* extension) {
  return Serve("run", handle, Effect::kRuns, [&](Context* any) {
    ModelContext& context = As<ModelContext>(any);
    Require(extension == nullptr, "a run must block");
    Journal(fmt::format("run blob={} cores={} priority={}", context.blob->hash, context.cores,
                        context.flags & kPriorityBits));
    AwaitGate();
    if (context.path == Path::kZeroCopy) {
      RunInBoundMemory(context);
    } else {
      Require(!context.inputs.empty(), "the inputs must be set for each run");
      context.outputs = context.network().Run(std::exchange(context.inputs, {}));
    }
    Journal(fmt::format("ran cores={}", context.cores));
  });
}

STAND_IN_EXPORT int rknn_outputs_get(abi::Handle handle, uint32_t count, abi::Output* outputs, void* extension) {
  return Serve("outputs_get", handle, Effect::kNone, [&](Context* any) {
    ModelContext& context = As<ModelContext>(any);
    context.Follow(Path::kCopy);
    Require(extension == nullptr && count == context.outputs.size(), "all outputs must be got at once, after a run");
    for (const abi::Output& output : std::span(outputs, count)) {
      const Tensor& tensor = TensorAt(context.network().outputs, output.index);
      const abi::Port port = LogicalPort(tensor);
      Require(output.preallocated && !output.want_float && output.bytes == port.bytes, "an output must have its size");
      Pack(tensor, context.outputs[output.index], port, {static_cast<std::byte*>(output.data), output.bytes});
      Journal("copy of an output");
    }
  });
}

STAND_IN_EXPORT int rknn_outputs_release(abi::Handle handle, uint32_t count, abi::Output*) {
  return Serve("outputs_release", handle, Effect::kNone, [&](Context* context) {
    Require(count == As<ModelContext>(context).outputs.size(), "all outputs must be released at once");
  });
}

}  // namespace stand_in
