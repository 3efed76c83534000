#include "drivers/rknn/board.h"

#include <algorithm>

#include "base/error.h"
#include "base/os/folder.h"
#include "base/os/rockchip.h"
#include "base/os/system_file.h"
#include "base/text.h"
#include "drivers/rknn/release.h"
#include "formats/rknn/operators.h"

namespace triga::rknn {
namespace {

constexpr std::string_view kOldestKernelDriver = "0.9.2";
constexpr std::string_view kVendorKernel = "boot Rockchip's own kernel (Armbian calls it \"vendor\")";

/// The name of the first device of a class in /sys that `driver` serves, or nothing.
std::string DeviceOfDriver(const std::string& class_folder, std::string_view prefix, std::string_view driver) {
  const std::string wanted = fmt::format("DRIVER={}", driver);
  for (const std::string& name : os::NamesInFolder(class_folder, prefix)) {
    const std::string event = os::ReadSystemFile(fmt::format("{}/{}/device/uevent", class_folder, name));
    if (std::ranges::count(Split(event, '\n'), wanted) > 0) return name;
  }
  return {};
}

/// The driver is built either as a graphics driver, or with a file of its own.
std::string FindDeviceFile(const std::string& root) {
  const std::string render_node = DeviceOfDriver(root + "/sys/class/drm", "renderD", "RKNPU");
  if (!render_node.empty()) return "/dev/dri/" + render_node;
  if (os::AccessToDevice(root + "/dev/rknpu") != os::DeviceAccess::kAbsent) return "/dev/rknpu";
  if (!DeviceOfDriver(root + "/sys/class/accel", "accel", "rocket").empty()) {
    Fail(ErrorCode::kDevice, "the NPU has the mainline kernel's driver, rocket, which librknnrt.so cannot use; {}",
         kVendorKernel);
  }
  Fail(ErrorCode::kDevice, "the kernel has no RKNPU driver; {}, and enable the NPU in the device tree", kVendorKernel);
}

}  // namespace

const Chip& DetectChip(const std::string& root) {
  const std::vector<std::string> names = os::RockchipNames(root);
  for (const std::string& name : names) {
    // Variants such as rk3588s have their family's NPU.
    for (const Chip& chip : kChipTraits) {
      if (name.starts_with(chip.name)) return chip;
    }
  }
  if (names.empty()) {
    Fail(ErrorCode::kDevice, "this is not a Rockchip board; in a container on one, give the option rknn.chip");
  }
  Fail(ErrorCode::kDevice, "the chip is {}, and this driver serves {}; use the device cpu", names.back(), Join(kChips));
}

void RequireKernelDriver(const std::string& root) {
  const std::string file = FindDeviceFile(root);
  const os::DeviceAccess access = os::AccessToDevice(root + file);
  if (access == os::DeviceAccess::kAbsent) {
    Fail(ErrorCode::kDevice, "the NPU's file {} is missing; start the container with --device /dev/dri", file);
  }
  if (access == os::DeviceAccess::kDenied) {
    Fail(ErrorCode::kDevice,
         "this user has no permission for {0}; run `sudo usermod -aG $(stat -c %G {0}) $USER` and log in again", file);
  }
}

std::string KernelDriverVersion(const std::string& root) {
  for (const char* path : {"/sys/kernel/debug/rknpu/version", "/proc/rknpu/version", "/sys/module/rknpu/version"}) {
    const std::string text = os::ReadSystemFile(root + path);
    const size_t start = text.find_first_of("0123456789");
    if (start != text.npos) return std::string(Trim(text.substr(start)));
  }
  return {};
}

void RequireRecentKernelDriver(const std::string& version) {
  const Release release = ParseRelease(version);
  if (release == Release{} || release >= ParseRelease(kOldestKernelDriver)) return;
  Fail(ErrorCode::kDevice, "the kernel's RKNPU driver is {}, and {} or later is needed; install a newer kernel",
       version, kOldestKernelDriver);
}

}  // namespace triga::rknn
