#pragma once

#include <map>
#include <mutex>

#include "device/plugin/driver.h"
#include "device/shared_buffer.h"
#include "triga/driver.h"

namespace triga::plugin {

/// One device of a vendor's library, open, with the memory that it has allocated or imported.
class Device final : public BufferObserver, public std::enable_shared_from_this<Device> {
 public:
  Device(const PluginDevice& identity, DriverOptions options);
  ~Device();

  const PluginDevice& identity() const { return identity_; }
  /// Calls that the driver is too old to have are null.
  const triga_driver& calls() const { return calls_; }
  void* handle() const { return handle_; }
  /// The chip that it was opened to compile for, or nothing if it is this machine's.
  const std::string& target() const { return target_; }

  DeviceInfo Describe();

  /// Only for a driver that has allocate_memory.
  std::shared_ptr<Buffer> Allocate(size_t size);

  /// What the driver knows `buffer` as, or null if it cannot use it. It is asked once for each buffer.
  const triga_driver_memory* MemoryOf(const Buffer* buffer);

  void Forget(const SharedBuffer& buffer) override;

 private:
  struct Memory {
    triga_driver_memory view = {};
    bool accepted = false;
  };

  void Release(Memory& memory);

  PluginDevice identity_;
  triga_driver calls_;
  std::string target_;
  void* handle_ = nullptr;
  std::mutex mutex_;
  std::map<const SharedBuffer*, std::unique_ptr<Memory>> memories_;
};

}  // namespace triga::plugin
