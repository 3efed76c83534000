#include "drivers/opencl/host/tuner.h"

#include <algorithm>
#include <cstring>
#include <limits>

#include "base/clock.h"
#include "base/error.h"
#include "base/log.h"

namespace triga::opencl {
namespace {

constexpr float kForever = std::numeric_limits<float>::infinity();

/// What the cache keeps for a problem.
struct Choice {
  Tiling tiling;
  float budget = 0;  ///< The tuning_seconds that ran out before every grid was timed, or kForever.
};

class Tuner {
 public:
  explicit Tuner(const Target& target) : target_(target), deadline_(Now() + target.style.tuning_seconds) {}

  Tiling Choose(const Launch& launch) const {
    const Style& style = target_.style;
    const std::string key = fmt::format("opencl tiling; {}; {:d}{:d} {} {} {}", target_.device->identity(), style.gpu,
                                        style.half, launch.program, launch.macros, launch.problem);
    Choice choice{launch.grids.front().tiling};
    if (const Blob kept = target_.device->Recall(key, target_.cache); kept && kept.size() == sizeof choice) {
      std::memcpy(&choice, kept.bytes().data(), sizeof choice);
    }
    if (choice.budget < static_cast<float>(style.tuning_seconds)) {
      choice = Measure(launch);
      target_.device->Remember(key, Blob::Copy(std::as_bytes(std::span(&choice, 1))), target_.cache);
    }
    return choice.tiling;
  }

 private:
  Choice Measure(const Launch& launch) const {
    Choice choice{launch.grids.front().tiling, kForever};
    double best = kForever;
    for (const Grid& grid : launch.grids) {
      if (Now() > deadline_) return {choice.tiling, static_cast<float>(target_.style.tuning_seconds)};
      const Kernel kernel(target_, launch, grid);
      if (!kernel.Fits()) continue;
      const double seconds = Time(kernel, best);
      if (seconds < best) {
        best = seconds;
        choice.tiling = grid.tiling;
      }
    }
    const Tiling& tiling = choice.tiling;
    Log(LogLevel::kInfo, "opencl: tuned {} {}: tile {}x{}, group {}, {:.1f} us", launch.label, launch.problem,
        tiling.rows, tiling.vectors * launch.width, Join(tiling.group, "x"), best * 1e6);
    return choice;
  }

  /// The least of three runs, or of fewer if the kernel is clearly slower than `best`.
  double Time(const Kernel& kernel, double best) const {
    Turn turn(*target_.device, /*timed=*/true);
    double least = kForever;
    for (int run = 0; run < 3 && (run == 0 || least < 1.5 * best); ++run) {
      Handle<cl_event> event;
      kernel.Enqueue(turn, &event);
      turn.Finish();
      least = std::min(least, turn.SecondsOf(event));
    }
    return least;
  }

  const Target& target_;
  double deadline_;
};

/// The launch on the grid with `tiling` or, failing that, on the first that fits.
Kernel Instantiate(const Target& target, const Launch& launch, const Tiling& tiling) {
  for (const bool any : {false, true}) {
    for (const Grid& grid : launch.grids) {
      if (!any && grid.tiling != tiling) continue;
      if (Kernel kernel(target, launch, grid); kernel.Fits()) return kernel;
    }
  }
  Fail(ErrorCode::kDevice, "the kernel \"{}\" needs larger work groups than the device can give it", launch.program);
}

}  // namespace

std::vector<Kernel> TuneKernels(const Target& target, std::span<const Launch> launches) {
  struct Problem {
    const Launch* launch = nullptr;
    double operations = 0;
    Tiling tiling;
  };
  std::map<std::string, Problem> problems;
  std::vector<Problem*> largest_first;
  for (const Launch& launch : launches) {
    if (launch.grids.size() == 1) continue;
    Problem& problem = problems[launch.macros + launch.problem];
    if (!problem.launch) largest_first.push_back(&problem);
    problem.launch = &launch;
    problem.operations += launch.operations;
  }
  std::sort(largest_first.begin(), largest_first.end(),
            [](const Problem* a, const Problem* b) { return a->operations > b->operations; });
  const Tuner tuner(target);
  for (Problem* problem : largest_first) problem->tiling = tuner.Choose(*problem->launch);

  std::vector<Kernel> kernels;
  for (const Launch& launch : launches) {
    const bool tuned = launch.grids.size() > 1;
    kernels.push_back(
        Instantiate(target, launch, tuned ? problems[launch.macros + launch.problem].tiling : launch.grids[0].tiling));
  }
  return kernels;
}

}  // namespace triga::opencl
