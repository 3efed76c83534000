#include "analysis/compare.h"

#include <optional>

#include "api/tune.h"
#include "base/error.h"
#include "cli/commands.h"
#include "cli/input_arguments.h"
#include "cli/model_arguments.h"
#include "cli/support/table.h"
#include "formats/samples/frames.h"

namespace triga::cli {
namespace {

std::string LayerText(const ComparedTensor& layer) {
  if (layer.nodes.empty()) return layer.name.empty() ? "(added by Triga)" : fmt::format("\"{}\"", layer.name);
  return fmt::format("{} \"{}\"", layer.nodes.front().type, layer.nodes.front().name);
}

Json ToJson(const ComparedTensor& tensor, double tolerance) {
  Json json = Json::Object({{"tensor", tensor.name},
                            {"shape", Json::List(tensor.shape)},
                            {"error", tensor.difference.relative},
                            {"largest_error", tensor.difference.largest},
                            {"wrong", tensor.difference.relative > tolerance}});
  if (tensor.nodes.empty()) return json;
  json.Set("name", tensor.nodes.front().name);
  json.Set("operator", tensor.nodes.front().type);
  json.Set("nodes", Json::List(tensor.nodes, [](const Origin& node) { return node.name; }));
  json.Set("device", tensor.device);
  return json;
}

std::string TableText(const char* title, const std::vector<ComparedTensor>& tensors, double tolerance) {
  Table table("lllrrl");
  table.AddRow({title, "", "shape", "error", "largest"});
  for (const ComparedTensor& tensor : tensors) {
    const auto& [relative, largest] = tensor.difference;
    table.AddRow({LayerText(tensor), tensor.device, ToString(tensor.shape), fmt::format("{:.2g}", relative),
                  fmt::format("{:.2g}", largest), relative > tolerance ? "wrong" : ""});
  }
  return table.Text() + "\n";
}

std::string Verdict(const Comparison& comparison, double tolerance) {
  const ComparedTensor* output = Comparison::FirstWrong(comparison.outputs, tolerance);
  if (const ComparedTensor* layer = Comparison::FirstWrong(comparison.layers, tolerance)) {
    return fmt::format("The first layer that goes wrong is {} on {}: its error is {:.2g}, and the tolerance {}.{}\n",
                       LayerText(*layer), layer->device, layer->difference.relative, tolerance,
                       output ? "" : " The outputs are within it.");
  }
  if (output) {
    return fmt::format(
        "Output \"{}\" has an error of {:.2g}, above the tolerance of {}, though every layer that was compared is "
        "within it. A driver may go wrong only where it fuses layers.\n",
        output->name, output->difference.relative, tolerance);
  }
  return fmt::format("{} and {} are within the tolerance of {}.\n", CountText(comparison.layers.size(), "layer"),
                     CountText(comparison.outputs.size(), "output"), tolerance);
}

Result Report(const Comparison& comparison, double tolerance) {
  const ComparedTensor* layer = Comparison::FirstWrong(comparison.layers, tolerance);
  const bool passed = !layer && !Comparison::FirstWrong(comparison.outputs, tolerance);
  const auto to_json = [&](const ComparedTensor& tensor) { return ToJson(tensor, tolerance); };
  return {TableText("layer", comparison.layers, tolerance) + TableText("output", comparison.outputs, tolerance) +
              Verdict(comparison, tolerance),
          Json::Object({{"passed", passed},
                        {"tolerance", tolerance},
                        {"first_wrong", layer ? to_json(*layer) : Json()},
                        {"layers", Json::List(comparison.layers, to_json)},
                        {"outputs", Json::List(comparison.outputs, to_json)}}),
          passed};
}

LoadedModel LoadOptimized(ModelArguments& arguments) {
  LoadedModel loaded = arguments.Load();
  try {
    OptimizeOnce(loaded);
  } catch (const Error& error) {
    throw error.At(arguments.path);
  }
  return loaded;
}

class CompareCommand : public Command {
 public:
  void Declare(Arguments& arguments) override {
    model_.Declare(arguments);
    inputs_.Declare(arguments);
    arguments.Text({"--against", "MODEL", "Run this on the reference instead, such as the float original"}, against_);
    arguments.Number({"--tolerance", "ERROR", "The relative error above which a layer is wrong"}, tolerance_);
  }

  Result Run() override {
    const LoadedModel loaded = LoadOptimized(model_);
    const Model& model = loaded.model;
    ModelArguments reference = model_;
    reference.options.devices = {"reference"};
    reference.options.device_options.clear();
    reference.options.session.pins.clear();
    // The variant that shows its layers has the same nodes, but is not the model that the plan is kept for.
    const Drivers drivers = OpenDevicesFor(loaded, model_.options);
    model_.options.session.plan = FindPlan(loaded, drivers, model_.options);
    std::optional<Model> other;
    if (!against_.empty()) {
      reference.path = against_;
      other = LoadOptimized(reference).model;
    }
    const Model& baseline = other ? *other : model;

    const samples::Batch batch = inputs_.Read(samples::DescribeInputs(model));
    const auto opener = [&loaded](const ModelArguments& arguments) {
      return [&](Model variant) {
        return arguments.Open({.model = std::move(variant), .optimized = true, .extras = loaded.extras});
      };
    };
    const Comparison comparison = CompareLayers({model, opener(model_)}, {baseline, opener(reference)}, batch.views());
    return Report(comparison, tolerance_ >= 0
                                  ? tolerance_
                                  : UsualTolerance(model, baseline, drivers, model_.options.session.allow_fp16));
  }

 private:
  ModelArguments model_;
  InputArguments inputs_;
  std::string against_;
  double tolerance_ = -1;  ///< Negative unless given.
};

}  // namespace

std::unique_ptr<Command> MakeCompareCommand() { return std::make_unique<CompareCommand>(); }

}  // namespace triga::cli
