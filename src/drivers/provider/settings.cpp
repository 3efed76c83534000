#include "drivers/provider/settings.h"

#include <algorithm>
#include <span>

#include "base/error.h"
#include "base/text.h"
#include "device/plugin/discovery.h"
#include "formats/samples/text_file.h"

namespace triga::provider {
namespace {

constexpr std::string_view kRequiredKeys[] = {"vendor", "provider", "package", "library"};
constexpr std::string_view kFlagKeys[] = {"compiler", "fp16_only"};
constexpr std::string_view kOtherKeys[] = {"install",  "packages",    "runtime",     "kind",         "chip",
                                           "emulator", "device_tree", "chip_prefix", "hardware_name"};
/// A key goes on after one of these. A star stands for one word.
constexpr std::string_view kGroups[] = {"option",
                                        "fp16",
                                        "chip.*",
                                        "alias",
                                        "older",
                                        "avoid",
                                        "priority.low",
                                        "priority.high",
                                        "performance.power_saving",
                                        "performance.sustained",
                                        "performance.burst"};

bool IsAmong(std::string_view key, std::span<const std::string_view> keys) { return std::ranges::count(keys, key) > 0; }

bool IsInGroup(std::string_view key, std::string_view group) {
  const std::vector<std::string_view> words = Split(key, '.');
  const std::vector<std::string_view> wanted = Split(group, '.');
  const auto matches = [](std::string_view pattern, std::string_view word) {
    return pattern == "*" || pattern == word;
  };
  return words.size() > wanted.size() && std::ranges::count(words, "") == 0 &&
         std::equal(wanted.begin(), wanted.end(), words.begin(), matches);
}

std::string FileOf(const std::string& device) {
  for (const plugin::PluginFile& file : plugin::FindPlugins()) {
    if (file.name == device && !file.settings.empty()) return file.settings;
  }
  Fail(ErrorCode::kDevice, "triga_provider_{}.conf is neither beside Triga's library nor on TRIGA_DRIVER_PATH", device);
}

}  // namespace

Settings::Settings(const triga_driver_identity& identity)
    : values_{{"compiler", "1"}, {"kind", "npu"}, {"device_tree", "/proc/device-tree/compatible"}} {
  const std::string path = FileOf(identity.name);
  try {
    Read(path);
  } catch (const Error& error) {
    Fail(ErrorCode::kDevice, "{}: {}", path, error.what());
  }
  for (size_t index = 0; index < identity.option_count; ++index) {
    Set(identity.option_keys[index], identity.option_values[index]);
  }
}

void Settings::Read(const std::string& path) {
  for (const auto& [number, text] : samples::ReadLines(path)) {
    if (text.starts_with('#')) continue;
    const size_t equals = text.find('=');
    try {
      if (equals == text.npos) InvalidArgument("it is not KEY = VALUE");
      Set(std::string(Trim(text.substr(0, equals))), std::string(Trim(text.substr(equals + 1))));
    } catch (const Error& error) {
      throw error.At(fmt::format("line {}", number));
    }
  }
  for (const std::string_view key : kRequiredKeys) {
    if (Text(std::string(key)).empty()) InvalidArgument("it must set \"{}\"", key);
  }
}

void Settings::Set(const std::string& key, std::string value) {
  if (IsAmong(key, kFlagKeys)) {
    if (value != "0" && value != "1") InvalidArgument("\"{}\" takes 0 or 1, not \"{}\"", key, value);
  } else if (!IsAmong(key, kRequiredKeys) && !IsAmong(key, kOtherKeys) &&
             std::ranges::none_of(kGroups, [&](std::string_view group) { return IsInGroup(key, group); })) {
    InvalidArgument("there is no option \"{}\"; one of the vendor's own is given as \"option.{}\"", key, key);
  }
  if (key == "kind" && value != "cpu" && value != "gpu" && value != "npu") {
    InvalidArgument("\"kind\" takes cpu, gpu or npu, not \"{}\"", value);
  }
  values_[key] = std::move(value);
}

std::string Settings::Text(const std::string& key) const {
  const auto found = values_.find(key);
  return found != values_.end() ? found->second : "";
}

Options Settings::Group(const std::string& group) const {
  Options members;
  for (const auto& [key, value] : values_) {
    if (key.starts_with(group + ".")) members[key.substr(group.size() + 1)] = value;
  }
  return members;
}

std::vector<std::string> Settings::Chips() const {
  std::vector<std::string> chips;
  for (const auto& [key, value] : Group("chip")) {
    const std::string chip = key.substr(0, key.find('.'));
    if (chips.empty() || chips.back() != chip) chips.push_back(chip);
  }
  return chips;
}

}  // namespace triga::provider
