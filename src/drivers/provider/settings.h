#pragma once

#include <map>
#include <string>
#include <vector>

#include "triga/driver.h"

namespace triga::provider {

using Options = std::map<std::string, std::string>;

/// All that tells one vendor from another: a device's .conf file, under the user's options. docs/providers.md has the
/// keys.
class Settings {
 public:
  /// Throws kInvalidArgument for an option that is unknown or malformed, and kDevice for such a file.
  explicit Settings(const triga_driver_identity& identity);

  /// Empty if it is not set.
  std::string Text(const std::string& key) const;
  bool Flag(const std::string& key) const { return Text(key) == "1"; }

  /// What is set under "`group`.", without that in front.
  Options Group(const std::string& group) const;
  /// The chips that have options of their own.
  std::vector<std::string> Chips() const;

 private:
  void Read(const std::string& path);
  void Set(const std::string& key, std::string value);

  Options values_;
};

}  // namespace triga::provider
