#include "base/os/cores.h"

#include <sched.h>

#include <algorithm>

#include "base/os/system_file.h"

namespace triga::os {
namespace {

/// A file that ranks cores, and the share of the highest value below which a core is a little one.
struct SpeedMeasure {
  const char* file;
  double least_share;
};

/// Arm's little cores have half the capacity of the big ones or less, and its middle ones three quarters or more.
/// Frequencies lie closer, and those of one kind differ by a few percent where the maker favours the best cores.
constexpr SpeedMeasure kSpeedMeasures[] = {{"cpu_capacity", 0.6}, {"cpufreq/cpuinfo_max_freq", 0.8}};

std::vector<long> NumbersOfCore(const Cores& cores, int core, const char* file) {
  return NumbersInFile(cores.folder + "/cpu" + std::to_string(core) + "/" + file);
}

/// One for each core, or none if any is unknown.
std::vector<double> SpeedsOf(const Cores& cores, const SpeedMeasure& measure) {
  std::vector<double> speeds;
  for (const int core : cores.numbers) {
    const std::vector<long> found = NumbersOfCore(cores, core, measure.file);
    if (found.empty() || found[0] <= 0) return {};
    speeds.push_back(static_cast<double>(found[0]));
  }
  return speeds;
}

}  // namespace

Cores Cores::Allowed() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) != 0) return {.numbers = {0}};
  Cores cores;
  for (int core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &allowed)) cores.numbers.push_back(core);
  }
  return cores;
}

Cores Cores::Fast() const {
  for (const SpeedMeasure& measure : kSpeedMeasures) {
    const std::vector<double> speeds = SpeedsOf(*this, measure);
    const auto [slowest, fastest] = std::minmax_element(speeds.begin(), speeds.end());
    // A kernel that does not know the capacities gives every core the same.
    if (speeds.empty() || *slowest == *fastest) continue;
    Cores fast{.folder = folder};
    for (int index = 0; index < count(); ++index) {
      if (speeds[index] >= measure.least_share * *fastest) fast.numbers.push_back(numbers[index]);
    }
    return fast;
  }
  return *this;
}

int64_t Cores::OwnCacheBytes() const {
  // Linux lists the two first-level caches before it, and gives sizes as "512K".
  const std::vector<long> kilobytes = NumbersOfCore(*this, numbers[0], "cache/index2/size");
  const bool is_own = NumbersOfCore(*this, numbers[0], "cache/index2/shared_cpu_list").size() == 1;
  return is_own && !kilobytes.empty() ? int64_t{kilobytes[0]} * 1024 : 0;
}

void Cores::ConfineThisThread() const {
  cpu_set_t set;
  CPU_ZERO(&set);
  for (const int core : numbers) CPU_SET(core, &set);
  sched_setaffinity(0, sizeof set, &set);
}

}  // namespace triga::os
