#include "cli/bench/measurement.h"

#include <algorithm>

#include "base/clock.h"
#include "base/error.h"
#include "base/os/resident.h"
#include "base/percentile.h"
#include "cli/profile_report.h"
#include "cli/support/table.h"
#include "runtime/pipeline.h"

namespace triga::cli {
namespace {

constexpr size_t kFewestTimedRuns = 5;

/// From an empty pipeline until it is empty again, so no work is counted that was done outside that time.
double RunsPerSecond(Pipeline& pipeline, std::span<const TensorView> inputs, const Effort& effort) {
  const double start = Now();
  size_t runs = 0;
  for (; !effort.Reached(runs, Now() - start); ++runs) {
    if (pipeline.pending() == pipeline.depth()) pipeline.Take();
    pipeline.Submit(inputs);
  }
  while (pipeline.pending() > 0) pipeline.Take();
  return static_cast<double>(runs) / (Now() - start);
}

/// An error that lists nodes has a line for each.
std::string FirstRefusal(const Error& error) {
  const std::vector<std::string_view> lines = Split(error.what(), '\n');
  if (lines.size() == 1) return error.what();
  return fmt::format("cannot run it alone: {}{}", Trim(lines[1]), lines.size() > 2 ? ", and more" : "");
}

}  // namespace

bool Effort::Reached(size_t runs_done, double seconds_spent) const {
  if (runs > 0) return runs_done == static_cast<size_t>(runs);
  return runs_done == kMostTimedRuns || (runs_done >= kFewestTimedRuns && seconds_spent >= seconds);
}

StartedModel::StartedModel(ModelArguments model, const InputArguments& inputs) {
  double start = Now();
  session = model.Open();
  open_seconds = Now() - start;
  batch = inputs.files.empty() ? MadeUpInputs(InputsOf(*session)) : inputs.Read(InputsOf(*session));
  start = Now();
  request = std::make_unique<Request>(*session);
  request->Run(batch.views());
  first_run_seconds = Now() - start;
}

double StartedModel::TimeRun(const RunOptions& options) const {
  const double start = Now();
  request->Run(options);
  return Now() - start;
}

std::vector<std::string> StartedModel::DevicesInUse() const {
  std::vector<std::string> devices;
  for (const PlacedRegion& region : session->Placement()) {
    if (std::count(devices.begin(), devices.end(), region.device) == 0) devices.push_back(region.device);
  }
  return devices;
}

Measurement Measure(const StartedModel& started, int64_t resident_before, const Effort& effort) {
  Measurement row{.open_seconds = started.open_seconds,
                  .first_run_seconds = started.first_run_seconds,
                  .memory_bytes = std::max<int64_t>(0, os::ResidentBytes() - resident_before)};
  for (double total = 0; !effort.Reached(row.latencies.size(), total);) {
    total += row.latencies.emplace_back(started.TimeRun());
  }
  Pipeline pipeline(*started.session);
  row.pipeline_depth = pipeline.depth();
  // Each place in the pipeline binds its shapes on its first run.
  RunsPerSecond(pipeline, started.batch.views(), {.runs = static_cast<int>(pipeline.depth())});
  row.runs_per_second = RunsPerSecond(pipeline, started.batch.views(), {effort.seconds / 2, effort.runs});
  return row;
}

Measurement MeasureAlone(const std::string& device, ModelArguments model, const InputArguments& inputs,
                         const Effort& effort) try {
  model.options.devices = {device};
  model.options.session.pins.clear();
  const int64_t resident_before = os::ResidentBytes();
  return Measure(StartedModel(std::move(model), inputs), resident_before, effort);
} catch (const Error& error) {
  if (error.code() == ErrorCode::kInternal) throw;
  return {.note = FirstRefusal(error)};
}

void SetFigures(Json& json, const Measurement& measurement) {
  const std::vector<double>& seconds = measurement.latencies;
  json.Set("startup", Json::Object({{"seconds", measurement.open_seconds + measurement.first_run_seconds},
                                    {"open_seconds", measurement.open_seconds},
                                    {"first_run_seconds", measurement.first_run_seconds}}));
  json.Set("latency", Json::Object({{"runs", seconds.size()},
                                    {"median_seconds", Median(seconds)},
                                    {"min_seconds", Percentile(seconds, 0)},
                                    {"p90_seconds", Percentile(seconds, 0.9)},
                                    {"p99_seconds", Percentile(seconds, 0.99)},
                                    {"max_seconds", Percentile(seconds, 1)}}));
  json.Set("throughput",
           Json::Object({{"runs_per_second", measurement.runs_per_second}, {"depth", measurement.pipeline_depth}}));
  json.Set("memory_bytes", measurement.memory_bytes);
}

Result ReportMeasurements(const std::vector<Measurement>& rows) {
  Table table("lrrrrrrl");
  table.AddRow({"device", "start-up", "first run", "median", "99%", "throughput", "memory"});
  Json list = Json::List();
  for (const Measurement& row : rows) {
    Json json = Json::Object({{"name", row.name}, {"note", row.note}});
    if (row.latencies.empty()) {
      table.AddRow({row.name, "-", "-", "-", "-", "-", "-", row.note});
    } else {
      table.AddRow({row.name, SecondsText(row.open_seconds + row.first_run_seconds), SecondsText(row.first_run_seconds),
                    SecondsText(Median(row.latencies)), SecondsText(Percentile(row.latencies, 0.99)),
                    RateText(row.runs_per_second), BytesText(static_cast<double>(row.memory_bytes)), row.note});
      SetFigures(json, row);
    }
    list.Append(json);
  }
  return {table.Text(), list};
}

std::string RateText(double per_second) {
  return per_second < 100 ? fmt::format("{:.3g}/s", per_second) : fmt::format("{:.0f}/s", per_second);
}

}  // namespace triga::cli
