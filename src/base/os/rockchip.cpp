#include "base/os/rockchip.h"

#include "base/os/system_file.h"
#include "base/text.h"

namespace triga::os {

std::vector<std::string> RockchipNames(const std::string& root) {
  constexpr std::string_view kPrefix = "rockchip,";
  const std::string compatible = ReadSystemFile(root + "/proc/device-tree/compatible");
  std::vector<std::string> names;
  for (const std::string_view entry : Split(compatible, '\0')) {
    if (entry.starts_with(kPrefix)) names.emplace_back(entry.substr(kPrefix.size()));
  }
  return names;
}

}  // namespace triga::os
