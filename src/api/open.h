#pragma once

#include <memory>
#include <string>
#include <vector>

#include "api/devices.h"
#include "api/models.h"
#include "runtime/session.h"

namespace triga {

struct OpenOptions {
  std::vector<std::string> devices;  ///< In order of preference; empty to let Triga choose.
  DeviceOptions device_options;
  std::string signature;   ///< As in LoadOptions.
  SessionOptions session;  ///< Its cache and key are filled in when the session is opened.
};

/// What LoadModel needs of `options`, which must outlive the result.
LoadOptions LoadOptionsOf(const OpenOptions& options);

/// Runs the passes over the model, unless they have run before.
void OptimizeOnce(LoadedModel& loaded);

/// The devices on which a session would run the model.
Drivers OpenDevicesFor(const LoadedModel& loaded, const OpenOptions& options);

/// Optimises the model, unless it is to run on `reference` alone, and has the devices prepare it.
std::unique_ptr<Session> OpenSession(LoadedModel loaded, const OpenOptions& options);

std::unique_ptr<Session> OpenSession(const std::string& path, const OpenOptions& options);

}  // namespace triga
