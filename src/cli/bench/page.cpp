#include "cli/bench/page.h"

#include <algorithm>

#include "analysis/compare.h"
#include "api/tune.h"
#include "base/error.h"
#include "base/log.h"
#include "cli/placement_report.h"
#include "runtime/program.h"

namespace triga::cli {
namespace {

#include "page_sources.inc"

/// The model's inputs, its nodes and its outputs in order, each with the numbers of those that it reads.
Json GraphJson(const Model& model) {
  const Graph& graph = model.graph;
  Json vertices = Json::List();
  int count = 0;
  std::vector<int> writers(graph.tensors.size(), kNone);
  const auto add = [&](const char* kind, const std::vector<Origin>& origins, const std::vector<TensorId>& inputs,
                       const std::vector<TensorId>& outputs) {
    Json sources = Json::List();
    for (const TensorId input : inputs) {
      if (input != kNone && writers[input] != kNone) sources.Append(writers[input]);
    }
    const TensorId result = (outputs.empty() ? inputs : outputs).front();
    vertices.Append(Json::Object({{"kind", kind},
                                  {"names", NamesJson(origins)},
                                  {"types", Json::List(origins, [](const Origin& origin) { return origin.type; })},
                                  {"result", ToString(graph[result].type())},
                                  {"sources", sources}}));
    for (const TensorId output : outputs) writers[output] = count;
    ++count;
  };
  for (size_t index = 0; index < model.inputs.size(); ++index) {
    add("port", {{"input", model.inputs[index].name}}, {}, {graph.inputs[index]});
  }
  for (const Node& node : graph.nodes) {
    const std::vector<Origin> nameless{{std::string(node.op.name()), ""}};
    add("node", node.origins.empty() ? nameless : node.origins, node.inputs, node.outputs);
  }
  for (size_t index = 0; index < model.outputs.size(); ++index) {
    add("port", {{"output", model.outputs[index].name}}, {graph.outputs[index]}, {});
  }
  return vertices;
}

/// The sessions are opened here, since one with its layers exposed would not find the plan that tuning kept.
Json ErrorsJson(const LoadedModel& loaded, const OpenOptions& options, std::span<const TensorView> inputs) try {
  const Drivers drivers = OpenDevicesFor(loaded, options);
  SessionOptions placed = options.session;
  placed.plan = FindPlan(loaded, drivers, options);
  placed.cache = Cache::OfUser();
  placed.extras = loaded.extras;
  const auto open_subject = [&](Model model) { return std::make_unique<Session>(std::move(model), drivers, placed); };
  const auto open_reference = [&](Model model) {
    return std::make_unique<Session>(std::move(model), OpenDevices({"reference"}),
                                     SessionOptions{.threads = placed.threads, .custom_ops = placed.custom_ops});
  };
  const Comparison comparison = CompareLayers({loaded.model, open_subject}, {loaded.model, open_reference}, inputs);
  const auto to_json = [](const ComparedTensor& tensor) {
    return Json::Object({{"name", tensor.nodes.empty() ? tensor.name : tensor.nodes.front().name},
                         {"error", tensor.difference.relative}});
  };
  return Json::Object({{"tolerance", UsualTolerance(loaded.model, loaded.model, drivers, placed.allow_fp16)},
                       {"layers", Json::List(comparison.layers, to_json)},
                       {"outputs", Json::List(comparison.outputs, to_json)}});
} catch (const Error& error) {
  if (error.code() == ErrorCode::kInternal) throw;
  Log(LogLevel::kWarning, "the report has no errors of layers: {}", error.what());
  return Json::Object({{"failure", error.what()}, {"layers", Json::List()}, {"outputs", Json::List()}});
}

/// With no "<" in it, nothing that a model says can end the script element that holds it.
std::string EmbeddedJson(const Json& json) { return Join(Split(json.Text(), '<'), "\\u003c"); }

}  // namespace

Json DescribeLayers(ModelArguments model, const StartedModel& started) {
  LoadedModel loaded = model.Load();
  OptimizeOnce(loaded);
  // Unlike Session::Placement, this keeps nodes apart that are on one device for different reasons.
  std::vector<PlacedRegion> placement;
  started.session->program().Describe(placement);
  return Json::Object({{"graph", GraphJson(loaded.model)},
                       {"placement", PlacementJson(placement)},
                       {"errors", ErrorsJson(loaded, model.options, started.batch.views())}});
}

std::string ReportPage(const Json& figures, const Json& layers, std::span<const ProfiledRun> runs) {
  std::vector<const ProfiledRun*> by_time;
  for (const ProfiledRun& run : runs) by_time.push_back(&run);
  std::ranges::sort(by_time, {}, &ProfiledRun::seconds);
  const Json trace = ChromeTrace("", {by_time[by_time.size() / 2], 1});
  const Json data = Json::Object({{"figures", figures}, {"model", layers}, {"trace", trace}});
  return fmt::format(fmt::runtime(kPageHtml), fmt::arg("style", kPageStyle), fmt::arg("script", kPageScript),
                     fmt::arg("data", EmbeddedJson(data)));
}

}  // namespace triga::cli
