#include "cli/profile_report.h"

#include <algorithm>
#include <cmath>

#include "base/percentile.h"
#include "cli/support/table.h"

namespace triga::cli {
namespace {

std::vector<std::string> NodeNames(const ProfileEntry& entry) {
  std::vector<std::string> names;
  for (const Origin& origin : entry.origins) names.push_back(origin.name);
  return names;
}

std::string NodesText(const std::vector<std::string>& names) {
  return names.size() <= 1 ? Join(names) : fmt::format("{} and {} more", names[0], names.size() - 1);
}

/// Rows of time, share, speed, device, kernel and a last column that says what they are for.
class TimeTable {
 public:
  TimeTable(double total_seconds, const char* last_heading) : total_seconds_(total_seconds) {
    table_.AddRow({"ms", "share", "GFLOP/s", "device", "kernel", last_heading});
  }

  Json AddRow(const ProfileEntry& entry, const std::string& last) {
    const double gflops = entry.operations / entry.seconds / 1e9;
    table_.AddRow({fmt::format("{:.3f}", entry.seconds * 1e3),
                   fmt::format("{:.1f}%", total_seconds_ > 0 ? 100 * entry.seconds / total_seconds_ : 0),
                   std::isnormal(gflops) ? fmt::format("{:.1f}", gflops) : "", entry.device, entry.kernel, last});
    return Json::Object({{"device", entry.device},
                         {"kernel", entry.kernel},
                         {"seconds", entry.seconds},
                         {"operations", entry.operations},
                         {"gflops", gflops}});
  }

  std::string Text() const { return table_.Text(2); }

 private:
  double total_seconds_;
  Table table_{"rrrlll"};
};

void AddLayers(const std::vector<ProfileEntry>& layers, double total_seconds, Result& report) {
  TimeTable table(total_seconds, "nodes");
  Json list = Json::List();
  for (const ProfileEntry& layer : layers) {
    const std::vector<std::string> names = NodeNames(layer);
    Json json = table.AddRow(layer, NodesText(names));
    json.Set("nodes", Json::List(names));
    list.Append(json);
  }
  report.text += "\nLayers\n" + table.Text();
  report.json.Set("layers", list);
}

void AddKernels(const std::vector<ProfileEntry>& layers, double total_seconds, Result& report) {
  std::vector<std::pair<ProfileEntry, size_t>> sums;
  for (const ProfileEntry& layer : layers) {
    const auto sum = std::find_if(sums.begin(), sums.end(), [&](const auto& other) {
      return other.first.device == layer.device && other.first.kernel == layer.kernel;
    });
    if (sum == sums.end()) {
      sums.emplace_back(layer, 1);
      continue;
    }
    sum->first.seconds += layer.seconds;
    sum->first.operations += layer.operations;
    ++sum->second;
  }
  TimeTable table(total_seconds, "layers");
  Json list = Json::List();
  for (const auto& [sum, count] : sums) {
    Json json = table.AddRow(sum, std::to_string(count));
    json.Set("layers", count);
    list.Append(json);
  }
  report.text += "\nKernels\n" + table.Text();
  report.json.Set("kernels", list);
}

}  // namespace

void ProfileReport::AddRun(std::span<const ProfileEntry> entries) {
  ++runs_;
  for (const ProfileEntry& entry : entries) {
    const std::string key = fmt::format("{}\n{}\n{}", entry.device, entry.kernel, Join(NodeNames(entry), "\n"));
    const auto [found, is_new] = layer_by_key_.try_emplace(key, layers_.size());
    if (is_new) layers_.push_back({entry});
    Layer& layer = layers_[found->second];
    layer.seconds.resize(runs_);
    layer.seconds.back() += entry.seconds;
    layer.operations += entry.operations;
  }
}

void ProfileReport::AddTo(Result& report) const {
  std::vector<ProfileEntry> medians;
  double total_seconds = 0;
  for (const Layer& layer : layers_) {
    ProfileEntry& median = medians.emplace_back(layer.entry);
    median.seconds = Median(layer.seconds);
    median.operations = layer.operations / static_cast<double>(runs_);
    total_seconds += median.seconds;
  }
  AddLayers(medians, total_seconds, report);
  AddKernels(medians, total_seconds, report);
}

}  // namespace triga::cli
