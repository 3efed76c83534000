#include "api/support.h"

#include <algorithm>
#include <set>

#include "ir/attributes.h"
#include "runtime/describe_devices.h"
#include "runtime/placement.h"
#include "runtime/support.h"

#if TRIGA_WITH_COMPILER
#include "formats/onnx/reader.h"
#include "formats/tflite/reader.h"
#endif

namespace triga {
namespace {

using NodeKey = std::pair<std::string, std::string>;

NodeKey KeyOf(const Origin& origin) { return {origin.type, origin.name}; }

/// Gives `loaded` whatever of the model can be read.
std::vector<SurveyedNode> ReadWhatIsKnown(const Blob& bytes, const LoadOptions& options, LoadedModel& loaded) {
#if TRIGA_WITH_COMPILER
  if (!package::IsPackage(bytes.bytes())) {
    Survey survey = tflite::FormatOf(bytes.bytes()).empty()
                        ? onnx::SurveyNodes(bytes, options.custom_ops)
                        : tflite::SurveyNodes(bytes, options.signature, options.custom_ops);
    loaded.model.graph = std::move(survey.graph);
    return survey.nodes;
  }
#endif
  loaded = LoadModel(bytes, options);
  std::vector<SurveyedNode> nodes;
  std::set<NodeKey> seen;
  for (const Node& node : loaded.model.graph.nodes) {
    for (const Origin& origin : node.origins) {
      if (seen.insert(KeyOf(origin)).second) nodes.push_back({origin});
    }
  }
  return nodes;
}

/// By the user's nodes. One that was fused with others shares their fate.
std::map<NodeKey, std::string> RefusalsOfDevices(const Graph& graph, std::span<const Device> devices,
                                                 const SessionOptions& options) {
  std::map<NodeKey, std::string> refusals;
  Support support(graph, devices, options);
  for (NodeId id = 0; id < std::ssize(graph.nodes); ++id) {
    const NodePlace place = FirstThatAccepts(support, devices, id);
    std::string refusal = place.device == kNone ? place.reason : "";
    for (const auto& body : BodiesOf(graph.nodes[id].op)) {
      const auto within = RefusalsOfDevices(*body, devices, options);
      if (refusal.empty() && !within.empty()) refusal = within.begin()->second;
    }
    if (refusal.empty()) continue;
    for (const Origin& origin : graph.nodes[id].origins) refusals.emplace(KeyOf(origin), refusal);
  }
  return refusals;
}

}  // namespace

std::vector<SurveyedNode> JudgeNodes(const Blob& bytes, const OpenOptions& options) {
  LoadedModel loaded;
  std::vector<SurveyedNode> nodes = ReadWhatIsKnown(bytes, LoadOptionsOf(options), loaded);
  const std::vector<Device> devices = DescribeDevices(OpenDevicesFor(loaded, options));
  if (options.session.pins.empty() && std::ranges::any_of(devices, &Device::host)) return nodes;

  OptimizeOnce(loaded);
  SessionOptions session = options.session;
  session.extras = std::move(loaded.extras);
  const auto refusals = RefusalsOfDevices(loaded.model.graph, devices, session);
  for (SurveyedNode& node : nodes) {
    const auto found = refusals.find(KeyOf(node.origin));
    if (node.refusal.empty() && found != refusals.end()) node.refusal = found->second;
  }
  return nodes;
}

}  // namespace triga
