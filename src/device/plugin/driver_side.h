#pragma once

#include <numeric>
#include <span>
#include <vector>

#include "base/error.h"
#include "base/function_ref.h"
#include "triga/driver.h"

// A driver's end of triga/driver.h, for the plug-ins that Triga itself ships.
namespace triga::plugin {

/// No exception may leave a driver. `work` may throw kCancelled only once `cancelled` has said so.
inline triga_driver_status Guarded(triga_driver_call* call, FunctionRef<void()> work) try {
  work();
  return TRIGA_DRIVER_OK;
} catch (const std::exception& exception) {
  const auto* error = dynamic_cast<const Error*>(&exception);
  const ErrorCode code = error != nullptr ? error->code() : ErrorCode::kDevice;
  if (code == ErrorCode::kCancelled) return TRIGA_DRIVER_CANCELLED;
  const bool is_users = code == ErrorCode::kInvalidArgument;
  return call->fail(call, is_users ? TRIGA_DRIVER_INVALID_ARGUMENT : TRIGA_DRIVER_FAILED, exception.what());
}

/// Adds a line to the profile of a run.
inline void Report(triga_driver_call& call, const std::string& kernel, std::span<const int32_t> nodes, double seconds,
                   double operations = 0) {
  const triga_driver_kernel_time time{sizeof time, kernel.c_str(), nodes.size(), nodes.data(), seconds, operations};
  call.report(&call, &time);
}

/// For a vendor's program that is one kernel as far as Triga can see.
inline void ReportWholeRegion(triga_driver_call& call, const triga_driver_graph& region, double seconds) {
  std::vector<int32_t> nodes(region.node_count);
  std::iota(nodes.begin(), nodes.end(), 0);
  Report(call, "vendor's binary", nodes, seconds);
}

}  // namespace triga::plugin
