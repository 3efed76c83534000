#pragma once

#include <span>
#include <string>
#include <vector>

#include "foreign/onnxruntime/client.h"

namespace triga::ort {

/// An input or output of a model.
struct Port {
  std::string name;
  ElementType type;
  std::vector<int64_t> shape;
};

/// The caller's memory for a port, dense and of the port's type and shape.
struct Operand {
  void* data;
  size_t bytes;
};

/// A session of ONNX Runtime that runs in its caller's memory. All of it throws Failure.
class Model {
 public:
  /// `file` is the contents of an ONNX file, and `options` may be null. Neither need last.
  Model(Api api, const Environment* environment, std::span<const std::byte> file, const SessionOptions* options)
      : api_(api),
        session_(api.Make(kReleaseSession, kCreateSessionFromArray, environment, file.data(), file.size(), options)),
        memory_(api.Make(kReleaseMemoryInfo, kCreateCpuMemoryInfo, 0, 0)) {
    for (size_t index = 0; index < api.Get<size_t>(kSessionGetInputCount, session()); ++index) {
      inputs_.push_back(ReadPort(kSessionGetInputName, kSessionGetInputTypeInfo, index));
    }
    for (size_t index = 0; index < api.Get<size_t>(kSessionGetOutputCount, session()); ++index) {
      outputs_.push_back(ReadPort(kSessionGetOutputName, kSessionGetOutputTypeInfo, index));
    }
  }

  const Session* session() const { return session_.get(); }
  const std::vector<Port>& inputs() const { return inputs_; }
  const std::vector<Port>& outputs() const { return outputs_; }

  /// One operand for each port, in order. The ports' shapes must be known.
  void Run(std::span<const Operand> inputs, std::span<const Operand> outputs) const {
    const Arguments in = Wrap(inputs_, inputs);
    Arguments out = Wrap(outputs_, outputs);
    api_.Call(kRun, session_.get(), nullptr, in.names.data(), in.values.data(), inputs.size(), out.names.data(),
              outputs.size(), out.values.data());
  }

 private:
  struct Arguments {
    std::vector<const char*> names;
    std::vector<Value*> values;
    std::vector<Owned<Value>> owners;
  };

  Port ReadPort(decltype(kSessionGetInputName) get_name, decltype(kSessionGetInputTypeInfo) get_type,
                size_t index) const {
    const Owned<TypeInfo> type = api_.Make(kReleaseTypeInfo, get_type, session(), index);
    const auto* tensor = api_.Get<const TensorInfo*>(kCastTypeInfoToTensorInfo, type.get());
    if (tensor == nullptr) throw Failure("an input or output of the model is not a tensor");
    Port port{.type = api_.Get<ElementType>(kGetTensorElementType, tensor),
              .shape = std::vector<int64_t>(api_.Get<size_t>(kGetDimensionsCount, tensor))};
    api_.Call(kGetDimensions, tensor, port.shape.data(), port.shape.size());
    auto* allocator = api_.Get<Allocator*>(kGetAllocatorWithDefaultOptions);
    char* name = api_.Get<char*>(get_name, session(), index, allocator);
    port.name = name;
    api_.Call(kAllocatorFree, allocator, name);
    return port;
  }

  Arguments Wrap(const std::vector<Port>& ports, std::span<const Operand> operands) const {
    if (operands.size() != ports.size()) throw Failure("the model has another number of inputs or outputs");
    Arguments arguments;
    for (size_t index = 0; index < ports.size(); ++index) {
      const Port& port = ports[index];
      arguments.owners.push_back(api_.Make(kReleaseValue, kCreateTensorWithData, memory_.get(), operands[index].data,
                                           operands[index].bytes, port.shape.data(), port.shape.size(), port.type));
      arguments.names.push_back(port.name.c_str());
      arguments.values.push_back(arguments.owners.back().get());
    }
    return arguments;
  }

  Api api_;
  Owned<Session> session_;
  Owned<MemoryInfo> memory_;
  std::vector<Port> inputs_;
  std::vector<Port> outputs_;
};

}  // namespace triga::ort
