#include "bridges/nnapi/compilation.h"

#include <cstdio>
#include <fstream>
#include <random>

#include "bridges/nnapi/result.h"
#include "bridges/nnapi/translation.h"

namespace triga::bridge {

Compilation::Compilation(std::shared_ptr<const Model> model, Settings settings, bool chosen)
    : model_(std::move(model)), settings_(std::move(settings)), measurable_(chosen && settings_.devices.size() == 1) {
  model_->RequireFinished();
  if (model_->allows_fp16()) settings_.allow_fp16 = true;
}

void Compilation::RequireUnfinished() const { RequireState(!part_, "a finished compilation cannot change"); }

void Compilation::SetPreference(nnapi::Preference preference) {
  constexpr triga_performance_mode kModes[] = {TRIGA_PERFORMANCE_POWER_SAVING, TRIGA_PERFORMANCE_DEFAULT,
                                               TRIGA_PERFORMANCE_SUSTAINED};
  RequireUnfinished();
  RequireData(static_cast<size_t>(preference) < std::size(kModes), "there is no such preference");
  settings_.performance = kModes[static_cast<size_t>(preference)];
}

void Compilation::SetCaching(const std::string& folder, const uint8_t* token) {
  constexpr char kDigits[] = "0123456789abcdef";
  RequireUnfinished();
  package_path_ = folder.empty() ? "" : folder + '/';
  for (const uint8_t byte : std::span(token, nnapi::kCacheTokenBytes)) {
    package_path_ += {kDigits[byte / 16], kDigits[byte % 16]};
  }
  package_path_ += std::string("-") + triga_version() + ".triga";
}

std::optional<Session> Compilation::OpenCached() const {
  try {
    Session session(package_path_, settings_.ToOptions());
    if (session.Inputs().size() != model_->inputs().size() || session.Outputs().size() != model_->outputs().size()) {
      Decline("the token was used for another model");
    }
    settings_.Note("opened " + package_path_);
    return session;
  } catch (const Error& error) {
    settings_.Note(std::string("not from the cache: ") + error.what());
    return std::nullopt;
  }
}

void Compilation::StoreInCache(const std::string& file) const {
  const std::string source = package_path_ + '.' + std::to_string(std::random_device()()) + ".tflite";
  std::ofstream(source, std::ios::binary) << file;
  try {
    Compile(source, package_path_);
  } catch (const Error& error) {
    settings_.Note(std::string("not kept in the cache: ") + error.what());
  }
  std::remove(source.c_str());
}

Session Compilation::Open() const {
  const bool caches = !package_path_.empty();
  if (auto cached = caches ? OpenCached() : std::nullopt) return std::move(*cached);
  const std::string file = Translate(*model_);
  if (caches) StoreInCache(file);
  if (auto cached = caches ? OpenCached() : std::nullopt) return std::move(*cached);
  return {file.data(), file.size(), settings_.ToOptions()};
}

void Compilation::Finish() {
  RequireUnfinished();
  part_.emplace(Open(), settings_);
}

Part& Compilation::part() {
  RequireState(part_.has_value(), "the compilation has not been finished");
  return *part_;
}

}  // namespace triga::bridge
