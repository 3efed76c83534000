#include <algorithm>
#include <utility>

#include "runtime/planning/problem.h"

namespace triga::planning {
namespace {

class ScheduleMaker {
 public:
  ScheduleMaker(const Problem& problem, Schedule& schedule)
      : problem_(problem),
        schedule_(schedule),
        latest_(problem.devices.size(), kNoRegion),
        read_elsewhere_(problem.tasks.size()),
        exported_(problem.tasks.size()),
        imported_by_(problem.tasks.size(), kNoRegion) {
    for (size_t task = 0; task < problem.tasks.size(); ++task) {
      for (const auto& [producer, bytes] : problem.tasks[task].operands) {
        if (producer == kOutside || schedule.device_of[producer] == schedule.device_of[task]) continue;
        read_elsewhere_[producer] = true;
      }
    }
  }

  void Run() {
    for (int task = 0; task < std::ssize(problem_.tasks); ++task) Add(task);
    schedule_.seconds = FinishTime();
  }

 private:
  static constexpr int kNoRegion = -1;

  struct Region {
    int device = 0;
    double seconds = 0;
    bool closed = false;  ///< Another device waits for it, so it takes no more work.
  };

  /// The last region of each device that `region` waits for.
  std::span<int> Awaited(int region) { return std::span(awaited_).subspan(region * latest_.size(), latest_.size()); }

  bool CanJoin(int task, int region) {
    if (region == kNoRegion || regions_[region].closed) return false;
    return std::ranges::all_of(problem_.tasks[task].operands, [&](const Operand& operand) {
      if (operand.producer == kOutside) return true;
      const int source = schedule_.region_of[operand.producer];
      const int device = regions_[source].device;
      if (!schedule_.concurrent || device == regions_[region].device) return source <= region;
      return source <= Awaited(region)[device];  // Or the work already in the region would wait for more.
    });
  }

  void Add(int task) {
    const int device = schedule_.device_of[task];
    if (!CanJoin(task, latest_[device])) {
      latest_[device] = static_cast<int>(regions_.size());
      regions_.push_back({device, problem_.devices[device].call_seconds});
      awaited_.resize(awaited_.size() + latest_.size(), kNoRegion);
    }
    const int region = schedule_.region_of[task] = latest_[device];
    regions_[region].seconds += problem_.tasks[task].seconds[device];
    regions_[region].closed = schedule_.concurrent && read_elsewhere_[task];
    Move(region, problem_.tasks[task].result_bytes);
    for (const auto& [producer, bytes] : problem_.tasks[task].operands) {
      const int source = producer == kOutside ? kNoRegion : schedule_.region_of[producer];
      if (source == region || (source != kNoRegion && std::exchange(imported_by_[producer], region) == region))
        continue;
      Move(region, bytes);
      if (source == kNoRegion) continue;
      if (!exported_[producer]) Move(source, bytes);
      exported_[producer] = true;
      int& awaited = Awaited(region)[regions_[source].device];
      awaited = std::max(awaited, source);
    }
  }

  void Move(int region, double bytes) {
    regions_[region].seconds += bytes * problem_.devices[regions_[region].device].seconds_per_byte;
  }

  double FinishTime() {
    std::vector<double> finish(regions_.size());
    std::vector<double> free_at(latest_.size());
    double last = 0;
    for (int region = 0; region < std::ssize(regions_); ++region) {
      double start = schedule_.concurrent ? free_at[regions_[region].device] : last;
      for (const int source : Awaited(region)) start = source == kNoRegion ? start : std::max(start, finish[source]);
      free_at[regions_[region].device] = finish[region] = start + regions_[region].seconds;
      last = std::max(last, finish[region]);
    }
    return last;
  }

  const Problem& problem_;
  Schedule& schedule_;
  std::vector<Region> regions_;
  std::vector<int> awaited_;
  std::vector<int> latest_;  ///< For each device, its last region.
  // For each task:
  std::vector<bool> read_elsewhere_;
  std::vector<bool> exported_;
  std::vector<int> imported_by_;
};

}  // namespace

Schedule MakeSchedule(const Problem& problem, std::vector<int> device_of, bool concurrent) {
  Schedule schedule{std::move(device_of), std::vector<int>(problem.tasks.size()), concurrent};
  ScheduleMaker(problem, schedule).Run();
  return schedule;
}

}  // namespace triga::planning
