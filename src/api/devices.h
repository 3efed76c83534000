#pragma once

#include <map>
#include <string>
#include <vector>

#include "runtime/session.h"

// The drivers of this build.
namespace triga {

/// Options as users write them: the key is "DEVICE.KEY".
using DeviceOptions = std::map<std::string, std::string>;

/// Every device that this build knows, available or not, in the order in which Triga would choose them.
std::vector<DeviceInfo> ListDevices(const DeviceOptions& options = {});

/// Opens one device, such as "cpu" or "opencl:1". Throws kInvalidArgument if there is none of that name, and kDevice,
/// with the cause and the remedy, if it is not available.
std::shared_ptr<const Driver> OpenDevice(const std::string& name, const DeviceOptions& options = {});

/// Opens the devices of a user's list, or those that Triga chooses if it is empty. One that is not available is logged
/// and refuses every node. Throws kDevice if none is available.
Drivers OpenDevices(const std::vector<std::string>& names, const DeviceOptions& options = {});

/// Replaces each device that has neither a compiler nor a program among `extras`, if it can multiply matrices without,
/// by the same device opened to do only that. Unless the user `listed` the devices, it must be automatic that way too.
void ReopenForMatMul(Drivers& drivers, std::span<const package::Extra> extras, bool listed, DeviceOptions options);

/// Opens each driver that compiles for `chip`, to do only that. Throws kInvalidArgument, listing the chips that there
/// are, if none does.
Drivers OpenCompilers(const std::string& chip, const DeviceOptions& options);

/// For `trigad`: a device of one of Triga's own drivers, in this process.
std::shared_ptr<const Driver> OpenBuiltIn(const std::string& name, const DriverOptions& options);

/// For `trigad`: the plug-in of that name, or nothing if the driver is built in. Throws kInvalidArgument if neither.
std::string LibraryOf(const std::string& driver);

/// One device's options, without its name in front. Those for "opencl" hold for "opencl:1" too, unless it has its own.
DriverOptions OptionsFor(std::string_view device, const DeviceOptions& options);

}  // namespace triga
