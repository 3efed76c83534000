#include "analysis/conform/conform.h"

#include <algorithm>
#include <thread>

#include "analysis/conform/cases.h"
#include "analysis/conform/checks.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/os/file.h"
#include "base/version.h"
#include "device/host_compiler.h"
#include "formats/package/package.h"

namespace triga::conform {
namespace {

constexpr std::string_view kExtraKind = "conformance";
/// The suite ends after this many failures that took seconds each, as hangs do.
constexpr int kMostSlowFailures = 3;
constexpr double kSlowSeconds = 5;
constexpr double kRecoverySeconds = 1;

std::vector<Case> AllCases() {
  std::vector<Case> cases = ProbeCases();
  for (Case& tried : OperatorCases()) cases.push_back(std::move(tried));
  return cases;
}

std::map<std::string, Blob> ReadPrograms(const std::string& path, const DeviceInfo& device) try {
  const package::Package package = package::Read(os::MapFile(path));
  // Another release may have other cases under the same names.
  if (!package.producer.ends_with(fmt::format(" {}", Version()))) {
    InvalidArgument("{} wrote it; export the cases again with this release", package.producer);
  }
  std::map<std::string, Blob> programs;
  for (const package::Extra& extra : package.extras) {
    if (extra.kind == kExtraKind && extra.target == device.hardware) programs[extra.key] = extra.data;
  }
  if (programs.empty()) InvalidArgument("it has no cases for {0}; export them with --target {0}", device.hardware);
  return programs;
} catch (const Error& error) {
  throw error.code() == ErrorCode::kFile ? error : error.At(path);
}

Finding Run(const Check& check) {
  Finding finding{check.group, check.name};
  const double start = Now();
  try {
    check.run();
  } catch (const Skip& skip) {
    finding.outcome = Outcome::kSkipped;
    finding.message = skip.reason;
  } catch (const Error& error) {
    finding.outcome = Outcome::kFailed;
    finding.message = error.what();
  }
  finding.seconds = Now() - start;
  return finding;
}

/// Waits out a short pause before a driver's process starts again. Returns why the device is gone, or nothing.
std::string AwaitRecovery(const Driver& driver) {
  for (const double until = Now() + kRecoverySeconds;; std::this_thread::sleep_for(std::chrono::milliseconds(20))) {
    const DeviceInfo info = driver.Describe();
    if (info.available) return {};
    if (Now() > until) return "the device is no longer available: " + info.reason;
  }
}

/// Of a device with no compiler, only the matrix products can be tried.
std::vector<Finding> RunWithoutPrograms(const Options& options, const DeviceInfo& info) {
  const std::string remedy = fmt::format(
      "{0} has no compiler here; on a host run `triga conform {0} --target {1} --export FOLDER`, and pass that folder "
      "as --precompiled",
      info.name, info.hardware);
  Options products = options;
  products.open = [&](DriverOptions more) {
    more[kMatMulOnlyOption] = "1";
    return options.open(more);
  };
  if (!info.has_matmul || products.open({})->Describe().offline_only) InvalidArgument("{}", remedy);
  std::vector<Finding> findings = RunSuite(products);
  findings.push_back({std::string(kProgramsGroup), "compiled programs", Outcome::kSkipped, remedy});
  return findings;
}

}  // namespace

std::vector<Finding> RunSuite(const Options& options) {
  const std::shared_ptr<const Driver> driver = options.open({});
  const DeviceInfo info = driver->Describe();
  if (info.offline_only && options.precompiled.empty()) return RunWithoutPrograms(options, info);
  const Subject subject(
      driver, options.precompiled.empty() ? std::map<std::string, Blob>() : ReadPrograms(options.precompiled, info));
  Suite suite{options, subject, AllCases()};
  AddDeviceChecks(suite);
  AddPreparationChecks(suite);
  AddRunChecks(suite);
  std::erase_if(suite.checks, [&](const Check& check) {
    return (check.group + "/" + check.name).find(options.filter) == std::string::npos;
  });
  if (suite.checks.empty()) InvalidArgument("no check has \"{}\" in its name", options.filter);

  std::vector<Finding> findings;
  int slow_failures = 0;
  for (const Check& check : suite.checks) {
    if (options.progress) options.progress(findings.size(), suite.checks.size());
    const Finding& finding = findings.emplace_back(Run(check));
    if (finding.outcome != Outcome::kFailed) continue;
    slow_failures += finding.seconds > kSlowSeconds ? 1 : 0;
    const std::string cause = slow_failures == kMostSlowFailures ? "the device keeps hanging" : AwaitRecovery(*driver);
    if (cause.empty()) continue;
    findings.push_back({"suite", "all checks were run", Outcome::kFailed,
                        fmt::format("{} were not, because {}", suite.checks.size() - findings.size(), cause)});
    break;
  }
  return findings;
}

size_t Export(std::shared_ptr<const Driver> driver, const std::string& path) {
  const Subject compiler(std::move(driver));
  const DeviceInfo& info = compiler.info();
  if (!info.saves_programs) Unsupported("{} has no programs to export: it needs its graphs", info.name);
  std::vector<package::Extra> programs;
  for (const Case& tried : AllCases()) {
    if (!compiler.Refusal(tried).empty()) continue;
    try {
      programs.push_back(
          {std::string(kExtraKind), info.name, info.hardware, tried.name, Subject::SavedBy(*compiler.Prepare(tried))});
    } catch (const RejectedNodes& rejected) {
      // In a model, such nodes would go to another device.
      Log(LogLevel::kWarning, "{} is left out: {}", tried.name, rejected.what());
    } catch (const Error& error) {
      throw error.At(fmt::format("{} claims {}, but cannot compile it", info.name, tried.name));
    }
  }
  package::Write(path, {}, programs);
  return programs.size();
}

Finding RunSelfTest(std::shared_ptr<const Driver> driver) {
  std::string name;
  Finding finding = Run({.run = [&] {
    const Subject subject(std::move(driver));
    if (subject.info().offline_only) throw Skip{"the device has no compiler; see `triga conform --precompiled`"};
    const std::vector<Case> probes = ProbeCases();
    const Case& probe = subject.Choose(probes, false);
    name = probe.name;
    subject.Try(probe);
  }});
  finding.name = name;
  return finding;
}

}  // namespace triga::conform
