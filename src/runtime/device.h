#pragma once

#include <memory>
#include <span>

#include "runtime/session.h"

namespace triga {

/// A driver, and what it said of itself when the session was opened.
struct Device {
  /// Whether it is one of those that run any model, and so allow the session to compute on the CPU itself.
  bool host() const { return info.name == "cpu" || info.name == "reference"; }

  std::shared_ptr<const Driver> driver;
  DeviceInfo info;
};

/// What a graph is placed and prepared with. The session owns all that it refers to.
struct Environment {
  std::span<const Device> devices;  ///< In order of preference.
  const SessionOptions& options;
  ThreadPool& threads;
};

}  // namespace triga
