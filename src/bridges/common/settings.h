#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "triga/triga.hpp"

namespace triga::bridge {

/// What the user tells a bridge, as docs/bridges.md lists it.
struct Settings {
  /// Throws for a key or a value that is not known.
  void Set(const std::string& key, const std::string& value);
  /// "devices=opencl,cpu; threads=2"
  void SetAll(std::string_view pairs);

  Options ToOptions() const;

  /// Whether the devices can run whatever Triga can read.
  bool HasFallback() const;
  Settings WithFallback() const;

  /// Writes a line to standard error, if the user asked for that.
  void Note(const std::string& line) const;
  void NoteDeclined(const NodeSupport& node) const;
  void NotePlacement(const Session& session) const;

  std::vector<std::string> devices;
  std::map<std::string, std::string> driver_options;
  int threads = 0;
  bool allow_fp16 = false;
  triga_priority priority = TRIGA_PRIORITY_NORMAL;
  triga_performance_mode performance = TRIGA_PERFORMANCE_DEFAULT;
  bool verbose = false;
};

}  // namespace triga::bridge
