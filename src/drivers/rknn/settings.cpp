#include "drivers/rknn/settings.h"

#include <algorithm>
#include <bit>

#include "base/error.h"
#include "base/text.h"
#include "formats/rknn/operators.h"

namespace triga::rknn {
namespace {

static_assert(std::ranges::equal(kChips, kChipTraits, {}, {}, &Chip::name));

bool ParseSwitch(std::string_view key, std::string_view value) {
  if (value != "0" && value != "1") InvalidArgument("the option {} takes 0 or 1, not \"{}\"", key, value);
  return value == "1";
}

uint32_t ParseCores(std::string_view list) {
  uint32_t mask = 0;
  for (const std::string_view item : Split(list, ',')) {
    const std::string_view core = Trim(item);
    if (core != "0" && core != "1" && core != "2") {
      InvalidArgument("the option cores takes some of 0,1,2, not \"{}\"", list);
    }
    mask |= 1u << (core[0] - '0');
  }
  return mask;
}

const Chip* ParseChip(std::string_view name) {
  const Chip* chip = std::ranges::find(kChipTraits, name, &Chip::name);
  if (chip == std::end(kChipTraits)) InvalidArgument("the option chip takes one of {}, not \"{}\"", Join(kChips), name);
  return chip;
}

}  // namespace

Settings ReadSettings(const triga_driver_identity& identity) {
  if (identity.index != 0) InvalidArgument("a board has only one NPU; choose among its cores with the option cores");
  Settings settings;
  for (size_t index = 0; index < identity.option_count; ++index) {
    const std::string_view key = identity.option_keys[index];
    const std::string_view value = identity.option_values[index];
    if (key == "library") {
      if (value.empty()) InvalidArgument("the option library takes the path of librknnrt.so");
      settings.library = value;
    } else if (key == "root") {
      settings.root = value;
    } else if (key == "chip") {
      settings.chip = ParseChip(value);
    } else if (key == "cores") {
      settings.cores = ParseCores(value);
    } else if (key == "join_cores") {
      settings.join_cores = ParseSwitch(key, value);
    } else if (key == "zero_copy") {
      settings.zero_copy = ParseSwitch(key, value);
    } else {
      InvalidArgument("there is no option \"{}\"; there are cores, join_cores, zero_copy, library, chip and root", key);
    }
  }
  return settings;
}

std::vector<uint32_t> CoreMasks(const Settings& settings, const Chip& chip, bool joined) {
  const uint32_t all = (1u << chip.cores) - 1;
  const uint32_t allowed = settings.cores != 0 ? settings.cores : all;
  if (allowed > all) InvalidArgument("{} has no core {}", chip.name, std::bit_width(allowed) - 1);
  if (joined) {
    const bool offered = std::has_single_bit(allowed) || std::has_single_bit(allowed + 1);
    if (!offered) InvalidArgument("the NPU can join only the cores 0,1 or 0,1,2");
    return {allowed};
  }
  std::vector<uint32_t> masks;
  for (uint32_t mask = 1; mask <= allowed; mask *= 2) {
    if ((mask & allowed) != 0) masks.push_back(mask);
  }
  return masks;
}

}  // namespace triga::rknn
