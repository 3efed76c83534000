#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <mutex>
#include <thread>

#include "base/clock.h"
#include "drivers/cpu/driver.h"

namespace triga {

/// Models an accelerator by waiting, one run at a time on each core, for as long as `node_seconds` says, with the CPU
/// left free. A binding computes on its first run and repeats those results after, so its inputs must stay the same.
class WaitingDevice final : public Driver {
 public:
  DeviceInfo Describe() const override { return {.name = name, .kind = DeviceKind::kNpu, .concurrency = cores}; }

  std::vector<std::string> Refusals(const Graph& graph) const override {
    std::vector<std::string> refusals;
    for (const Node& node : graph.nodes) refusals.emplace_back(refuses(node) ? "it lacks this operator" : "");
    return refusals;
  }

  std::unique_ptr<PreparedRegion> Prepare(std::shared_ptr<const Graph> region,
                                          const PrepareOptions& options) const override {
    return std::make_unique<Prepared>(*this, region, inner_->Prepare(region, options));
  }

  std::string name = "waiting";
  int cores = 1;
  double call_seconds = 0;
  std::function<double(const Graph&, const Node&)> node_seconds = [](const Graph&, const Node&) { return 0.0; };
  std::function<bool(const Node&)> refuses = [](const Node&) { return false; };

 private:
  struct Prepared final : PreparedRegion {
    Prepared(const WaitingDevice& owner, std::shared_ptr<const Graph> region, std::unique_ptr<PreparedRegion> prepared)
        : device(owner), graph(std::move(region)), inner(std::move(prepared)) {
      for (const Node& node : graph->nodes)
        kernels.push_back({"modelled", node.origins, device.node_seconds(*graph, node)});
    }

    std::unique_ptr<BoundRegion> Bind(std::span<const TensorView> inputs) const override {
      return std::make_unique<Bound>(*this, inner->Bind(inputs));
    }

    const WaitingDevice& device;
    std::shared_ptr<const Graph> graph;
    std::unique_ptr<PreparedRegion> inner;
    std::vector<KernelTime> kernels;
  };

  struct Bound final : BoundRegion {
    Bound(const Prepared& owner, std::unique_ptr<BoundRegion> bound) : region(owner), inner(std::move(bound)) {}
    std::span<const Shape> output_shapes() const override { return inner->output_shapes(); }
    size_t scratch_bytes() const override { return inner->scratch_bytes(); }

    void Run(const RunContext& context) override {
      double seconds = region.device.call_seconds;
      for (const KernelTime& kernel : region.kernels) seconds += kernel.seconds;
      const double end = region.device.BookCore(seconds);
      if (results.empty()) Compute(context);
      for (size_t index = 0; index < results.size(); ++index)
        std::ranges::copy(results[index].bytes(), context.outputs[index].data);
      std::this_thread::sleep_for(std::chrono::duration<double>(end - Now()));
      if (context.profile)
        context.profile->insert(context.profile->end(), region.kernels.begin(), region.kernels.end());
    }

    void Compute(RunContext context) {
      context.profile = nullptr;
      inner->Run(context);
      for (size_t index = 0; index < context.outputs.size(); ++index) {
        const TensorView type{(*region.graph)[region.graph->outputs[index]].dtype, output_shapes()[index]};
        results.push_back(Blob::Copy({context.outputs[index].data, type.bytes()}));
      }
    }

    const Prepared& region;
    std::unique_ptr<BoundRegion> inner;
    std::vector<Blob> results;
  };

  /// When work that is handed over now will end, on the core that is free first.
  double BookCore(double seconds) const {
    const std::lock_guard lock(mutex_);
    free_times_.resize(cores);
    double& free_time = *std::ranges::min_element(free_times_);
    return free_time = std::max(free_time, Now()) + seconds;
  }

  std::unique_ptr<Driver> inner_ = cpu::OpenDriver({});
  mutable std::mutex mutex_;
  mutable std::vector<double> free_times_;
};

}  // namespace triga
