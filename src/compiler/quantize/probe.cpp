#include "compiler/quantize/probe.h"

namespace triga::quantize {
namespace {

Model WithTaps(const Model& model, Graph graph, std::span<const TensorId> taps) {
  Model tapped{std::move(graph), model.inputs, model.outputs, model.states};
  tapped.graph.outputs.insert(tapped.graph.outputs.begin() + std::ssize(model.outputs), taps.begin(), taps.end());
  for (size_t index = 0; index < taps.size(); ++index) tapped.outputs.push_back({fmt::format("tap {}", index)});
  return tapped;
}

}  // namespace

Probe::Probe(const Model& model, Graph graph, std::span<const TensorId> taps, const Host& host)
    : outputs_(model.outputs.size()),
      session_(WithTaps(model, std::move(graph), taps), host.drivers, host.session),
      request_(session_) {}

Probe::Results Probe::Run(std::span<const TensorView> inputs) {
  const std::span results = request_.Run(inputs);
  return {results.first(outputs_), results.subspan(outputs_)};
}

}  // namespace triga::quantize
