#include <algorithm>

#include "base/log.h"
#include "cli/commands.h"
#include "cli/input_arguments.h"
#include "cli/model_arguments.h"
#include "cli/profile_report.h"
#include "cli/support/table.h"

namespace triga::cli {
namespace {

constexpr size_t kFewestRuns = 5;
constexpr size_t kMostRuns = 1'000'000;
constexpr size_t kMostProfiledRuns = 30;

template <class Work>
double SecondsOf(const Work& work) {
  const double start = Now();
  work();
  return Now() - start;
}

void AddStartUp(Result& report, double open_seconds, double first_run_seconds) {
  const double total = open_seconds + first_run_seconds;
  report.text += fmt::format("start-up  {}  (opening {}, first run {})\n", SecondsText(total),
                             SecondsText(open_seconds), SecondsText(first_run_seconds));
  report.json.Set(
      "startup",
      Json::Object({{"seconds", total}, {"open_seconds", open_seconds}, {"first_run_seconds", first_run_seconds}}));
}

void AddLatency(Result& report, const std::vector<double>& seconds) {
  const double median = Percentile(seconds, 0.5);
  const double least = Percentile(seconds, 0);
  const double ninetieth = Percentile(seconds, 0.9);
  const double most = Percentile(seconds, 1);
  report.text +=
      fmt::format("latency   {}  (median of {}; fastest {}, 90% within {}, slowest {})\n", SecondsText(median),
                  CountText(seconds.size(), "run"), SecondsText(least), SecondsText(ninetieth), SecondsText(most));
  report.json.Set("latency", Json::Object({{"runs", seconds.size()},
                                           {"median_seconds", median},
                                           {"min_seconds", least},
                                           {"p90_seconds", ninetieth},
                                           {"max_seconds", most}}));
}

class BenchCommand : public Command {
 public:
  void Declare(Arguments& arguments) override {
    model_.Declare(arguments);
    inputs_.Declare(arguments);
    arguments.Number({"--seconds", "S", "How long to keep running; 2 by default"}, seconds_);
    arguments.Count({"--runs", "N", "An exact number of runs, instead"}, runs_, kMostRuns);
    arguments.Switch("--profile", "Also show the time and speed of each layer", profile_);
  }

  Result Run() override {
    std::unique_ptr<Session> session;
    const double open_seconds = SecondsOf([&] { session = model_.Open(); });
    const samples::Batch batch = MakeInputs(InputsOf(*session));
    std::unique_ptr<Request> request;
    const double first_run_seconds = SecondsOf([&] {
      request = std::make_unique<Request>(*session);
      request->Run(batch.views());
    });
    const std::vector<double> seconds = TimeRuns(*request);

    Result report = Heading(*session, batch);
    AddStartUp(report, open_seconds, first_run_seconds);
    AddLatency(report, seconds);
    if (profile_) Profile(*request, std::min(seconds.size(), kMostProfiledRuns)).AddTo(report);
    return report;
  }

 private:
  samples::Batch MakeInputs(std::span<const samples::Input> inputs) const {
    if (!inputs_.files.empty()) return inputs_.Read(inputs);
    for (const auto& [name, type, frames] : inputs) {
      if (type.shape.known() || !type.shape.ranked()) continue;
      Log(LogLevel::kWarning, "each unknown length of input \"{}\" {} is taken as 1; give --shape", name, type.shape);
    }
    return MadeUpInputs(inputs);
  }

  std::vector<double> TimeRuns(Request& request) const {
    std::vector<double> seconds;
    double total = 0;
    const auto enough = [&] {
      if (runs_ > 0) return seconds.size() == runs_;
      return seconds.size() == kMostRuns || (seconds.size() >= kFewestRuns && total >= seconds_);
    };
    while (!enough()) total += seconds.emplace_back(SecondsOf([&] { request.Run(); }));
    return seconds;
  }

  static ProfileReport Profile(Request& request, size_t runs) {
    ProfileReport profile;
    for (size_t run = 0; run < runs; ++run) {
      std::vector<ProfileEntry> entries;
      request.Run({.profile = &entries});
      profile.AddRun(entries);
    }
    return profile;
  }

  Result Heading(const Session& session, const samples::Batch& batch) const {
    std::vector<std::string> devices;
    for (const PlacedRegion& region : session.Placement()) {
      if (std::count(devices.begin(), devices.end(), region.device) == 0) devices.push_back(region.device);
    }
    Json shapes = Json::Object();
    for (size_t index = 0; index < batch.arrays.size(); ++index) {
      shapes.Set(session.inputs()[index].name, Json::List(batch.arrays[index].view().shape));
    }
    return {fmt::format("{} on {}, {}, with {}\n", model_.path, Join(devices, " and "),
                        CountText(session.threads(), "thread"), Join(batch.views())),
            Json::Object({{"model", model_.path},
                          {"devices", Json::List(devices)},
                          {"threads", session.threads()},
                          {"shapes", shapes}})};
  }

  ModelArguments model_;
  InputArguments inputs_;
  double seconds_ = 2;
  int runs_ = 0;
  bool profile_ = false;
};

}  // namespace

std::unique_ptr<Command> MakeBenchCommand() { return std::make_unique<BenchCommand>(); }

}  // namespace triga::cli
