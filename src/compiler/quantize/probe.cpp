#include "compiler/quantize/probe.h"

#include "runtime/taps.h"

namespace triga::quantize {

Probe::Probe(const Model& model, Graph graph, std::span<const TensorId> taps, const Host& host)
    : outputs_(model.outputs.size()),
      session_(WithTaps({std::move(graph), model.inputs, model.outputs, model.states}, {taps.begin(), taps.end()}),
               host.drivers, host.session),
      request_(session_) {}

Probe::Results Probe::Run(std::span<const TensorView> inputs) {
  const std::span results = request_.Run(inputs);
  return {results.first(outputs_), results.subspan(outputs_)};
}

}  // namespace triga::quantize
