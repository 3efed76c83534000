#include "cli/bench/trace.h"

#include <algorithm>
#include <cmath>

#include "cli/placement_report.h"

namespace triga::cli {
namespace {

struct Slice {
  const char* category;
  std::string name;
  double start = 0;
  double end = 0;
  Json details = Json::Object();
};

class TraceEvents {
 public:
  TraceEvents(const std::string& model, double origin) : origin_(origin) { AddName("process_name", 0, model); }

  void Add(const std::string& track, const Slice& slice) {
    const double start = Microseconds(slice.start);
    const size_t number = TrackNumber(track);
    events_.Append(Json::Object({{"name", slice.name},
                                 {"cat", slice.category},
                                 {"ph", "X"},
                                 {"pid", 1},
                                 {"tid", number},
                                 {"ts", start},
                                 {"dur", std::max(0.0, Microseconds(slice.end) - start)},
                                 {"args", slice.details}}));
  }

  const Json& events() const { return events_; }

 private:
  /// In eighths, which are exact both as doubles and as nanoseconds, so no reader's rounding makes neighbours overlap.
  double Microseconds(double time) const { return std::round((time - origin_) * 8e6) / 8; }

  size_t TrackNumber(const std::string& track) {
    const size_t number = std::find(tracks_.begin(), tracks_.end(), track) - tracks_.begin() + 1;
    if (number > tracks_.size()) AddName("thread_name", number, tracks_.emplace_back(track));
    return number;
  }

  void AddName(const char* kind, size_t track, const std::string& name) {
    events_.Append(Json::Object(
        {{"name", kind}, {"ph", "M"}, {"pid", 1}, {"tid", track}, {"args", Json::Object({{"name", name}})}}));
  }

  double origin_;
  std::vector<std::string> tracks_;
  Json events_ = Json::List();
};

/// Slices must nest, so a kernel is cut short where a device reports more time than its call took.
void AddCall(TraceEvents& trace, std::span<const ProfileEntry> kernels) {
  const ProfileEntry& first = kernels.front();
  trace.Add(first.device, {"call", "call", first.start, first.call_end});
  for (size_t index = 0; index < kernels.size(); ++index) {
    const ProfileEntry& kernel = kernels[index];
    const double limit = index + 1 < kernels.size() ? kernels[index + 1].start : first.call_end;
    const Json nodes = NamesJson(kernel.origins);
    trace.Add(kernel.device,
              {"kernel", kernel.kernel, kernel.start, std::min(kernel.start + kernel.seconds, limit),
               Json::Object({{"nodes", nodes}, {"seconds", kernel.seconds}, {"operations", kernel.operations}})});
  }
}

}  // namespace

Json ChromeTrace(const std::string& model, std::span<const ProfiledRun> runs) {
  TraceEvents trace(model, runs.front().start);
  for (const auto& [start, seconds, entries] : runs) {
    trace.Add("runs", {"run", "run", start, start + seconds});
    for (auto first = entries.begin(); first != entries.end();) {
      const auto end = std::find_if(first, entries.end(), [&](const ProfileEntry& entry) {
        return entry.call_end != first->call_end || entry.device != first->device;
      });
      AddCall(trace, {first, end});
      first = end;
    }
  }
  return Json::Object({{"traceEvents", trace.events()}, {"displayTimeUnit", "ms"}});
}

}  // namespace triga::cli
