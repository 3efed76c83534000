#pragma once

#include <limits>
#include <span>
#include <vector>

// Placement as a problem in numbers alone: nodes with a time on each device, and tensors that cost time to move.
namespace triga::planning {

inline constexpr double kImpossible = std::numeric_limits<double>::infinity();

struct Operand {
  int producer = 0;  ///< An earlier task, or kOutside for an input of the graph.
  double bytes = 0;
};

inline constexpr int kOutside = -1;

struct Task {
  std::vector<double> seconds;  ///< On each device; kImpossible where it may not run, which is never everywhere.
  std::vector<Operand> operands;
  double result_bytes = 0;  ///< Of those of its results that leave the graph.
};

/// What it costs to hand a device a region.
struct Access {
  double call_seconds = 0;
  /// For each byte that enters or leaves a region: the transfer, and any change of layout or precision.
  double seconds_per_byte = 0;
};

struct Problem {
  std::vector<Task> tasks;  ///< In an order in which they can run.
  std::vector<Access> devices;
};

struct Schedule {
  std::vector<int> device_of;  ///< For each task.
  /// For each task. Regions are numbered in an order in which they can run, so there is no cycle among them.
  std::vector<int> region_of;
  bool concurrent = false;  ///< Whether each device works through its regions on its own, waiting only for operands.
  double seconds = kImpossible;
};

/// Groups tasks into regions, given their devices, and estimates the time of a run. A serial schedule has as few
/// regions as it can. A concurrent one also cuts wherever that lets another device start sooner.
Schedule MakeSchedule(const Problem& problem, std::vector<int> device_of, bool concurrent);

/// Each task on `device`, or where it cannot be, on the device that is fastest for it.
std::vector<int> AllOn(const Problem& problem, int device);

/// A schedule of that kind that is at least as fast as any from AllOn, in time about linear in the tasks.
Schedule Search(const Problem& problem, bool concurrent);

}  // namespace triga::planning
