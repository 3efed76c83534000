#include "analysis/tune/oracle.h"

#include <algorithm>
#include <cmath>

#include "analysis/difference.h"
#include "analysis/failover.h"
#include "base/error.h"
#include "ir/ops/rules.h"
#include "runtime/taps.h"

namespace triga {
namespace {

SessionOptions Exact(SessionOptions options) {
  options.allow_fp16 = false;
  return options;
}

}  // namespace

Oracle::Oracle(const Model& model, std::shared_ptr<const Driver> driver, const SessionOptions& options,
               std::span<const TensorView> inputs)
    : graph_(model.graph),
      driver_(std::move(driver)),
      options_(options),
      inputs_(inputs),
      values_(graph_.tensors.size()) {
  options_.pins.clear();
  std::vector<TensorId> taps = graph_.inputs;
  for (const Node& node : graph_.nodes) taps.insert(taps.end(), node.outputs.begin(), node.outputs.end());
  const Session session(WithTaps(model, taps), {driver_}, Exact(options_));
  Request request(session);
  const std::span<const TensorView> results = request.Run(inputs).subspan(model.outputs.size());
  for (size_t index = 0; index < taps.size(); ++index) {
    values_[taps[index]] = Array::Copy(results[index]);
    graph_[taps[index]].shape = results[index].shape;
  }
}

Oracle::Values Oracle::TrustedValues() const {
  Values values;
  for (const Array& value : values_) values.push_back(value.view());
  return values;
}

std::string Oracle::Judge(TensorView actual, TensorView expected, TensorId id, double tolerance) const {
  actual.quantization = expected.quantization = graph_[id].quantization.get();
  const double error = MeasureDifference(actual, expected).relative;
  if (error <= tolerance) return {};
  if (std::isinf(error)) return "it gives a NaN, an infinity or a shape that the reference does not";
  return fmt::format("it differs from the reference by {:.3g}%", 100 * error);
}

std::string Oracle::JudgeOutputs(std::span<const TensorView> outputs, double tolerance) const {
  for (size_t index = 0; index < outputs.size(); ++index) {
    const TensorId id = graph_.outputs[index];
    const TensorView expected = graph_[id].constant() ? graph_[id].view() : values_[id].view();
    if (std::string fault = Judge(outputs[index], expected, id, tolerance); !fault.empty()) return fault;
  }
  return {};
}

std::vector<WrongNode> Oracle::FindWrongNodes(const Drivers& drivers, std::span<const NodeId> nodes, double tolerance,
                                              const Cancellation& deadline) const {
  return JudgeApart(drivers, options_, nodes, TrustedValues(), deadline, [&](TensorId id, const TensorView& actual) {
    return Judge(actual, values_[id].view(), id, tolerance);
  });
}

std::vector<WrongNode> Oracle::FindWrongNodesByTaps(const Model& model, const Drivers& drivers,
                                                    std::vector<NodeId> nodes, double tolerance,
                                                    const Cancellation& deadline) const {
  const std::vector<TensorId> taps = LayerResults(model.graph);
  const Session session(WithTaps(model, taps), drivers, options_);
  Request request(session);
  const auto results = request.Run(inputs_, {.cancellation = &deadline}).subspan(model.outputs.size());
  RequireNoFailover(session);
  Values actual = TrustedValues();
  for (size_t index = 0; index < taps.size(); ++index) actual[taps[index]] = results[index];

  // Past a fault, a shape that depends on data may not be the trusted run's.
  const auto is_reshaped = [&](TensorId id) {
    return id != kNone && !graph_[id].constant() && actual[id].shape != graph_[id].shape;
  };
  std::erase_if(nodes, [&](NodeId id) {
    return std::ranges::any_of(graph_.nodes[id].inputs, is_reshaped) ||
           std::ranges::any_of(graph_.nodes[id].outputs, is_reshaped);
  });
  return JudgeApart({driver_}, Exact(options_), nodes, actual, deadline, [&](TensorId id, const TensorView& expected) {
    return Judge(actual[id], expected, id, tolerance);
  });
}

std::vector<WrongNode> Oracle::JudgeApart(const Drivers& drivers, SessionOptions options, std::span<const NodeId> nodes,
                                          const Values& operands, const Cancellation& deadline,
                                          FunctionRef<std::string(TensorId, const TensorView&)> judge) const {
  Model apart;
  std::vector<TensorView> inputs;
  for (const NodeId id : nodes) {
    Node node = graph_.nodes[id];
    for (size_t index = 0; index < node.inputs.size(); ++index) {
      const TensorId original = node.inputs[index];
      if (original == kNone) continue;
      const TensorId copy = node.inputs[index] = apart.graph.AddTensor(graph_[original]);
      if (graph_[original].constant()) continue;
      const TensorView& value = operands[original];
      if (IsShapeOperand(node.op, index)) {
        apart.graph[copy].data = Blob::Copy({value.as<std::byte>(), value.bytes()});
      } else {
        apart.graph.inputs.push_back(copy);
        inputs.push_back(value);
      }
    }
    for (TensorId& output : node.outputs) apart.graph.outputs.push_back(output = apart.graph.AddTensor(graph_[output]));
    apart.graph.nodes.push_back(std::move(node));
  }
  apart.inputs.resize(apart.graph.inputs.size());
  apart.outputs.resize(apart.graph.outputs.size());

  options.plan = Plan{std::vector<PlannedNode>(nodes.size(), {drivers[0]->Describe().name})};
  const Session session(std::move(apart), drivers, std::move(options));
  Request request(session);
  auto result = request.Run(inputs, {.cancellation = &deadline}).begin();
  std::vector<WrongNode> wrong;
  for (const NodeId id : nodes) {
    for (const TensorId output : graph_.nodes[id].outputs) {
      std::string fault = judge(output, *result++);
      if (!fault.empty() && (wrong.empty() || wrong.back().node != id)) wrong.push_back({id, std::move(fault)});
    }
  }
  return wrong;
}

}  // namespace triga
