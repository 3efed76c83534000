#include "drivers/provider/chip.h"

#include "base/error.h"
#include "base/os/system_file.h"
#include "base/text.h"

namespace triga::provider {
namespace {

#if defined(__x86_64__)
constexpr bool kIsPersonalComputer = true;
#else
constexpr bool kIsPersonalComputer = false;
#endif

bool IsServed(const Settings& settings, const std::string& chip) { return !settings.Group("chip." + chip).empty(); }

/// A device tree names the board first and its chip last. Vendors' kernels use code names.
std::string ChipOfBoard(const Settings& settings) {
  const std::string prefix = settings.Text("chip_prefix");
  const std::string names = os::ReadSystemFile(settings.Text("device_tree"));
  std::string last;
  for (const std::string_view compatible : Split(names, '\0')) {
    if (prefix.empty() || !compatible.starts_with(prefix)) continue;
    last = compatible.substr(prefix.size());
    if (std::string alias = settings.Text("alias." + last); !alias.empty()) return alias;
    if (IsServed(settings, last) || !settings.Text("older." + last).empty()) break;
  }
  return last;
}

}  // namespace

Chip ChooseChip(const Settings& settings, const char* target) {
  Chip chip{.name = target != nullptr ? target : settings.Text("chip"),
            .emulated = kIsPersonalComputer && !settings.Text("emulator").empty()};
  const bool asked = !chip.name.empty();
  if (!asked) chip.name = ChipOfBoard(settings);
  if (const std::string reason = settings.Text("older." + chip.name); !reason.empty()) {
    Fail(ErrorCode::kDevice, "{} {}", chip.name, reason);
  }
  if (asked && !IsServed(settings, chip.name)) {
    const std::vector<std::string> chips = settings.Chips();
    InvalidArgument("there is no chip \"{}\"; the chips are: {}", chip.name, chips.empty() ? "none" : Join(chips));
  }
  if (chip.name.empty() && chip.emulated) chip.name = settings.Text("emulator");
  return chip;
}

}  // namespace triga::provider
