#pragma once

#include <atomic>
#include <cstring>
#include <functional>

#include "base/error.h"
#include "drivers/reference/driver.h"

namespace triga {

/// An accelerator that computes with the reference loops, counts its calls, and refuses or fails on demand.
class FakeDevice final : public Driver {
 public:
  enum Call { kRefusals, kPrepare, kBind, kRun, kAllocate, kNever };

  explicit FakeDevice(std::string name = "fake") : name_(std::move(name)) {}

  DeviceInfo Describe() const override {
    return {.name = name_, .kind = DeviceKind::kNpu, .version = version, .concurrency = concurrency};
  }

  std::vector<std::string> Refusals(const Graph& graph) const override {
    Enter(kRefusals);
    std::vector<std::string> refusals;
    for (const Node& node : graph.nodes) refusals.push_back(refuses(node) ? fmt::format("no {}", node.op.name()) : "");
    return refusals;
  }

  std::unique_ptr<PreparedRegion> Prepare(std::shared_ptr<const Graph> region,
                                          const PrepareOptions& options) const override {
    Enter(kPrepare);
    if (options.saved && rejects_saved) Fail(ErrorCode::kDevice, "stale");
    restored += static_cast<bool>(options.saved);
    return std::make_unique<Prepared>(*this, inner_->Prepare(std::move(region), options));
  }

  std::shared_ptr<Buffer> Allocate(size_t size) const override {
    Enter(kAllocate);
    return AllocateHostBuffer(size);
  }

  std::function<bool(const Node&)> refuses = [](const Node&) { return false; };
  std::function<void()> during_run = [] {};
  std::atomic<Call> failing = kNever;
  bool rejects_saved = false;
  std::string version = "1";
  int concurrency = 0;
  mutable std::atomic<int> calls[kNever] = {};
  mutable int restored = 0;

 private:
  struct Bound final : BoundRegion {
    Bound(const FakeDevice& owner, std::unique_ptr<BoundRegion> bound) : device(owner), inner(std::move(bound)) {}
    std::span<const Shape> output_shapes() const override { return inner->output_shapes(); }
    size_t scratch_bytes() const override { return inner->scratch_bytes(); }

    /// Fails late, with an output spoilt, as a device that crashes may.
    void Run(const RunContext& context) override {
      inner->Run(context);
      device.during_run();
      if (device.failing == kRun) std::memset(context.outputs[0].data, 0x55, output_shapes()[0].elements());
      device.Enter(kRun);
    }

    const FakeDevice& device;
    std::unique_ptr<BoundRegion> inner;
  };

  struct Prepared final : PreparedRegion {
    Prepared(const FakeDevice& owner, std::unique_ptr<PreparedRegion> region)
        : device(owner), inner(std::move(region)) {}
    std::vector<Blob> Save() const override { return {Blob::Copy(std::as_bytes(std::span("program")))}; }

    std::unique_ptr<BoundRegion> Bind(std::span<const TensorView> inputs) const override {
      device.Enter(kBind);
      return std::make_unique<Bound>(device, inner->Bind(inputs));
    }

    const FakeDevice& device;
    std::unique_ptr<PreparedRegion> inner;
  };

  void Enter(Call call) const {
    ++calls[call];
    if (failing == call) Fail(ErrorCode::kDevice, "it crashed");
  }

  std::string name_;
  std::unique_ptr<Driver> inner_ = reference::OpenDriver({});
};

}  // namespace triga
