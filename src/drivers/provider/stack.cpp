#include "drivers/provider/stack.h"

#include <algorithm>
#include <mutex>

#include "base/error.h"
#include "base/letter_case.h"
#include "base/os/library.h"
#include "base/text.h"

namespace triga::provider {
namespace {

constexpr std::string_view kFolderMark = "{folder}";
constexpr const char* kHardwareKinds[] = {"CPU", "GPU", "NPU"};

/// Plug-ins keep state of their own while a session is made or ended, so one thread does that at a time.
std::mutex sessions_mutex;

/// The vendor's first word of a failure since this was cleared. It is often logged, and left out of the status.
thread_local std::string logged_failure;

void KeepFailure(void*, ort::Severity severity, const char*, const char*, const char*, const char* message) {
  const bool is_failure = severity >= ort::Severity::kError || LowerCase(message).find("fail") != std::string::npos;
  if (!is_failure || !logged_failure.empty()) return;
  logged_failure = Trim(message);
  std::ranges::replace(logged_failure, '\n', ' ');
}

/// ONNX Runtime has no code for a node that a plug-in has left to it, and words that tell a user nothing.
bool IsAboutRefusal(std::string_view status) {
  return status.find("fallback to CPU EP") != status.npos || status.find("not selected by that EP") != status.npos;
}

[[noreturn]] void FailInVendorsWords(const ort::Failure& failure) {
  const std::string_view status = Trim(failure.what());
  const std::string_view cause = IsAboutRefusal(status) ? "the vendor's stack does not take it" : status;
  const bool adds = !logged_failure.empty() && logged_failure.find(status) == status.npos &&
                    status.find(logged_failure) == status.npos;
  Fail(ErrorCode::kDevice, "{}{}", cause, adds ? " (" + logged_failure + ")" : "");
}

const ort::ApiBase& LoadApi(const std::string& path) {
  auto* const entry = os::Library(path).Find<const ort::ApiBase*()>("OrtGetApiBase");
  if (entry == nullptr) Fail(ErrorCode::kDevice, "{} is not ONNX Runtime", path);
  const ort::ApiBase& base = *entry();
  if (base.table(ort::kVersion) == nullptr) {
    Fail(ErrorCode::kDevice, "ONNX Runtime is {}, and 1.{} or later is needed", base.release(), ort::kVersion);
  }
  return base;
}

}  // namespace

/// It lasts as long as the process, since plug-ins do not survive being unloaded.
struct Stack::Runtime {
  explicit Runtime(const ort::ApiBase& base)
      : api(base),
        release(base.release()),
        environment(api.Get<ort::Environment*>(ort::kCreateEnvWithCustomLogger, KeepFailure, nullptr,
                                               ort::Severity::kWarning, "triga")) {
    api.Call(ort::kDisableTelemetryEvents, environment);
  }

  std::vector<const ort::ProviderDevice*> DevicesOf(const std::string& provider, const std::string& library,
                                                    ort::HardwareKind kind) {
    if (plugins[provider] != library) {
      api.Call(ort::kRegisterProviderLibrary, environment, provider.c_str(), library.c_str());
      plugins[provider] = library;
    }
    const ort::ProviderDevice* const* all = nullptr;
    const auto count = api.Get<size_t>(ort::kGetProviderDevices, environment, &all);
    std::vector<const ort::ProviderDevice*> devices;
    for (const ort::ProviderDevice* device : std::span(all, count)) {
      const ort::HardwareKind own = api[ort::kHardwareDeviceType](api[ort::kProviderDeviceHardware](device));
      if (api[ort::kProviderDeviceName](device) == provider && own == kind) devices.push_back(device);
    }
    return devices;
  }

  ort::Api api;
  std::string release;
  ort::Environment* environment;
  std::map<std::string, std::string> plugins;  ///< The library of each provider that is registered.
};

Stack::Runtime& Stack::OpenRuntime(const std::string& path) {
  static auto& runtimes = *new std::map<const ort::ApiBase*, Runtime>;
  const ort::ApiBase& base = LoadApi(path);
  return runtimes.try_emplace(&base, base).first->second;
}

Stack::Stack(const Settings& settings, ort::HardwareKind kind, size_t index) : libraries_(FindLibraries(settings)) {
  const std::lock_guard lock(sessions_mutex);
  const std::string plugin(Trim(settings.Text("package") + " " + libraries_.plugin_release));
  std::vector<const ort::ProviderDevice*> devices;
  try {
    runtime_ = &OpenRuntime(libraries_.runtime);
    version_ = fmt::format("{} on ONNX Runtime {}", plugin, runtime_->release);
    devices = runtime_->DevicesOf(settings.Text("provider"), libraries_.plugin, kind);
  } catch (const std::runtime_error& error) {
    Fail(ErrorCode::kDevice, "{} does not start: {}; {}", version_.empty() ? plugin : version_, Trim(error.what()),
         HowToInstall(settings));
  }
  if (index >= devices.size()) {
    const char* remedy = kind == ort::HardwareKind::kCpu ? "list the device cpu instead"
                                                         : "check the kernel driver, and this user's access to it";
    Fail(ErrorCode::kDevice, "{} finds {} {} {}; {}", plugin,
         devices.empty() ? "no" : fmt::format("only {}", devices.size()), settings.Text("vendor"),
         kHardwareKinds[static_cast<int>(kind)], remedy);
  }
  device_ = devices[index];
}

std::string Stack::Property(const std::string& key) const {
  const ort::Api& api = runtime_->api;
  const char* value = api[ort::kGetKeyValue](api[ort::kProviderDeviceMetadata](device_), key.c_str());
  return value != nullptr ? value : "";
}

ort::Owned<ort::SessionOptions> Stack::SessionOptionsFor(const Options& options) const {
  const ort::Api& api = runtime_->api;
  auto session = api.Make(ort::kReleaseSessionOptions, ort::kCreateSessionOptions);
  api.Call(ort::kAddSessionConfigEntry, session.get(), "session.disable_cpu_ep_fallback", "1");
  // That rewrite would replace two of Triga's encodings with one of its own.
  api.Call(ort::kAddSessionConfigEntry, session.get(), "session.disable_double_qdq_remover", "1");
  api.Call(ort::kSetSessionGraphOptimizationLevel, session.get(), ort::Optimization::kBasic);
  api.Call(ort::kSetIntraOpNumThreads, session.get(), 1);
  Options expanded = options;
  std::vector<const char*> keys;
  std::vector<const char*> values;
  for (auto& [key, value] : expanded) {
    if (value.starts_with(kFolderMark)) value.replace(0, kFolderMark.size(), libraries_.plugin_folder);
    keys.push_back(key.c_str());
    values.push_back(value.c_str());
  }
  api.Call(ort::kAppendProvider, session.get(), runtime_->environment, &device_, 1, keys.data(), values.data(),
           keys.size());
  return session;
}

std::string Stack::Compile(const std::string& onnx, const Options& options) const try {
  const std::lock_guard lock(sessions_mutex);
  logged_failure.clear();
  const ort::Api& api = runtime_->api;
  const ort::Api compiler = api.Part(ort::kGetCompileApi);
  const auto job = compiler.Make(ort::kReleaseCompilation, ort::kCreateCompilation, runtime_->environment,
                                 SessionOptionsFor(options).get());
  std::string compiled;
  ort::WriteFunction* const append = [](void* text, const void* bytes, size_t count) -> ort::Status* {
    static_cast<std::string*>(text)->append(static_cast<const char*>(bytes), count);
    return nullptr;
  };
  compiler.Call(ort::kSetCompilationInput, job.get(), onnx.data(), onnx.size());
  compiler.Call(ort::kSetCompilationOutput, job.get(), append, &compiled);
  compiler.Call(ort::kSetCompilationEmbedding, job.get(), true);
  compiler.Call(ort::kSetCompilationOptimization, job.get(), ort::Optimization::kBasic);
  compiler.Call(ort::kCompile, runtime_->environment, job.get());
  return compiled;
} catch (const ort::Failure& failure) {
  FailInVendorsWords(failure);
}

std::shared_ptr<const ort::Model> Stack::Load(Bytes compiled, const Options& options) const try {
  const auto end = [](const ort::Model* model) {
    const std::lock_guard lock(sessions_mutex);
    delete model;
  };
  std::unique_lock lock(sessions_mutex);
  logged_failure.clear();
  const auto* model = new ort::Model(runtime_->api, runtime_->environment, compiled, SessionOptionsFor(options).get());
  lock.unlock();
  return {model, end};
} catch (const ort::Failure& failure) {
  FailInVendorsWords(failure);
}

}  // namespace triga::provider
