#include <algorithm>

#include "analysis/conform/checks.h"
#include "device/outline.h"

namespace triga::conform {
namespace {

Blob SavedProbe(const Suite& suite, bool needs_program) {
  if (needs_program && !suite.subject.info().saves_programs) throw Skip{"the device loads no programs from outside"};
  Blob saved = Subject::SavedBy(*suite.subject.Prepare(suite.Probe()));
  if (!saved) throw Skip{"the device saves nothing"};
  return saved;
}

/// A driver may pass over a program that it cannot use. It must neither crash nor compute wrongly.
void ExpectHarmless(const Suite& suite, const Blob& program) {
  const Subject& subject = suite.subject;
  const Case& probe = suite.Probe();
  const std::unique_ptr<PreparedRegion> bystander = subject.Prepare(probe);
  std::unique_ptr<PreparedRegion> prepared;
  std::string refusal;
  try {
    prepared = subject.Prepare(probe, {program});
  } catch (const Error& error) {
    refusal = error.what();
  }
  try {
    subject.Bind(probe, prepared ? *prepared : *bystander).Run(subject.threads());
  } catch (const Error& error) {
    Fault("{}: {}", prepared ? "it loaded the bad program, and then" : "the bad program broke the device",
          prepared ? error.what() : refusal);
  }
}

void AddCacheChecks(Suite& suite) {
  const Subject& subject = suite.subject;
  suite.Add("cache", "save, load and run", [&] { subject.Try(suite.Probe(), {SavedProbe(suite, false)}); });
  suite.Add("cache", "empty", [&] { ExpectHarmless(suite, SavedProbe(suite, true).Slice(0, 0)); });
  suite.Add("cache", "shortened", [&] {
    const Blob saved = SavedProbe(suite, true);
    ExpectHarmless(suite, Blob::Copy(saved.bytes().first(saved.size() / 2)));
  });
  suite.Add("cache", "rubbish", [&] {
    const std::vector<std::byte> rubbish(SavedProbe(suite, true).size(), std::byte{0xa5});
    ExpectHarmless(suite, Blob::Copy(rubbish));
  });
  suite.Add("cache", "of another region", [&] {
    SavedProbe(suite, true);
    const Case& other = subject.Choose({&suite.Probe() + 1, suite.cases.data() + suite.cases.size()}, false);
    ExpectHarmless(suite, Subject::SavedBy(*subject.Prepare(other)));
  });

  suite.Add("offline", "a program alone, on a device opened anew", [&] {
    const Blob saved = SavedProbe(suite, true);
    const Subject fresh(suite.options.open({}));
    const Case& probe = suite.Probe();
    const auto prepared = fresh.driver().Prepare(OutlineOf(*probe.region), fresh.OptionsFor({saved}));
    fresh.Bind(probe, *prepared).Run(fresh.threads());
  });
  suite.Add("offline", "a program for this chip as a target", [&] {
    const DeviceInfo& info = subject.info();
    if (std::ranges::count(info.targets, info.hardware) == 0) throw Skip{"the device is not one of its own targets"};
    const Subject compiler(suite.options.open({{"target", info.hardware}}));
    subject.Try(suite.Probe(), {Subject::SavedBy(*compiler.Prepare(suite.Probe()))});
  });
}

/// These never reach the driver. They show that Triga, as built for this machine, stops them on its behalf.
void AddMalformedChecks(Suite& suite) {
  const auto add = [&](std::string name, void (*damage)(Graph&), Preparation preparation = {}) {
    suite.Add(damage != nullptr ? "malformed" : "settings", name, [&suite, name, damage, preparation] {
      const auto region = std::make_shared<Graph>(*suite.Probe().region);
      if (damage != nullptr) damage(*region);
      ExpectRefusal(name, [&] { suite.subject.guarded().Prepare(region, suite.subject.OptionsFor(preparation)); });
    });
  };
  add("no inputs", [](Graph& graph) { graph.inputs.clear(); });
  add("no outputs", [](Graph& graph) { graph.outputs.clear(); });
  add("no nodes", [](Graph& graph) { graph.nodes.clear(); });
  add("no tensors", [](Graph& graph) { graph.tensors.clear(); });
  add("an invalid type", [](Graph& graph) { graph[graph.inputs[0]].dtype = DType::kNone; });
  add("a negative length", [](Graph& graph) { graph[graph.inputs[0]].shape = {-7}; });
  add("an operand out of range", [](Graph& graph) { graph.nodes[0].inputs[0] = 10000; });
  add("a node that reads its own result", [](Graph& graph) { graph.nodes[0].inputs[0] = graph.nodes[0].outputs[0]; });
  add("an unknown performance mode", nullptr, {.performance = static_cast<PerformanceMode>(4)});
  add("an unknown priority", nullptr, {.priority = static_cast<Priority>(3)});
}

void AddSettingsChecks(Suite& suite) {
  using enum PerformanceMode;
  for (const PerformanceMode mode : {kDefault, kPowerSaving, kSustained, kBurst}) {
    suite.Add("settings", fmt::format("performance {}", mode),
              [&suite, mode] { suite.subject.Try(suite.Probe(), {.performance = mode}); });
  }
  for (const Priority priority : {Priority::kLow, Priority::kNormal, Priority::kHigh}) {
    suite.Add("settings", fmt::format("priority {}", priority),
              [&suite, priority] { suite.subject.Try(suite.Probe(), {.priority = priority}); });
  }
}

void CheckRanges(const Subject& subject, const Case& probe) {
  const std::unique_ptr<PreparedRegion> prepared = subject.Prepare(probe);
  for (const auto& [least, most] : prepared->InputRanges()) {
    if (!std::equal(least.begin(), least.end(), most.begin(), most.end(), std::less_equal())) {
      Fault("it takes shapes from {} to {}", least, most);
    }
  }
  // Each length is brought within the range, so these include its ends unless it is very wide.
  for (const int64_t length : {1, 40, 3}) subject.Bind(probe, *prepared, {.length = length}).Run(subject.threads());
}

}  // namespace

void AddPreparationChecks(Suite& suite) {
  AddCacheChecks(suite);
  AddMalformedChecks(suite);
  AddSettingsChecks(suite);
  suite.Add("ranges", "fixed shapes", [&] { CheckRanges(suite.subject, suite.Probe()); });
  suite.Add("ranges", "dynamic shapes", [&] { CheckRanges(suite.subject, suite.Probe(true)); });
}

}  // namespace triga::conform
