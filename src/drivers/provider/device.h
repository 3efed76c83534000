#pragma once

#include <mutex>
#include <optional>
#include <unordered_map>

#include "drivers/provider/chip.h"
#include "drivers/provider/stack.h"

namespace triga::provider {

/// One device of a vendor's plug-in, with the calls of triga/driver.h. They throw.
class Device {
 public:
  /// A device that cannot be used still opens, and describes its problem.
  explicit Device(const triga_driver_identity& identity);

  void Describe(triga_driver_device_info& info) const;

  /// Why the vendor does not take the node, or an empty string.
  std::string Refusal(const triga_driver_graph& graph, const triga_driver_node& node);

  std::string Compile(const triga_driver_region& region) const;
  std::shared_ptr<const ort::Model> Load(const triga_driver_region& region) const;

 private:
  void Start(const triga_driver_identity& identity);
  const Stack& stack() const;
  bool has_compiler() const;
  /// The vendor's own options for a region with those hints.
  Options OptionsFor(const triga_driver_region& region) const;
  std::string Ask(const triga_driver_graph& graph, const triga_driver_node& node);

  Settings settings_;
  std::string vendor_;
  std::string problem_;
  Chip chip_;
  std::string hardware_;
  std::optional<Stack> stack_;
  std::vector<std::string> chips_;
  std::vector<const char*> targets_;

  std::mutex answers_mutex_;
  std::unordered_map<uint64_t, std::string> answers_;  ///< By Fingerprint.
  bool compiler_works_ = false;
};

}  // namespace triga::provider
