#pragma once

#include "bridges/common/settings.h"
#include "foreign/nnapi/abi.h"

namespace triga::bridge {

/// One of Triga's devices, as NNAPI shows it.
struct NnapiDevice {
  std::string name;        ///< "cpu"
  std::string shown_name;  ///< "triga-cpu"
  nnapi::DeviceKind kind;
};

/// Those that were available when this was first called.
const std::vector<NnapiDevice>& AvailableDevices();

/// NNAPI has no place for options, so they come from TRIGA_NNAPI_OPTIONS.
Settings SettingsFromEnvironment();

/// The same, with the devices that a client has chosen.
Settings SettingsForDevices(const std::vector<const NnapiDevice*>& devices);

}  // namespace triga::bridge
