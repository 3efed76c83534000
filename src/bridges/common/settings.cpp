#include "bridges/common/settings.h"

#include <algorithm>
#include <charconv>
#include <cstdio>

namespace triga::bridge {
namespace {

std::string Trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return std::string(text.substr(0, text.find_last_not_of(kSpace) + 1));
}

/// Trimmed, and without the empty ones.
std::vector<std::string> Pieces(std::string_view text, char separator) {
  std::vector<std::string> pieces;
  for (size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find(separator, start), text.size());
    if (std::string piece = Trimmed(text.substr(start, end - start)); !piece.empty()) pieces.push_back(piece);
  }
  return pieces;
}

[[noreturn]] void RefuseValue(const std::string& key, const std::string& value, const std::string& wanted) {
  throw Error(TRIGA_INVALID_ARGUMENT, "the option " + key + " is \"" + value + "\", but must be " + wanted);
}

/// The index of `value` among the `choices`, which commas separate.
int ParseChoice(const std::string& key, const std::string& value, const std::string& choices) {
  const std::vector<std::string> names = Pieces(choices, ',');
  const auto found = std::find(names.begin(), names.end(), value);
  if (found == names.end()) RefuseValue(key, value, "one of " + choices);
  return static_cast<int>(found - names.begin());
}

bool ParseSwitch(const std::string& key, const std::string& value) {
  return ParseChoice(key, value, "0, 1, false, true, False, True") % 2 == 1;
}

int ParseCount(const std::string& key, const std::string& value) {
  int count = 0;
  const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), count);
  if (error != std::errc() || *end != '\0' || count < 0) RefuseValue(key, value, "a whole number, 0 or more");
  return count;
}

}  // namespace

void Settings::Set(const std::string& key, const std::string& value) {
  if (key == "devices") {
    devices = Pieces(value, ',');
  } else if (key == "threads") {
    threads = ParseCount(key, value);
  } else if (key == "allow_fp16") {
    allow_fp16 = ParseSwitch(key, value);
  } else if (key == "priority") {
    priority = ParseChoice(key, value, "low, normal, high");
  } else if (key == "performance") {
    performance = ParseChoice(key, value, "default, power_saving, sustained, burst");
  } else if (key == "verbose") {
    verbose = ParseSwitch(key, value);
  } else if (key.find('.') != std::string::npos) {
    driver_options[key] = value;
  } else {
    throw Error(TRIGA_INVALID_ARGUMENT, "there is no option \"" + key +
                                            "\"; there are devices, threads, allow_fp16, priority, performance, "
                                            "verbose and each driver's DEVICE.KEY");
  }
}

void Settings::SetAll(std::string_view pairs) {
  for (const std::string& pair : Pieces(pairs, ';')) {
    const size_t equals = pair.find('=');
    if (equals == std::string::npos) throw Error(TRIGA_INVALID_ARGUMENT, "\"" + pair + "\" is not KEY=VALUE");
    Set(Trimmed(pair.substr(0, equals)), Trimmed(pair.substr(equals + 1)));
  }
}

Options Settings::ToOptions() const {
  Options options;
  for (const std::string& device : devices) options.AddDevice(device);
  for (const auto& [key, value] : driver_options) options.Set(key, value);
  options.SetThreads(threads).AllowFp16(allow_fp16).SetPriority(priority).SetPerformanceMode(performance);
  options.ShareThreads();  // The parts of one graph take turns.
  return options;
}

bool Settings::HasFallback() const {
  const auto runs_anything = [](const std::string& device) { return device == "cpu" || device == "reference"; };
  return devices.empty() || std::any_of(devices.begin(), devices.end(), runs_anything);
}

Settings Settings::WithFallback() const {
  Settings widened = *this;
  if (!HasFallback()) widened.devices.emplace_back("cpu");
  return widened;
}

void Settings::Note(const std::string& line) const {
  if (verbose) std::fprintf(stderr, "triga: %s\n", line.c_str());
}

void Settings::NoteDeclined(const NodeSupport& node) const {
  Note("declined " + node.type + " \"" + node.name + "\": " + node.reason);
}

void Settings::NotePlacement(const Session& session) const {
  if (!verbose) return;
  for (const Region& region : session.Placement()) {
    const size_t count = region.nodes.size();
    const std::string first = count == 0 ? "" : ", from \"" + region.nodes.front() + '"';
    Note(region.device + " runs " + std::to_string(count) + (count == 1 ? " node" : " nodes") + first + ": " +
         region.reason);
  }
}

}  // namespace triga::bridge
