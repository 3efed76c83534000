#pragma once

#include "runtime/partition.h"

namespace triga {

/// All that a device without a compiler offers: the regions that `compile --target` cut for it, each whole or not at
/// all.
class PackagedRegions {
 public:
  /// `device` and `host` are indices into `devices`. The arguments must outlive this.
  PackagedRegions(const Graph& graph, std::span<const Device> devices, int device, int host, SessionOptions options);

  /// Adds to the device's refusals each node that is in no region, or in one with a refused node.
  void Narrow(std::vector<std::string>& refusals) const;

  /// Gives the device each region of which it has most nodes, and the CPU what it has of the others.
  void MakeWhole(std::vector<int>& device_of) const;

  /// Whether a session that follows `plan` asks the device for these regions only.
  bool Serve(const Plan& plan) const;

 private:
  const Graph& graph_;
  std::span<const Device> devices_;
  int device_;
  int host_;
  SessionOptions options_;
  std::vector<GraphPart> regions_;
  std::vector<bool> floating_;  ///< By node: shape arithmetic, which goes wherever its readers do.
};

}  // namespace triga
