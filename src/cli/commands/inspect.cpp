#include <algorithm>
#include <set>

#include "base/clock.h"
#include "base/error.h"
#include "base/letter_case.h"
#include "cli/commands.h"
#include "cli/input_arguments.h"
#include "cli/model_arguments.h"
#include "cli/package_report.h"
#include "cli/placement_report.h"
#include "cli/support/table.h"
#include "ir/custom_op_names.h"
#include "runtime/custom_ops.h"
#include "runtime/request.h"

namespace triga::cli {
namespace {

/// Memory is read off one run, which an endless loop must not hold up.
constexpr double kLongestRunSeconds = 20;
constexpr size_t kLongestValueShown = 100;

void AddSection(Result& report, const char* title, const Table& table, const Json& json) {
  const std::string rows = table.Text(2);
  if (!rows.empty()) report.text += fmt::format("\n{}\n{}", title, rows);
  report.json.Set(LowerCase(title), json);
}

void AddPorts(Result& report, const char* title, const std::vector<TensorInfo>& ports) {
  Table table("llll");
  Json list = Json::List();
  for (const TensorInfo& port : ports) {
    std::vector<std::string> axes;
    Json shape = Json::List();
    for (int axis = 0; axis < port.shape.rank(); ++axis) {
      const int64_t length = port.shape[axis];
      const std::string name = port.axis_names[axis].empty() ? "?" : port.axis_names[axis];
      axes.push_back(length == kUnknown ? name : std::to_string(length));
      shape.Append(length == kUnknown ? Json(name) : Json(length));
    }
    Json json = Json::Object(
        {{"name", port.name}, {"dtype", ToString(port.dtype)}, {"shape", port.shape.ranked() ? shape : Json()}});
    std::string quantization;
    if (port.quantization) {
      const auto& [scales, zero_points, axis] = *port.quantization;
      quantization = fmt::format("scale {}, zero point {}", Join(scales, " "), Join(zero_points, " "));
      json.Set(
          "quantization",
          Json::Object({{"scales", Json::List(scales)}, {"zero_points", Json::List(zero_points)}, {"axis", axis}}));
    }
    table.AddRow({port.name, std::string(ToString(port.dtype)),
                  fmt::format("[{}]", port.shape.ranked() ? Join(axes, ",") : "..."), quantization});
    list.Append(json);
  }
  AddSection(report, title, table, list);
}

/// What the user's model holds, as opposed to what the passes make of it.
struct Contents {
  explicit Contents(const Graph& graph) {
    for (const Node& node : graph.nodes) {
      for (const Origin& origin : node.origins) names_by_operator[origin.type].insert(origin.name);
    }
    for (const Tensor& tensor : graph.tensors) weight_bytes += tensor.constant() ? tensor.data.size() : 0;
  }

  std::map<std::string, std::set<std::string>> names_by_operator;
  size_t weight_bytes = 0;
};

void AddOperators(Result& report, const Contents& contents) {
  Table table("lr");
  Json counts = Json::Object();
  for (const auto& [type, names] : contents.names_by_operator) {
    table.AddRow({type, std::to_string(names.size())});
    counts.Set(type, names.size());
  }
  AddSection(report, "Operators", table, counts);
}

MemoryUse MeasureMemory(const Session& session) {
  const std::vector<samples::Input> inputs = InputsOf(session);
  for (const auto& [name, type, frames] : inputs) {
    // A batch of one is a fair guess. For any other axis there is none.
    if (type.shape.rank() > 1 && std::count(type.shape.begin() + 1, type.shape.end(), kUnknown) > 0) {
      InvalidArgument("it depends on the shape of input \"{}\"; give --shape", name);
    }
  }
  const samples::Batch batch = MadeUpInputs(inputs);
  Cancellation cancellation;
  cancellation.SetDeadline(Now() + kLongestRunSeconds);
  Request request(session);
  request.Run(batch.views(), {.cancellation = &cancellation});
  return request.memory();
}

void AddMemory(Result& report, const Session& session, const Contents& contents) {
  Table table("lrl");
  table.AddRow({"weights", BytesText(contents.weight_bytes)});
  Json json = Json::Object({{"weight_bytes", contents.weight_bytes}});
  try {
    const auto [arena, peak_live, boundary] = MeasureMemory(session);
    table.AddRow({"arena", BytesText(arena),
                  peak_live > 0 ? fmt::format("{:.2f} times the peak", static_cast<double>(arena) / peak_live) : ""});
    table.AddRow({"peak of live tensors", BytesText(peak_live)});
    if (boundary > 0) table.AddRow({"between regions", BytesText(boundary)});
    json.Set("arena_bytes", arena);
    json.Set("peak_live_bytes", peak_live);
    json.Set("boundary_bytes", boundary);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kInvalidModel || error.code() == ErrorCode::kInternal) throw;
    table.AddRow({"arena", "unknown", error.what()});
    json.Set("arena_unknown", error.what());
  }
  AddSection(report, "Memory", table, json);
}

void AddPlacement(Result& report, const Session& session) {
  const std::vector<PlacedRegion> placement = session.Placement();
  AddSection(report, "Placement", PlacementTable(placement), PlacementJson(placement));
}

void AddMetadata(Result& report, const Session& session) {
  Table table("ll");
  Json json = Json::Object();
  for (const auto& [key, value] : session.metadata()) {
    const std::string start = value.substr(0, std::min(value.find('\n'), kLongestValueShown));
    table.AddRow({key, start == value ? value : start + "..."});
    json.Set(key, value);
  }
  const std::span<const std::string> labels = session.labels();
  if (!labels.empty()) {
    table.AddRow({CountText(labels.size(), "label"), fmt::format("{} to {}", labels.front(), labels.back())});
  }
  AddSection(report, "Metadata", table, json);
  report.json.Set("labels", Json::List(labels));
}

/// Lets a package be shown without the application's kernels. Only a run needs them.
void StandInForCustomOps(const Graph& graph, SessionOptions& options) {
  auto custom_ops = std::make_shared<CustomOps>(options.custom_ops ? *options.custom_ops : CustomOps());
  for (const std::string& name : CustomOpsOf(graph)) {
    if (custom_ops->Contains(name)) continue;
    custom_ops->Add(name, [](const Custom& op) -> std::unique_ptr<CustomKernel> {
      Unsupported("it needs the custom operator {}; give --custom-ops", op.name);
    });
  }
  options.custom_ops = std::move(custom_ops);
}

class InspectCommand : public Command {
 public:
  void Declare(Arguments& arguments) override { model_.Declare(arguments); }

  Result Run() override {
    LoadedModel loaded = model_.Load();
    Result report{fmt::format("{} ({})\n", model_.path, loaded.format),
                  Json::Object({{"model", model_.path}, {"format", loaded.format}})};
    if (loaded.format == "package") {
      const Result package = ReportPackage(model_.path);
      report.text += "\nPackage\n" + package.text;
      report.json.Set("package", package.json);
      StandInForCustomOps(loaded.model.graph, model_.options.session);
    }
    const Contents contents(loaded.model.graph);
    const std::unique_ptr<Session> session = model_.Open(std::move(loaded));
    AddPorts(report, "Inputs", session->inputs());
    AddPorts(report, "Outputs", session->outputs());
    AddOperators(report, contents);
    AddMemory(report, *session, contents);
    AddPlacement(report, *session);
    AddMetadata(report, *session);
    return report;
  }

 private:
  ModelArguments model_;
};

}  // namespace

std::unique_ptr<Command> MakeInspectCommand() { return std::make_unique<InspectCommand>(); }

}  // namespace triga::cli
