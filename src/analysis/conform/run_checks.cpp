#include <future>

#include "analysis/conform/checks.h"

namespace triga::conform {
namespace {

constexpr int kThreads = 3;

void CheckMissingTensors(const Suite& suite, std::span<const Location> RunContext::* tensors) {
  const Subject& subject = suite.subject;
  const Case& probe = suite.Probe();
  const Blob saved = subject.info().saves_programs ? Subject::SavedBy(*subject.Prepare(probe)) : Blob();
  const auto prepared = subject.guarded().Prepare(probe.region, subject.OptionsFor({saved}));
  Trial trial = subject.Bind(probe, *prepared);
  const Cancellation never;
  RunContext context = trial.Context(subject.threads(), never);
  context.*tensors = {};
  ExpectRefusal("a run without them", [&] { trial.bound().Run(context); });
  trial.Run(subject.threads());
}

void CheckCancellation(const Subject& subject, const Case& probe) {
  const auto prepared = subject.Prepare(probe);
  Trial trial = subject.Bind(probe, *prepared);
  Cancellation cancellation;
  cancellation.Cancel();
  try {
    trial.bound().Run(trial.Context(subject.threads(), cancellation));
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kCancelled) throw;
  }
  trial.Run(subject.threads());
}

void CheckProfile(const Subject& subject, const Case& probe) {
  const auto prepared = subject.Prepare(probe);
  std::vector<KernelTime> profile;
  subject.Bind(probe, *prepared).Run(subject.threads(), &profile);
  if (profile.empty()) throw Skip{"the device reports no kernels"};
  for (const KernelTime& time : profile) {
    if (time.kernel.empty() || !(time.seconds >= 0)) Fault("it reports \"{}\" taking {} s", time.kernel, time.seconds);
  }
}

/// Rethrows the first failure once all threads have ended.
void OnEachThread(FunctionRef<void(uint64_t thread)> work) {
  std::vector<std::future<void>> threads;
  for (uint64_t thread = 0; thread < kThreads; ++thread)
    threads.push_back(std::async(std::launch::async, work, thread));
  for (std::future<void>& thread : threads) thread.get();
}

void AddConcurrencyChecks(Suite& suite) {
  const Subject& subject = suite.subject;
  suite.Add("concurrency", "preparing", [&] {
    const Case& probe = suite.Probe();
    OnEachThread([&](uint64_t /*thread*/) {
      for (int round = 0; round < suite.options.rounds; ++round) subject.Prepare(probe);
      subject.Try(probe);
    });
  });
  suite.Add("concurrency", "runs of one region", [&] {
    const Case& probe = suite.Probe();
    const auto prepared = subject.Prepare(probe);
    OnEachThread([&](uint64_t thread) {
      Trial trial = subject.Bind(probe, *prepared, {.seed = thread});
      for (int round = 0; round < suite.options.rounds; ++round) trial.Run(subject.threads());
    });
  });
}

/// Two sets of inputs are bound at once, and the first runs again last, which catches whatever is kept that should not
/// be.
void CheckNumbers(const Subject& subject, const Case& tried) {
  if (std::string refusal = subject.Refusal(tried); !refusal.empty()) throw Skip{std::move(refusal)};
  std::unique_ptr<PreparedRegion> prepared;
  try {
    prepared = subject.Prepare(tried);
  } catch (const Error& error) {
    throw error.At("it claims the case, but cannot prepare it");
  }
  Trial first = subject.Bind(tried, *prepared, {.seed = 0, .length = 7});
  Trial second = subject.Bind(tried, *prepared, {.seed = 1, .length = 2});
  for (Trial* trial : {&first, &second, &first}) trial->Run(subject.threads());
}

}  // namespace

void AddRunChecks(Suite& suite) {
  const Subject& subject = suite.subject;
  suite.Add("run", "no inputs", [&] { CheckMissingTensors(suite, &RunContext::inputs); });
  suite.Add("run", "no outputs", [&] { CheckMissingTensors(suite, &RunContext::outputs); });
  suite.Add("run", "after a cancelled run", [&] { CheckCancellation(subject, suite.Probe()); });
  suite.Add("run", "profile", [&] { CheckProfile(subject, suite.Probe()); });
  AddConcurrencyChecks(suite);
  for (const Case& tried : suite.cases) suite.Add("operators", tried.name, [&] { CheckNumbers(subject, tried); });
}

}  // namespace triga::conform
