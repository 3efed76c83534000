#include <algorithm>
#include <filesystem>
#include <optional>

#include "base/clock.h"
#include "base/error.h"
#include "base/letter_case.h"
#include "base/log.h"
#include "base/os/file.h"
#include "base/os/real_path.h"
#include "base/os/resident.h"
#include "base/percentile.h"
#include "cli/bench/endurance.h"
#include "cli/bench/page.h"
#include "cli/commands.h"
#include "cli/profile_report.h"
#include "cli/support/table.h"
#include "cli/support/terminal.h"

namespace triga::cli {
namespace {

constexpr size_t kMostProfiledRuns = 30;

/// Whether an argument after MODEL is a further model, and not an input file.
bool NamesAModel(const std::string& argument) {
  const std::string extension = LowerCase(std::filesystem::path(argument).extension().string());
  return extension == ".onnx" || extension == ".tflite" || extension == ".circle" || extension == ".triga";
}

void WarnOfGuessedShapes(const Session& session) {
  for (const auto& [name, type, frames] : InputsOf(session)) {
    if (type.shape.known()) continue;
    Log(LogLevel::kWarning, "each unknown length of input \"{}\" {} is taken as 1; give --shape", name, type.shape);
  }
}

std::vector<ProfiledRun> ProfileRuns(const StartedModel& started, size_t count) {
  std::vector<ProfiledRun> runs(count);
  for (ProfiledRun& run : runs) {
    run.start = Now();
    started.request->Run({.profile = &run.entries});
    run.seconds = Now() - run.start;
  }
  return runs;
}

void AddProfile(Result& report, std::span<const ProfiledRun> runs) {
  ProfileReport profile;
  for (const ProfiledRun& run : runs) profile.AddRun(run.entries);
  profile.AddTo(report);
}

std::string LatencyText(const std::vector<double>& seconds) {
  return fmt::format("latency  {}  (median of {}; fastest {}, 90% within {}, slowest {})\n",
                     SecondsText(Median(seconds)), CountText(seconds.size(), "run"),
                     SecondsText(Percentile(seconds, 0)), SecondsText(Percentile(seconds, 0.9)),
                     SecondsText(Percentile(seconds, 1)));
}

void Publish(os::FileWriter& file, const std::string& text) {
  file.Write(std::as_bytes(std::span(text)));
  file.Commit();
}

class BenchCommand : public Command {
 public:
  void Declare(Arguments& arguments) override {
    model_.Declare(arguments);
    inputs_.Declare(arguments);
    arguments.Number({"--seconds", "S", "How long to time each device; 2 by default"}, effort_.seconds);
    arguments.Count({"--runs", "N", "An exact number of runs, instead"}, effort_.runs, kMostTimedRuns);
    arguments.Switch("--profile", "Also show the time and speed of each layer", profile_);
    arguments.Text({"--trace", "FILE", "Write a Chrome trace, which Perfetto opens"}, trace_path_);
    arguments.Text({"--report", "FILE.html", "Write a page with the graph, the timeline and each layer"}, page_path_);
    arguments.Number({"--duration", "S", "Instead, run for this long, with any further models given as FILE at once"},
                     duration_);
  }

  Result Run() override {
    std::copy_if(inputs_.files.begin(), inputs_.files.end(), std::back_inserter(further_models_), NamesAModel);
    std::erase_if(inputs_.files, NamesAModel);
    if (duration_ >= 0) return Endure();
    if (!further_models_.empty()) throw UsageError("to run several models at once, give --duration");
    return CompareDevices();
  }

 private:
  /// What is learnt from the session on the whole list of devices.
  struct Findings {
    Result heading;
    std::vector<std::string> devices_in_use;
    Measurement measurement;
    std::vector<ProfiledRun> runs;
    Json layers;
  };

  Result CompareDevices() {
    // Opened first, so that a wrong path costs no waiting.
    std::optional<os::FileWriter> trace;
    std::optional<os::FileWriter> page;
    if (!trace_path_.empty()) trace.emplace(FreePath(trace_path_, page_path_));
    if (!page_path_.empty()) page.emplace(FreePath(page_path_, trace_path_));

    const Findings found = Examine();
    const Result table = ReportMeasurements(Rows(found));
    Result report = found.heading;
    report.text += fmt::format("\n{}\n{}", table.text, LatencyText(found.measurement.latencies));
    SetFigures(report.json, found.measurement);
    report.json.Set("table", table.json);
    Result profiled = report;
    AddProfile(profiled, found.runs);
    if (trace) Publish(*trace, ChromeTrace(model_.path, found.runs).Text());
    if (page) Publish(*page, ReportPage(profiled.json, found.layers, found.runs));
    return profile_ ? profiled : report;
  }

  const std::string& FreePath(const std::string& path, const std::string& other_output) const {
    if (path == other_output || os::IsSameFile(path, model_.path) || os::IsSameFile(path, other_output) ||
        inputs_.Names(path)) {
      FailForPathGivenTwice(path);
    }
    return path;
  }

  Findings Examine() const {
    const int64_t resident_before = os::ResidentBytes();
    const StartedModel started(model_, inputs_);
    if (inputs_.files.empty()) WarnOfGuessedShapes(*started.session);
    Findings found{.measurement = Measure(started, resident_before, effort_)};
    found.devices_in_use = started.DevicesInUse();
    found.heading = Heading(started, found.devices_in_use);
    if (profile_ || !trace_path_.empty() || !page_path_.empty()) {
      found.runs = ProfileRuns(started, std::min(found.measurement.latencies.size(), kMostProfiledRuns));
    }
    if (!page_path_.empty()) found.layers = DescribeLayers(model_, started);
    return found;
  }

  /// Each device alone, and then all together.
  std::vector<Measurement> Rows(const Findings& found) const {
    std::vector<DeviceInfo> devices;
    for (const auto& driver : OpenDevices(model_.options.devices, model_.options.device_options)) {
      devices.push_back(driver->Describe());
    }
    Measurement mixed = found.measurement;
    mixed.name = "mixed";
    std::vector<Measurement> rows;
    ProgressBar progress;
    for (const DeviceInfo& device : devices) {
      progress.Show("timing " + device.name, rows.size(), devices.size());
      Measurement& row =
          rows.emplace_back(devices.size() == 1 ? mixed : MeasureAlone(device.name, model_, inputs_, effort_));
      row.name = device.name;
      if (!device.emulated) continue;
      constexpr const char* kEmulated = "emulated, so not the speed of a real device";
      if (row.note.empty()) row.note = kEmulated;
      if (std::ranges::count(found.devices_in_use, device.name) != 0) mixed.note = kEmulated;
    }
    if (devices.size() > 1) rows.push_back(mixed);
    return rows;
  }

  Result Heading(const StartedModel& started, const std::vector<std::string>& devices) const {
    const Session& session = *started.session;
    Json shapes = Json::Object();
    for (size_t index = 0; index < started.batch.arrays.size(); ++index) {
      shapes.Set(session.inputs()[index].name, Json::List(started.batch.arrays[index].view().shape));
    }
    return {fmt::format("{} on {}, {}, with {}\n", model_.path, Join(devices, " and "),
                        CountText(session.threads(), "thread"), Join(started.batch.views())),
            Json::Object({{"model", model_.path},
                          {"devices", Json::List(devices)},
                          {"threads", session.threads()},
                          {"shapes", shapes}})};
  }

  Result Endure() const {
    if (profile_ || effort_.runs > 0 || !trace_path_.empty() || !page_path_.empty()) {
      throw UsageError("--duration does not go with --runs, --profile, --trace or --report");
    }
    std::vector<NamedModel> models;
    for (const ModelArguments& model : ArgumentsOfEachModel()) {
      const InputArguments inputs = models.empty() ? inputs_ : InputArguments();
      models.push_back({model.path, StartedModel(model, inputs)});
      if (inputs.files.empty()) WarnOfGuessedShapes(*models.back().started.session);
    }
    return RunTogether(models, duration_);
  }

  /// Pins and the signature are for the first model, and a shape is for each that has an input of its name.
  std::vector<ModelArguments> ArgumentsOfEachModel() const {
    std::vector<ModelArguments> models{model_};
    for (const std::string& path : further_models_) {
      ModelArguments& further = models.emplace_back(model_);
      further.path = path;
      further.options.signature.clear();
      further.options.session.pins.clear();
    }
    auto unclaimed = model_.shapes;
    for (ModelArguments& model : models) {
      model.shapes.clear();
      const LoadedModel loaded = model.Load();
      for (const Port& input : loaded.model.inputs) {
        if (model_.shapes.contains(input.name)) model.shapes[input.name] = model_.shapes.at(input.name);
        unclaimed.erase(input.name);
      }
    }
    if (!unclaimed.empty())
      InvalidArgument("--shape names \"{}\", which no model has as input", unclaimed.begin()->first);
    return models;
  }

  ModelArguments model_;
  InputArguments inputs_;
  std::vector<std::string> further_models_;
  Effort effort_;
  bool profile_ = false;
  std::string trace_path_;
  std::string page_path_;
  double duration_ = -1;  ///< Negative unless given.
};

}  // namespace

std::unique_ptr<Command> MakeBenchCommand() { return std::make_unique<BenchCommand>(); }

}  // namespace triga::cli
