#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cli/input_arguments.h"
#include "cli/model_arguments.h"
#include "cli/support/command.h"
#include "runtime/request.h"

namespace triga::cli {

inline constexpr size_t kMostTimedRuns = 1'000'000;

/// How long to keep running.
struct Effort {
  bool Reached(size_t runs_done, double seconds_spent) const;

  double seconds = 2;
  int runs = 0;  ///< An exact number instead, unless 0.
};

/// A model that has been opened and run once.
struct StartedModel {
  /// Without files the inputs are made up.
  StartedModel(ModelArguments model, const InputArguments& inputs);

  /// Runs again, and gives the seconds that it took.
  double TimeRun(const RunOptions& options = {}) const;
  /// Those that have work, in the order in which they get it.
  std::vector<std::string> DevicesInUse() const;

  std::unique_ptr<Session> session;
  samples::Batch batch;
  std::unique_ptr<Request> request;
  double open_seconds = 0;
  double first_run_seconds = 0;
};

/// A row of the table of devices.
struct Measurement {
  std::string name;
  std::string note;  ///< Why there are no figures, or why they are not to be trusted.
  double open_seconds = 0;
  double first_run_seconds = 0;
  std::vector<double> latencies;  ///< Empty if there are no figures.
  double runs_per_second = 0;
  size_t pipeline_depth = 0;
  int64_t memory_bytes = 0;
};

/// `resident_before` is what os::ResidentBytes gave before the model was started.
Measurement Measure(const StartedModel& started, int64_t resident_before, const Effort& effort);

/// The model on one device, with no fallback. If it cannot run there, the note says why.
Measurement MeasureAlone(const std::string& device, ModelArguments model, const InputArguments& inputs,
                         const Effort& effort);

/// Adds the keys "startup", "latency", "throughput" and "memory_bytes" to an object.
void SetFigures(Json& json, const Measurement& measurement);

Result ReportMeasurements(const std::vector<Measurement>& rows);

/// "12.3/s"
std::string RateText(double per_second);

}  // namespace triga::cli
