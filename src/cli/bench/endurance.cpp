#include "cli/bench/endurance.h"

#include <algorithm>
#include <atomic>
#include <future>

#include "base/clock.h"
#include "base/error.h"
#include "base/os/resident.h"
#include "base/percentile.h"
#include "cli/profile_report.h"
#include "cli/support/table.h"

namespace triga::cli {
namespace {

/// The times of any number of runs in fixed memory, which is all touched at the start so that it is not taken for a
/// leak. When it is full, every second time is dropped, and so is every second one to come.
class LatencyLog {
 public:
  LatencyLog() : kept_(kCapacity, 1.0) { kept_.clear(); }

  void Add(double seconds) {
    slowest_ = std::max(slowest_, seconds);
    total_ += seconds;
    if (runs_++ % stride_ != 0) return;
    kept_.push_back(seconds);
    if (kept_.size() < kCapacity) return;
    for (size_t index = 0; index < kCapacity / 2; ++index) kept_[index] = kept_[2 * index];
    kept_.resize(kCapacity / 2);
    stride_ *= 2;
  }

  /// Appends its row to `table`.
  Json Report(const NamedModel& model, Table& table) const {
    const auto tenth = std::max<ptrdiff_t>(1, std::ssize(kept_) / 10);
    const double early = Median({kept_.begin(), kept_.begin() + tenth});
    const double late = Median({kept_.end() - tenth, kept_.end()});
    const double median = Median(kept_);
    const double tail = Percentile(kept_, 0.99);
    const double rate = static_cast<double>(runs_) / total_;
    const std::vector<std::string> devices = model.started.DevicesInUse();
    table.AddRow({model.path, Join(devices), std::to_string(runs_), RateText(rate), SecondsText(median),
                  SecondsText(tail), SecondsText(slowest_), SecondsText(early), SecondsText(late)});
    return Json::Object({{"model", model.path},
                         {"devices", Json::List(devices)},
                         {"runs", runs_},
                         {"runs_per_second", rate},
                         {"median_seconds", median},
                         {"p99_seconds", tail},
                         {"max_seconds", slowest_},
                         {"early_median_seconds", early},
                         {"late_median_seconds", late}});
  }

 private:
  static constexpr size_t kCapacity = 1 << 16;

  std::vector<double> kept_;
  uint64_t runs_ = 0;
  uint64_t stride_ = 1;
  double slowest_ = 0;
  double total_ = 0;
};

void RunUntil(std::atomic<double>& end, const NamedModel& model, LatencyLog& log) try {
  do {
    log.Add(model.started.TimeRun());
  } while (Now() < end);
} catch (const Error& error) {
  end = 0;
  throw error.At(model.path);
}

}  // namespace

Result RunTogether(const std::vector<NamedModel>& models, double seconds) {
  std::vector<LatencyLog> logs(models.size());
  const int64_t memory_before = os::ResidentBytes();
  std::atomic<double> end = Now() + seconds;
  std::vector<std::future<void>> threads;
  for (size_t index = 0; index < models.size(); ++index) {
    threads.push_back(std::async(std::launch::async, [&, index] { RunUntil(end, models[index], logs[index]); }));
  }
  for (std::future<void>& thread : threads) thread.get();
  const int64_t memory_after = os::ResidentBytes();

  Table table("llrrrrrrr");
  table.AddRow({"model", "devices", "runs", "rate", "median", "99%", "slowest", "at first", "at last"});
  Json list = Json::List();
  for (size_t index = 0; index < models.size(); ++index) list.Append(logs[index].Report(models[index], table));
  return {fmt::format("{} for {}\n\n{}\nmemory  {} at first, {} at last\n", CountText(models.size(), "model"),
                      SecondsText(seconds), table.Text(), BytesText(static_cast<double>(memory_before)),
                      BytesText(static_cast<double>(memory_after))),
          Json::Object({{"duration_seconds", seconds},
                        {"models", list},
                        {"memory", Json::Object({{"start_bytes", memory_before}, {"end_bytes", memory_after}})}})};
}

}  // namespace triga::cli
