#pragma once

#include <span>
#include <string>

#include "cli/bench/measurement.h"
#include "cli/bench/trace.h"

// The HTML report: page.html, page.css and page.js, with the figures as JSON.
namespace triga::cli {

/// What the page shows of each layer: the graph, where each node runs and why, and its error beside the reference.
Json DescribeLayers(ModelArguments model, const StartedModel& started);

/// `figures` is what `bench --profile --json` prints. The timeline is that of the median of `runs`.
std::string ReportPage(const Json& figures, const Json& layers, std::span<const ProfiledRun> runs);

}  // namespace triga::cli
