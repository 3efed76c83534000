#pragma once

#include <optional>

#include "bridges/common/part.h"
#include "bridges/nnapi/model.h"

namespace triga::bridge {

class Compilation {
 public:
  /// `chosen` says that the client named the devices.
  Compilation(std::shared_ptr<const Model> model, Settings settings, bool chosen);

  void SetPreference(nnapi::Preference preference);
  /// Keeps the model as a package in `folder`, so that later starts neither translate it nor pack its weights.
  void SetCaching(const std::string& folder, const uint8_t* token);
  void Finish();

  const Model& model() const { return *model_; }
  /// Throws unless finished.
  Part& part();
  bool measurable() const { return measurable_; }

 private:
  void RequireUnfinished() const;
  Session Open() const;
  /// Nothing if there is no package, or it is damaged or for another model.
  std::optional<Session> OpenCached() const;
  void StoreInCache(const std::string& file) const;

  std::shared_ptr<const Model> model_;
  Settings settings_;
  bool measurable_;
  std::string package_path_;
  std::optional<Part> part_;
};

}  // namespace triga::bridge
