#include "api/compile.h"

#include "base/os/file.h"
#include "cli/commands.h"
#include "cli/model_arguments.h"
#include "cli/support/table.h"
#include "formats/samples/text_file.h"

namespace triga::cli {
namespace {

class CompileCommand : public Command {
 public:
  void Declare(Arguments& arguments) override {
    model_.DeclareSource(arguments);
    arguments.Text({"-o,--output", "OUT.triga", "The package to write", /*required=*/true}, destination_);
    arguments.Text({"--labels", "FILE", "The names of the classes, one to a line"}, labels_file_);
    arguments.Repeated({"--metadata", "KEY=VALUE", "Kept in the package"}, [this](const std::string& text) {
      const auto [key, value] = ParseAssignment(text);
      options_.metadata[key] = value;
    });
    arguments.Repeated({"--preprocess", "\"KEY=VALUE ...\"",
                        "Take camera frames. Keys: input, format, size, strided, matrix, fit, fill, order, layout, "
                        "mean, std"},
                       [this](const std::string& text) { AddPreprocessing(text); });
  }

  Result Run() override {
    if (!labels_file_.empty()) options_.labels = samples::ReadLabels(labels_file_);
    options_.shapes = model_.shapes;
    CompileFile(model_.path, model_.Reading(), options_, destination_);
    const size_t size = os::MapFile(destination_).size();
    return {fmt::format("wrote {} ({})\n", destination_, BytesText(size)),
            Json::Object({{"package", destination_}, {"bytes", size}})};
  }

 private:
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
