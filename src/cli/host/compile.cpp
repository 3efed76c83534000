#include "api/compile.h"

#include "base/os/file.h"
#include "base/os/real_path.h"
#include "cli/commands.h"
#include "cli/host/quantization.h"
#include "cli/input_arguments.h"
#include "cli/model_arguments.h"
#include "cli/support/table.h"
#include "cli/support/terminal.h"
#include "formats/samples/text_file.h"

namespace triga::cli {
namespace {

class CompileCommand : public Command {
 public:
  void Declare(Arguments& arguments) override {
    model_.DeclareSource(arguments);
    arguments.Text({"-o,--output", "OUT.triga", "The package to write, or an .onnx model", /*required=*/true},
                   destination_);
    arguments.Text({"--labels", "FILE", "The names of the classes, one to a line"}, labels_file_);
    arguments.Repeated({"--metadata", "KEY=VALUE", "Kept in the package"}, [this](const std::string& text) {
      const auto [key, value] = ParseAssignment(text);
      options_.metadata[key] = value;
    });
    arguments.Repeated(
        {"--preprocess", "\"KEY=VALUE ...\"",
         "Take camera frames. Keys: input, format, size, strided, matrix, fit, fill, channel_order, layout, "
         "mean, std"},
        [this](const std::string& text) { AddPreprocessing(text); });
    arguments.Repeated({"--pad", "NAME:AXIS=VALUE", "Pad an input to the next of its listed shapes"},
                       [this](const std::string& text) { AddPadding(text); });
    DeclareQuantization(arguments, options_.quantization);
    arguments.Repeated({"--target", "CHIP", "Add the programs that a vendor's compiler makes for this chip"},
                       [this](const std::string& chip) { options_.targets.chips.insert(chip); });
    DeclareDeviceOptions(arguments, model_.options.device_options);
    arguments.Switch("--taps", "Add programs that show their inner tensors to tune and compare", options_.targets.taps);
    arguments.Text({"--plan", "TUNED.triga", "Keep off each chip the nodes that tune found wrong there"},
                   options_.targets.plan);
  }

  Result Run() override {
    for (const std::string& written : {destination_, options_.quantization.encodings_destination}) {
      if (os::IsSameFile(written, labels_file_)) FailForPathGivenTwice(written);
    }
    if (!labels_file_.empty()) options_.labels = samples::ReadLabels(labels_file_);
    for (const auto& [name, shapes] : model_.shapes) options_.shapes.inputs[name].shapes = shapes;
    model_.LoadCustomOpLibraries();
    ProgressBar bar;
    options_.quantization.progress = [&](std::string_view activity, size_t done, size_t total) {
      bar.Show(activity, done, total);
    };
    const CompileResult compiled = CompileFile(model_.path, model_.options, options_, destination_);
    const size_t size = os::MapFile(destination_).size();
    Result result{fmt::format("wrote {} ({})\n", destination_, BytesText(size)),
                  Json::Object({{"package", destination_}, {"bytes", size}})};
    if (compiled.quantization) {
      result.text = TensorsText(*compiled.quantization) + SummaryText(*compiled.quantization) + result.text;
      result.json.Set("quantization", Json::Parse(compiled.quantization_json));
    }
    return result;
  }

 private:
  void AddPadding(const std::string& text) {
    const size_t colon = text.rfind(':');
    if (colon == std::string::npos) throw UsageError(fmt::format("\"{}\" is not NAME:AXIS=VALUE", text));
    const auto [axis, value] = ParseAssignment(text.substr(colon + 1));
    const Shape axes = ParseShape(axis);
    const std::vector<float> values = ParseNumbers(value);
    if (axes.rank() != 1 || values.size() != 1) throw UsageError("it takes one axis and one value");
    options_.shapes.inputs[text.substr(0, colon)].padding[axes[0]] = values[0];
  }

  void AddPreprocessing(std::string_view text) {
    Preprocessing settings;
    for (const std::string_view word : Split(text, ' ')) {
      if (!word.empty()) settings.insert(ParseAssignment(word));
    }
    const auto input = settings.extract("input");
    for (const auto& [key, value] : settings) options_.preprocessing[input ? input.mapped() : ""][key] = value;
    if (settings.empty()) throw UsageError("it has no setting; give one, such as format=rgb");
  }

  ModelArguments model_;
  std::string destination_;
  std::string labels_file_;
  CompileOptions options_;
};

}  // namespace

std::unique_ptr<Command> MakeCompileCommand() { return std::make_unique<CompileCommand>(); }

}  // namespace triga::cli
