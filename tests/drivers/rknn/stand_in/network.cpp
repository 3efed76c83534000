#include "drivers/rknn/stand_in/network.h"

#include <algorithm>

#include "base/hash.h"
#include "base/os/file.h"
#include "base/os/library.h"

namespace stand_in {
namespace {

namespace ort = triga::ort;

ort::Model OpenModel(const std::string& path) {
  static const ort::Api api(*triga::os::Library(Setting("onnxruntime")).Find<const ort::ApiBase*()>("OrtGetApiBase")());
  static const auto* environment = api.Get<ort::Environment*>(ort::kCreateEnv, ort::Severity::kError, "stand-in");
  const auto options = api.Make(ort::kReleaseSessionOptions, ort::kCreateSessionOptions);
  api.Call(ort::kSetIntraOpNumThreads, options.get(), 1);
  // Its integer kernels differ from one processor to the next.
  api.Call(ort::kSetSessionGraphOptimizationLevel, options.get(), ort::Optimization::kNone);
  return {api, environment, triga::os::MapFile(path).bytes(), options.get()};
}

abi::Type TypeOf(ort::ElementType type) {
  using enum ort::ElementType;
  return std::map<ort::ElementType, abi::Type>{{kFloat32, abi::Type::kFloat32},
                                               {kInt32, abi::Type::kInt32},
                                               {kInt64, abi::Type::kInt64},
                                               {kBool, abi::Type::kBool}}
      .at(type);
}

/// The toolkit need not keep the order of the ports, so they are reversed.
std::vector<Tensor> TensorsOf(const std::vector<ort::Port>& ports, bool are_inputs) {
  std::vector<Tensor> tensors;
  for (auto port = ports.rbegin(); port != ports.rend(); ++port) {
    const abi::Type type = port->type == ort::ElementType::kFloat32 ? abi::Type::kFloat16 : TypeOf(port->type);
    tensors.push_back({static_cast<uint32_t>(tensors.size()), are_inputs, port->name, port->shape, type});
  }
  return tensors;
}

/// ONNX Runtime's side of some ports.
struct Operands {
  explicit Operands(const std::vector<ort::Port>& ports) {
    for (const ort::Port& port : ports) {
      forms.push_back({.format = abi::Format::kUndefined, .type = TypeOf(port.type)});
      auto& bytes = memory.emplace_back(ElementsOf({.shape = port.shape}) * SizeOf(forms.back().type));
      operands.push_back({bytes.data(), bytes.size()});
    }
  }

  std::vector<abi::Port> forms;
  std::vector<std::vector<std::byte>> memory;
  std::vector<ort::Operand> operands;
};

void Describe(Network& network, const std::vector<std::string>& line) {
  for (auto* tensors : {&network.inputs, &network.outputs}) {
    const auto tensor = std::ranges::find(*tensors, line.at(1), &Tensor::name);
    if (tensor == tensors->end()) continue;
    if (line[0] == "normalized") {
      tensor->mean = std::stof(line.at(2));
      tensor->deviation = std::stof(line.at(3));
    } else {
      tensor->type = abi::Type::kInt8;
      tensor->scale = std::stof(line.at(2));
      tensor->zero_point = std::stoi(line.at(3));
    }
  }
}

/// As release 2.3.2 prints it. The times are made up: a layer takes as many microseconds as its number.
std::string LayerTable(const std::vector<std::vector<std::string>>& layers) {
  constexpr auto kRow = "{:<4} {:<18} {:<8} {:<6} {:<12} {:<12} {:<24} {:<12} {:<12} {:<16} {:<8} {}\n";
  const std::string rule = std::string(160, '-') + "\n";
  std::string table =
      rule + "        Network Layer Information Table\n" + rule +
      fmt::format(kRow, "ID", "OpType", "DataType", "Target", "InputShape", "OutputShape", "Cycles(DDR/NPU/Total)",
                  "Time(us)", "MacUsage(%)", "WorkLoad(0/1/2)", "RW(KB)", "FullName") +
      rule;
  int number = 0;
  for (const std::vector<std::string>& layer : layers) {
    ++number;
    table += fmt::format(kRow, number, layer.at(1), "FLOAT16", layer.at(2), "(1,3,8,8),(8,3,3,3),(8)", "\\", "0/0/0",
                         number, "", "100.0%/0.0%/0.0%", 0, layer[1] + ":" + layer.at(3));
  }
  return table + rule + fmt::format("Total Operator Elapsed Per Frame Time(us): {}\n", number * (number + 1) / 2) +
         rule +
         "OpType CallNumber CPUTime(us) GPUTime(us) NPUTime(us) TotalTime(us) TimeRatio(%)\nConv 1 0 0 2 2 100.00%\n";
}

}  // namespace

Network::Network(const std::string& onnx_path) : model_(OpenModel(onnx_path)) {
  inputs = TensorsOf(model_.inputs(), true);
  outputs = TensorsOf(model_.outputs(), false);
}

Values Network::Run(const Values& stored) const {
  Operands in(model_.inputs());
  Operands out(model_.outputs());
  for (const Tensor& input : inputs) {
    std::vector<double> values = stored.at(input.index);
    for (double& value : values) value = RealValue(input, value);
    const size_t place = inputs.size() - 1 - input.index;
    Pack(input, values, in.forms[place], in.memory[place]);
  }
  model_.Run(in.operands, out.operands);
  Values results;
  for (const Tensor& output : outputs) {
    const size_t place = outputs.size() - 1 - output.index;
    for (double& value : results.emplace_back(Unpack(output, out.forms[place], out.memory[place]))) {
      value = StoredValue(output, value);
    }
  }
  return results;
}

std::shared_ptr<const Blob> Blob::Find(std::span<const std::byte> bytes) {
  const auto blob = std::make_shared<Blob>(Blob{fmt::format("{:016x}", triga::Hash(bytes))});
  std::vector<std::vector<std::string>> layers;
  for (const std::vector<std::string>& line : ReadLines(fmt::format("{}/{}.txt", Setting("regions"), blob->hash))) {
    if (line[0] == "onnx") {
      blob->shapes.emplace_back(line.at(1));
    } else if (line[0] == "layer") {
      layers.push_back(line);
    } else {
      Describe(blob->shapes.back(), line);
    }
  }
  if (blob->shapes.empty()) throw Refusal{abi::kFailed};
  blob->layer_table = LayerTable(layers);
  return blob;
}

}  // namespace stand_in
