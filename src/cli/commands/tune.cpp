#include "api/tune.h"

#include "base/log.h"
#include "cli/commands.h"
#include "cli/input_arguments.h"
#include "cli/model_arguments.h"
#include "cli/placement_report.h"

namespace triga::cli {
namespace {

class TuneCommand : public Command {
 public:
  void Declare(Arguments& arguments) override {
    model_.Declare(arguments);
    inputs_.Declare(arguments);
    arguments.Number({"--seconds", "S", "About how long to measure; 30 by default"}, settings_.seconds);
    arguments.Text({"-o,--output", "FILE.triga", "Keep the plan in a package, which compile --plan also reads"},
                   settings_.destination);
  }

  Result Run() override {
    if (inputs_.Names(settings_.destination)) FailForPathGivenTwice(settings_.destination);
    LoadedModel loaded = model_.Load();
    OptimizeOnce(loaded);
    const samples::Batch batch = ReadInputs(loaded);
    const Tuning tuning = TuneModel(model_.path, std::move(loaded), model_.options, batch.views(), settings_);

    Table times("lrl");
    for (const auto& [name, seconds] : tuning.candidates) {
      times.AddRow({name, SecondsText(seconds), name == tuning.candidates.front().name ? "chosen" : ""});
    }
    Table findings("lll");
    for (const auto& [device, nodes, reason] : tuning.findings) {
      findings.AddRow(
          {device, nodes.empty() ? "left out" : fmt::format("{} \"{}\"", nodes[0].type, nodes[0].name), reason});
    }
    return {fmt::format("Candidates\n{}\nChecked against {}\n{}\nPlacement\n{}\nThe plan is in {}.\n", times.Text(2),
                        tuning.checked_against, tuning.findings.empty() ? "  every node is right\n" : findings.Text(2),
                        PlacementTable(tuning.placement).Text(2),
                        settings_.destination.empty() ? "the cache" : settings_.destination),
            AsJson(tuning)};
  }

 private:
  samples::Batch ReadInputs(const LoadedModel& loaded) const {
    OpenOptions on_reference = {.devices = {"reference"}, .session = {.custom_ops = model_.options.session.custom_ops}};
    const std::unique_ptr<Session> session = OpenSession(loaded, on_reference);
    if (!inputs_.files.empty()) return inputs_.Read(InputsOf(*session));
    Log(LogLevel::kWarning,
        "the inputs are noise, with any unknown length 1; give typical files to check overflow too");
    return MadeUpInputs(InputsOf(*session));
  }

  static Json AsJson(const Tuning& tuning) {
    const auto candidate = [](const Candidate& each) {
      return Json::Object({{"name", each.name}, {"seconds", each.seconds}});
    };
    const auto finding = [](const TuningFinding& each) {
      return Json::Object({{"device", each.device}, {"nodes", NamesJson(each.nodes)}, {"reason", each.reason}});
    };
    return Json::Object({{"candidates", Json::List(tuning.candidates, candidate)},
                         {"checked_against", tuning.checked_against},
                         {"findings", Json::List(tuning.findings, finding)},
                         {"concurrent", tuning.plan.concurrent},
                         {"placement", PlacementJson(tuning.placement)}});
  }

  ModelArguments model_;
  InputArguments inputs_;
  TuneSettings settings_;
};

}  // namespace

std::unique_ptr<Command> MakeTuneCommand() { return std::make_unique<TuneCommand>(); }

}  // namespace triga::cli
