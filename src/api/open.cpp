#include "api/open.h"

#include "api/tune.h"
#include "runtime/custom_ops.h"

#if TRIGA_WITH_COMPILER
#include "passes/optimize.h"
#endif

namespace triga {
namespace {

std::string CacheKey(const LoadedModel& loaded, const DeviceOptions& options) {
  if (loaded.digest.empty()) return {};
  std::string key = "package " + loaded.digest;
  for (const auto& [name, value] : options) key += fmt::format(" {}={}:{}", name, value.size(), value);
  return key;
}

}  // namespace

LoadOptions LoadOptionsOf(const OpenOptions& options) {
  return {.custom_ops = options.session.custom_ops.get(), .signature = options.signature};
}

void OptimizeOnce(LoadedModel& loaded) {
#if TRIGA_WITH_COMPILER
  if (!loaded.optimized) Optimize(loaded.model.graph);
#endif
  loaded.optimized = true;
}

Drivers OpenDevicesFor(const LoadedModel& loaded, const OpenOptions& options) {
  Drivers drivers = OpenDevices(options.devices, options.device_options);
  ReopenForMatMul(drivers, loaded.extras, !options.devices.empty(), options.device_options);
  return drivers;
}

std::unique_ptr<Session> OpenSession(LoadedModel loaded, const OpenOptions& options) {
  const Drivers drivers = OpenDevicesFor(loaded, options);
  // The reference is what the passes are checked against, so on its own it runs the model as it was read.
  const bool oracle = options.devices.size() == 1 && options.devices[0] == "reference";
  if (!oracle) OptimizeOnce(loaded);
  SessionOptions session = options.session;
  if (!session.plan) session.plan = FindPlan(loaded, drivers, options);
  session.cache = Cache::OfUser();
  session.cache_key = CacheKey(loaded, options.device_options);
  session.extras = std::move(loaded.extras);
  return std::make_unique<Session>(std::move(loaded.model), drivers, std::move(session));
}

std::unique_ptr<Session> OpenSession(const std::string& path, const OpenOptions& options) {
  return OpenSession(LoadModel(path, LoadOptionsOf(options)), options);
}

}  // namespace triga
