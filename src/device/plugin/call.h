#pragma once

#include "device/driver.h"
#include "triga/driver.h"

namespace triga::plugin {

/// Triga's end of one call into a vendor's driver. What does not belong to the call, such as an answer during a run,
/// is ignored.
class Call : public triga_driver_call {
 public:
  /// `device` begins the driver's lines in the log.
  explicit Call(std::string_view device);

  /// Unless `status` is success, throws with the driver's own message. `action` completes "the driver could not ...".
  void Check(triga_driver_status status, std::string_view action) const;

  std::span<std::string> refusals;
  std::vector<std::byte>* program = nullptr;
  const RunContext* run = nullptr;
  const Graph* region = nullptr;  ///< Set with `run`.

 private:
  static Call& Of(triga_driver_call* call) { return *static_cast<Call*>(call); }
  void Write(const void* bytes, size_t count);
  bool Cancelled() const;
  void Report(const triga_driver_kernel_time& time) const;

  std::string_view device_;
  std::string message_;
  bool out_of_memory_ = false;
};

/// A driver's text, where null means none.
inline std::string TextOf(const char* text) { return text != nullptr ? text : ""; }

}  // namespace triga::plugin
