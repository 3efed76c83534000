#include <algorithm>
#include <numeric>

#include "base/error.h"
#include "base/log.h"
#include "cli/commands.h"
#include "cli/input_arguments.h"
#include "cli/model_arguments.h"
#include "cli/output_files.h"
#include "cli/output_summary.h"
#include "cli/support/terminal.h"
#include "formats/samples/input_list.h"
#include "formats/samples/text_file.h"
#include "runtime/request.h"

namespace triga::cli {
namespace {

class RunCommand : public Command {
 public:
  void Declare(Arguments& arguments) override {
    model_.Declare(arguments);
    inputs_.Declare(arguments);
    arguments.Text({"--input-list", "LIST|DIR", "Run once for each line of a list, or each file of a folder"}, list_);
    arguments.Text({"-o,--output", "DIR", "Write the outputs there; for a list, in a Result_N folder each"}, folder_);
    arguments.Choice(
        {"--format", "npy|raw|native-raw", "Of those files; npy by default, or raw for a list"}, format_,
        {{"npy", OutputFormat::kNpy}, {"raw", OutputFormat::kRaw}, {"native-raw", OutputFormat::kNativeRaw}});
    arguments.Text({"--labels", "FILE", "The names of the classes, one to a line"}, labels_file_);
    arguments.Count({"--top", "N", "How many classes to show; 5 by default"}, top_);
  }

  Result Run() override {
    if (!list_.empty() && !inputs_.files.empty()) throw UsageError("give input files or --input-list, not both");
    if (!labels_file_.empty()) labels_ = samples::ReadLabels(labels_file_);
    session_ = model_.Open();
    if (labels_file_.empty()) labels_ = session_->labels();
    files_.emplace(session_->outputs(), format_.value_or(list_.empty() ? OutputFormat::kNpy : OutputFormat::kRaw));
    wanted_.resize(session_->outputs().size());
    std::iota(wanted_.begin(), wanted_.end(), 0);

    Request request(*session_);
    Result result = list_.empty() ? RunOnce(request) : RunList(request);
    if (!labels_file_.empty() && !labels_used_) {
      Log(LogLevel::kWarning, "{} has {} labels, but no output has that many classes", labels_file_, labels_.size());
    }
    return result;
  }

 private:
  Result RunOnce(Request& request) {
    const samples::Batch batch = inputs_.Read(InputsOf(*session_));
    return Report(batch, 0, request.Run(batch.views()), folder_);
  }

  Result RunList(Request& request) {
    const std::vector<samples::Input> inputs = InputsOf(*session_);
    const samples::InputList list = samples::ReadInputList(list_, inputs);
    samples::CheckNormalisation(list.samples, inputs_.options);
    if (!list.outputs.empty()) wanted_.clear();
    for (const std::string& name : list.outputs) wanted_.push_back(session_->OutputIndex(name));

    std::string text;
    Json results = Json::List();
    ProgressBar progress;
    for (size_t done = 0; done < list.samples.size();) {
      progress.Show("running", done, list.samples.size());
      const samples::Batch batch = samples::ReadBatch(std::span(list.samples).subspan(done), inputs, inputs_.options);
      const std::span<const TensorView> outputs = RunSample(request, batch, list.samples[done]);
      for (size_t part = 0; part < batch.samples; ++part, ++done) {
        const std::vector<std::string>& paths = list.samples[done].paths;
        Result result = Report(batch, part, outputs, fmt::format("{}/Result_{}", folder_, done));
        text += fmt::format("{}{}\n{}", done > 0 ? "\n" : "", Join(paths, " "), result.text);
        result.json.Set("inputs", Json::List(paths));
        results.Append(result.json);
      }
    }
    return {text, Json::Object({{"results", results}})};
  }

  /// Each sample starts from the model's first state, so that its result does not depend on the list's order.
  static std::span<const TensorView> RunSample(Request& request, const samples::Batch& batch,
                                               const samples::Sample& sample) {
    try {
      request.ResetState();
      return request.Run(batch.views());
    } catch (const Error& error) {
      throw error.At(sample.place.empty() ? Join(sample.paths, " ") : sample.place);
    }
  }

  Result Report(const samples::Batch& batch, size_t sample, std::span<const TensorView> outputs,
                const std::string& folder) {
    std::string text;
    Json summaries = Json::List();
    for (const size_t index : wanted_) {
      const TensorInfo& info = session_->outputs()[index];
      TensorView output = batch.PartOf(outputs[index], sample);
      output.quantization = info.quantization.get();
      labels_used_ |= ClassCount(output) == labels_.size();
      Result summary = SummarizeOutput(info.name, output, labels_, top_);
      if (!folder_.empty()) {
        const std::string path = files_->Write(folder, index, output);
        summary.text += fmt::format("  written to {}\n", path);
        summary.json.Set("file", path);
      }
      text += summary.text;
      summaries.Append(summary.json);
    }
    return {text, Json::Object({{"outputs", summaries}})};
  }

  ModelArguments model_;
  InputArguments inputs_;
  std::string list_;
  std::string folder_;
  std::optional<OutputFormat> format_;
  std::string labels_file_;
  int top_ = 5;

  std::unique_ptr<Session> session_;
  std::optional<OutputFiles> files_;
  std::vector<size_t> wanted_;  ///< The outputs to report.
  std::vector<std::string> labels_;
  bool labels_used_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeRunCommand() { return std::make_unique<RunCommand>(); }

}  // namespace triga::cli
