#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>

#include "runtime/planning/problem.h"

// Good starting points, and then simulated annealing from the best of them.
namespace triga::planning {
namespace {

/// The tasks that annealing may schedule in all. Small graphs, where it finds the optimum, get the most moves.
constexpr int kAnnealingWork = 400'000;
constexpr int kFewestMoves = 100;
constexpr int kMostMoves = 8000;
/// At first a move that costs this share of the time is taken about a third of the time.
constexpr double kFirstTemperature = 0.15;
constexpr int kCoolings = 4;

int FastestDevice(const std::vector<double>& seconds) {
  return static_cast<int>(std::ranges::min_element(seconds) - seconds.begin());
}

/// For each task, the bytes of the tensors that are alive just before it.
std::vector<double> BytesAlive(const Problem& problem) {
  const size_t count = problem.tasks.size();
  std::vector<double> growth(count + 1);
  std::vector<bool> seen(count);
  for (size_t task = count; task-- > 0;) {
    for (const auto& [producer, bytes] : problem.tasks[task].operands) {
      if (producer != kOutside && seen[producer]) continue;
      if (producer != kOutside) seen[producer] = true;
      growth[producer + 1] += bytes;
      growth[task + 1] -= bytes;
    }
  }
  std::partial_sum(growth.begin(), growth.end(), growth.begin());
  return growth;
}

/// The best cuts if the tasks are taken as a chain, by dynamic programming. Exact for graphs without branches.
std::vector<int> CutAsChain(const Problem& problem) {
  const std::vector<double> alive = BytesAlive(problem);
  const size_t devices = problem.devices.size();
  std::vector<double> best(devices, kImpossible);
  std::vector<int> came_from(problem.tasks.size() * devices);
  for (size_t task = 0; task < problem.tasks.size(); ++task) {
    std::vector<double> leaving(devices);
    for (size_t device = 0; task > 0 && device < devices; ++device) {
      leaving[device] = best[device] + alive[task] * problem.devices[device].seconds_per_byte;
    }
    const int cheapest = FastestDevice(leaving);
    for (size_t device = 0; device < devices; ++device) {
      const auto& [call_seconds, seconds_per_byte] = problem.devices[device];
      const double moved = leaving[cheapest] + call_seconds + alive[task] * seconds_per_byte;
      came_from[task * devices + device] = best[device] <= moved ? static_cast<int>(device) : cheapest;
      best[device] = std::min(best[device], moved) + problem.tasks[task].seconds[device] +
                     problem.tasks[task].result_bytes * seconds_per_byte;
    }
  }
  std::vector<int> device_of(problem.tasks.size());
  int device = FastestDevice(best);
  for (size_t task = device_of.size(); task-- > 0; device = came_from[task * devices + device])
    device_of[task] = device;
  return device_of;
}

/// Gives each unbranched run of tasks to the device that would finish it first, which sets branches side by side.
std::vector<int> SpreadBranches(const Problem& problem) {
  const auto& [tasks, devices] = problem;
  std::vector<int> device_of(tasks.size());
  std::vector<double> finish(tasks.size());
  std::vector<double> free_at(devices.size());
  std::vector<int> readers(tasks.size());
  for (const Task& task : tasks) {
    for (const Operand& operand : task.operands) {
      if (operand.producer != kOutside) ++readers[operand.producer];
    }
  }
  for (int first = 0, end = 0; first < std::ssize(tasks); first = end) {
    std::vector<double> done(devices.size());
    for (int device = 0; device < std::ssize(devices); ++device) {
      done[device] = free_at[device];
      for (const auto& [producer, bytes] : tasks[first].operands) {
        if (producer == kOutside || device_of[producer] == device) continue;
        const double per_byte = devices[device].seconds_per_byte + devices[device_of[producer]].seconds_per_byte;
        done[device] = std::max(done[device], finish[producer] + devices[device].call_seconds + bytes * per_byte);
      }
    }
    const auto continues = [&](int task) {
      return tasks[task].operands.size() == 1 && tasks[task].operands[0].producer == task - 1 && readers[task - 1] == 1;
    };
    for (end = first; end < std::ssize(tasks) && (end == first || continues(end)); ++end) {
      std::vector<double> later = done;
      std::ranges::transform(done, tasks[end].seconds, later.begin(), std::plus());
      if (std::ranges::min(later) == kImpossible) break;
      done = std::move(later);
    }
    const int device = FastestDevice(done);
    std::fill(device_of.begin() + first, device_of.begin() + end, device);
    free_at[device] = finish[end - 1] = done[device];
  }
  return device_of;
}

/// Moves a few neighbouring tasks, or a whole region, to one device.
std::vector<int> Neighbour(const Problem& problem, const Schedule& schedule, std::minstd_rand& random) {
  std::vector<int> device_of = schedule.device_of;
  const size_t first = random() % device_of.size();
  const auto device = static_cast<int>(random() % problem.devices.size());
  const bool whole_region = random() % 8 == 0;
  const size_t length = random() % 2 == 0 ? 1 : 1 + random() % (size_t{2} << random() % 5);
  for (size_t task = 0; task < device_of.size(); ++task) {
    const bool chosen = whole_region ? schedule.region_of[task] == schedule.region_of[first] : task - first < length;
    if (chosen && problem.tasks[task].seconds[device] != kImpossible) device_of[task] = device;
  }
  return device_of;
}

Schedule Anneal(const Problem& problem, Schedule best) {
  const auto tasks = static_cast<int>(problem.tasks.size());
  const int moves = std::clamp(kAnnealingWork / tasks, kFewestMoves, kMostMoves) / kCoolings;
  std::minstd_rand random;
  for (int cooling = 0; cooling < kCoolings; ++cooling) {
    Schedule current = best;
    for (int move = 0; move < moves; ++move) {
      std::vector<int> device_of = Neighbour(problem, current, random);
      if (device_of == current.device_of) continue;
      Schedule next = MakeSchedule(problem, std::move(device_of), best.concurrent);
      // One task is a smaller share of a larger graph, so a larger graph is kept cooler.
      const double temperature = kFirstTemperature * std::min(1.0, 8.0 / tasks) * (moves - move) / moves;
      const double chance = static_cast<double>(random()) / std::minstd_rand::max();
      if (next.seconds <= current.seconds * (1 - temperature * std::log(chance))) current = std::move(next);
      if (current.seconds < best.seconds) best = current;
    }
  }
  return best;
}

}  // namespace

std::vector<int> AllOn(const Problem& problem, int device) {
  std::vector<int> device_of;
  for (const Task& task : problem.tasks) {
    device_of.push_back(task.seconds[device] != kImpossible ? device : FastestDevice(task.seconds));
  }
  return device_of;
}

Schedule Search(const Problem& problem, bool concurrent) {
  Schedule best = MakeSchedule(problem, AllOn(problem, 0), concurrent);
  if (problem.tasks.empty()) return best;
  const auto consider = [&](std::vector<int> device_of) {
    Schedule schedule = MakeSchedule(problem, std::move(device_of), concurrent);
    if (schedule.seconds < best.seconds) best = std::move(schedule);
  };
  for (int device = 1; device < std::ssize(problem.devices); ++device) consider(AllOn(problem, device));
  consider(CutAsChain(problem));
  if (concurrent) consider(SpreadBranches(problem));
  return Anneal(problem, std::move(best));
}

}  // namespace triga::planning
