#include "compiler/quantize/quantize.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "compiler/quantize/block_weights.h"
#include "compiler/quantize/half_weights.h"
#include "compiler/quantize/widen.h"
#include "ir/attributes.h"
#include "ir/equalized.h"
#include "ir/ops/convolution.h"
#include "ir/ops/matmul.h"
#include "passes/cleanup.h"

namespace triga::quantize {
namespace {

constexpr size_t kMostNamesShown = 5;

bool HasIntegerLayers(const Graph& graph) {
  return std::any_of(graph.nodes.begin(), graph.nodes.end(), [&](const Node& node) {
    return graph[node.outputs[0]].quantization || node.op.Is<IntegerConv>() || node.op.Is<IntegerMatMul>();
  });
}

void NoteUnusedEncodings(const Encodings& given, Report& report) {
  std::set<std::string_view> used;
  for (const TensorReport& tensor : report.tensors) used.insert(tensor.name);
  std::vector<std::string> unused;
  for (const auto& [name, encodings] : given) {
    if (!encodings.empty() && !used.contains(name)) unused.push_back(fmt::format("\"{}\"", name));
  }
  if (unused.empty()) return;
  const size_t shown = std::min(unused.size(), kMostNamesShown);
  report.notes.push_back(
      fmt::format("{} of the given encodings are for tensors that are biases, were fused away or do not exist: {}{}",
                  unused.size(), Join(std::span(unused).first(shown)), shown < unused.size() ? ", ..." : ""));
}

std::vector<WidenedLayer> WidenedLayers(const Graph& graph, Precision usual, const Precisions& unasked,
                                        const Precisions& chosen) {
  std::vector<WidenedLayer> widened;
  for (const auto& [layer, precision] : chosen) {
    if (precision == usual) continue;
    const char* reason =
        precision == unasked.at(layer) ? "mixes very different ranges" : "needed to meet the error bound";
    widened.push_back({ToString(graph.nodes[layer]), precision, reason});
  }
  return widened;
}

Report QuantizeToIntegers(Model& model, const Options& options, const Host& host) {
  const SampleSplit samples(model, options);
  const Precision usual = options.ChosenPrecision();
  Report report{usual, samples.calibration.size(), samples.validation.size(), samples.held_out};
  if (options.max_error && samples.validation.size() == 0)
    InvalidArgument("bounding the error needs samples to measure it on");
  if (options.calibration.empty() && options.encodings_source.empty() && HasIntegerLayers(model.graph)) {
    report.notes.emplace_back("The model arrived quantized, and keeps its scales.");
    return report;
  }

  const Calibration calibration(model, options, samples.calibration, host);
  Precisions precisions;
  for (const NodeId layer : calibration.plan().layers()) precisions[layer] = usual;
  if (precisions.empty())
    report.notes.emplace_back("Nothing was quantized: no convolution or matrix product has constant float weights.");
  if (std::any_of(model.graph.nodes.begin(), model.graph.nodes.end(),
                  [](const Node& node) { return !BodiesOf(node.op).empty(); })) {
    report.notes.emplace_back("The layers inside If and Loop stay float.");
  }
  WidenMixedRanges(calibration, precisions);
  const Precisions unasked = precisions;
  Judge judge(model, calibration, samples.validation, host);
  if (options.max_error) WidenToBound(options, judge, precisions);
  report.widened = WidenedLayers(model.graph, usual, unasked, precisions);

  QuantizedGraph quantized = Lower(calibration, precisions);
  judge.Describe(quantized, report);
  NoteUnusedEncodings(calibration.given(), report);
  for (TensorId id = 0; id < std::ssize(model.graph.tensors); ++id) {
    std::string& name = quantized.graph[id].name = model.graph[id].name;
    if (!name.empty() && calibration.gains().contains(id)) name += kEqualizedSuffix;
  }
  passes::Compact(quantized.graph);
  model.graph = std::move(quantized.graph);
  return report;
}

}  // namespace

std::optional<Report> QuantizeModel(Model& model, const Options& options, const Host& host) {
  const Precision precision = options.ChosenPrecision();
  if (precision == Precision::kInt8 || precision == Precision::kInt16) return QuantizeToIntegers(model, options, host);
  if (options.max_error || !options.encodings_source.empty() || !options.encodings_destination.empty()) {
    InvalidArgument("encodings and an error bound are for int8 or int16, not {}", precision);
  }
  if (precision == Precision::kFloat16) HalveWeights(model.graph);
  if (precision == Precision::kInt4) QuantizeWeightBlocks(model.graph, {.bits = 4});
  if (precision == Precision::kInt8Blocks) QuantizeWeightBlocks(model.graph, {.bits = 8});
  return std::nullopt;
}

}  // namespace triga::quantize
