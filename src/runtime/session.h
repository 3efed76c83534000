#pragma once

#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "device/driver.h"
#include "formats/package/package.h"
#include "ir/model.h"
#include "runtime/plan.h"

namespace triga {

class CustomOps;
class Program;

/// Devices in order of preference.
using Drivers = std::vector<std::shared_ptr<const Driver>>;

/// The device for each of some nodes, by their name or operator type in the user's model.
using Pins = std::map<std::string, std::string>;

struct SessionOptions {
  int threads = 0;  ///< 0 for one on each fast core.
  /// Shares one pool with the other sessions that do and have as many threads, so that sessions which take turns do not
  /// spin against each other. A run that finds the pool busy has only its own thread.
  bool share_threads = false;
  bool allow_fp16 = false;
  PerformanceMode performance = PerformanceMode::kDefault;
  Priority priority = Priority::kNormal;
  Pins pins;
  std::optional<Plan> plan;  ///< Followed in place of the order of preference, unless it does not fit the graph.
  std::shared_ptr<const CustomOps> custom_ops;
  Cache cache;
  /// Names the graph, its weights and the drivers' options. Only with one are prepared regions kept in the cache.
  std::string cache_key;
  std::vector<package::Extra> extras;  ///< Those of the model's package.
};

/// An input or output of the user's model.
struct TensorInfo {
  std::string name;
  DType dtype = DType::kNone;
  Shape shape;                          ///< Lengths, and even the rank, may be unknown.
  std::vector<std::string> axis_names;  ///< One for each axis. Empty for an axis that has no name.
  std::shared_ptr<const Quantization> quantization;
};

/// Nodes that run one after another on one device.
struct PlacedRegion {
  std::string device;
  std::vector<Origin> nodes;
  std::string reason;        ///< Why there, and not on a device that is preferred to it.
  bool failed_over = false;  ///< Whether some of them are there because another device has failed.
};

/// A model, placed on devices and prepared by them. Safe to share between threads, which each run it with a Request.
///
/// It runs the graph as given, so optimise first. To see inner tensors, add them to the model's outputs.
class Session {
 public:
  /// Throws kUnsupported, naming the nodes, if none of `drivers` can run some. Move the model in, so that weights
  /// which a driver has repacked can be freed.
  Session(Model model, const Drivers& drivers, SessionOptions options = {});
  ~Session();

  const std::vector<TensorInfo>& inputs() const { return inputs_; }
  const std::vector<TensorInfo>& outputs() const { return outputs_; }
  /// Both throw kInvalidArgument, listing the names that there are.
  size_t InputIndex(std::string_view name) const;
  size_t OutputIndex(std::string_view name) const;

  const std::map<std::string, std::string>& metadata() const { return metadata_; }
  const std::vector<std::string>& labels() const { return labels_; }
  /// The first values of what the model itself keeps between runs.
  const std::vector<Tensor>& states() const { return states_; }
  int threads() const;

  /// What runs where, as now in force: it changes when a device fails or recovers.
  std::vector<PlacedRegion> Placement() const;

  const Program& program() const { return *program_; }

 private:
  struct Resources;

  std::vector<TensorInfo> inputs_;
  std::vector<TensorInfo> outputs_;
  std::map<std::string, std::string> metadata_;
  std::vector<std::string> labels_;
  std::vector<Tensor> states_;
  std::unique_ptr<Resources> resources_;
  std::unique_ptr<Program> program_;
};

}  // namespace triga
