#include "analysis/conform/conform.h"

#include <algorithm>

#include "base/letter_case.h"
#include "base/os/file.h"
#include "base/os/folder.h"
#include "cli/commands.h"
#include "cli/model_arguments.h"
#include "cli/support/table.h"
#include "cli/support/terminal.h"

namespace triga::cli {
namespace {

using conform::Finding;
using conform::Outcome;

constexpr size_t kMostFailuresShown = 30;

std::string ProgramsIn(const std::string& folder) { return folder + "/conformance.triga"; }

size_t Count(std::span<const Finding> findings, Outcome outcome) {
  return std::ranges::count(findings, outcome, &Finding::outcome);
}

std::string Summary(const std::string& device, std::span<const Finding> findings) {
  Table table("lrrr");
  table.AddRow({"group", "passed", "failed", "skipped"});
  for (const std::span<const Finding> group : conform::Groups(findings)) {
    const auto count = [&](Outcome outcome) { return std::to_string(Count(group, outcome)); };
    table.AddRow({group.front().group, count(Outcome::kPassed), count(Outcome::kFailed), count(Outcome::kSkipped)});
  }
  std::string text = table.Text() + "\n";
  size_t failures = 0;
  for (const Finding& finding : findings) {
    if (finding.group == conform::kProgramsGroup)
      text += fmt::format("Only matrix products were tried: {}\n", finding.message);
    if (finding.outcome != Outcome::kFailed || ++failures > kMostFailuresShown) continue;
    text += fmt::format("FAILED {}/{}: {}\n", finding.group, finding.name, finding.message);
  }
  if (failures > kMostFailuresShown) {
    text += fmt::format("and {} more, which --json and --junit list\n", failures - kMostFailuresShown);
  }
  return text + fmt::format("{} {}: {} passed, {} failed, {} skipped\n", device,
                            failures == 0 ? "conforms" : "does not conform", Count(findings, Outcome::kPassed),
                            failures, Count(findings, Outcome::kSkipped));
}

Json FindingJson(const Finding& finding) {
  return Json::Object({{"group", finding.group},
                       {"name", finding.name},
                       {"outcome", LowerCase(ToString(finding.outcome))},
                       {"message", finding.message},
                       {"seconds", finding.seconds}});
}

class ConformCommand : public Command {
 public:
  void Declare(Arguments& arguments) override {
    arguments.Text({"DEVICE", "", "The device to test", true}, device_);
    DeclareDeviceOptions(arguments, device_options_);
    arguments.Text({"--junit", "FILE", "Also write the results as JUnit XML"}, junit_);
    arguments.Text({"--filter", "TEXT", "Run only the checks with this in their GROUP/NAME"}, options_.filter);
    arguments.Count({"--rounds", "N", "Repetitions on each thread in the checks of concurrency (100)"},
                    options_.rounds);
    arguments.Text({"--export", "FOLDER", "Only compile the cases, for a device that has no compiler"}, export_);
    arguments.Text({"--target", "CHIP", "The chip that --export compiles for"}, target_);
    arguments.Text({"--precompiled", "FOLDER", "Use the programs that --export wrote"}, precompiled_);
  }

  Result Run() override {
    if (!export_.empty()) return Export();
    if (!target_.empty()) throw UsageError("--target goes with --export");
    // Opened first, so that a path that cannot be written does not cost a whole run.
    std::optional<os::FileWriter> junit;
    if (!junit_.empty()) junit.emplace(junit_);
    const std::vector<Finding> findings = RunSuite();
    if (junit) {
      const std::string xml = conform::JUnitReport(device_, findings);
      junit->Write(std::as_bytes(std::span(xml)));
      junit->Commit();
    }
    const size_t failed = Count(findings, Outcome::kFailed);
    return {Summary(device_, findings),
            Json::Object({{"device", device_},
                          {"passed", Count(findings, Outcome::kPassed)},
                          {"failed", failed},
                          {"skipped", Count(findings, Outcome::kSkipped)},
                          {"checks", Json::List(findings, FindingJson)}}),
            failed == 0};
  }

 private:
  std::shared_ptr<const Driver> Open(const DriverOptions& more) const {
    DeviceOptions options = device_options_;
    for (const auto& [key, value] : more) options[device_ + "." + key] = value;
    return OpenDevice(device_, options);
  }

  std::vector<Finding> RunSuite() {
    ProgressBar bar;
    options_.open = [this](const DriverOptions& more) { return Open(more); };
    options_.progress = [&](size_t done, size_t total) { bar.Show("checking", done, total); };
    if (!precompiled_.empty()) options_.precompiled = ProgramsIn(precompiled_);
    return conform::RunSuite(options_);
  }

  Result Export() const {
    if (!junit_.empty() || !precompiled_.empty() || !options_.filter.empty()) {
      throw UsageError("--export runs no checks, so --junit, --precompiled and --filter do not go with it");
    }
    const auto driver = Open(target_.empty() ? DriverOptions{} : DriverOptions{{"target", target_}});
    os::MakePrivateFolder(export_);
    const size_t cases = conform::Export(driver, ProgramsIn(export_));
    return {fmt::format("wrote {} to {}\n", CountText(cases, "case"), ProgramsIn(export_)),
            Json::Object({{"device", device_}, {"cases", cases}, {"path", ProgramsIn(export_)}})};
  }

  std::string device_;
  DeviceOptions device_options_;
  conform::Options options_;
  std::string junit_;
  std::string export_;
  std::string target_;
  std::string precompiled_;
};

}  // namespace

std::unique_ptr<Command> MakeConformCommand() { return std::make_unique<ConformCommand>(); }

}  // namespace triga::cli
