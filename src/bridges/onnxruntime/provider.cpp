// The two exports of a plug-in execution provider, its factory and the provider itself.
#include <algorithm>
#include <memory>
#include <span>

#include "bridges/onnxruntime/claims.h"
#include "bridges/onnxruntime/kernel.h"
#include "bridges/onnxruntime/status.h"

namespace triga::bridge {
namespace {

constexpr char kName[] = "triga";
constexpr std::string_view kOptionPrefix = "ep.triga.";

Settings SettingsOf(ort::Api api, const ort::SessionOptions* options) {
  const auto entries = api.Make(ort::kReleaseKeyValuePairs, ort::kGetSessionConfig, options);
  ort::Texts keys = nullptr;
  ort::Texts values = nullptr;
  size_t count = 0;
  api[ort::kGetKeyValuePairs](entries.get(), &keys, &values, &count);
  Settings settings;
  for (size_t index = 0; index < count; ++index) {
    const std::string key = keys[index];
    if (key.starts_with(kOptionPrefix)) settings.Set(key.substr(kOptionPrefix.size()), values[index]);
  }
  // A wrong device must fail now, since ONNX Runtime would pass over a failure to claim nodes.
  const std::string model = EmptyModel();
  SupportOfNodes(model.data(), model.size(), settings.ToOptions());
  return settings;
}

class Provider : public ort::Provider {
 public:
  Provider(ort::Api api, Settings settings) : api_(api), settings_(std::move(settings)) {
    name = [](const ort::Provider*) -> const char* { return kName; };
    claim = [](ort::Provider* face, const ort::Graph* graph, ort::Claims* claims) {
      const auto& self = *static_cast<Provider*>(face);
      return StatusOf(self.api_, [&] { self.Claim(graph, claims); });
    };
    compile = [](ort::Provider* face, const ort::Graph** graphs, const ort::Node** fused, size_t count,
                 ort::FusedKernel** kernels, ort::Node**) {
      const auto& self = *static_cast<Provider*>(face);
      return StatusOf(self.api_, [&] { self.Compile({graphs, count}, fused, kernels); });
    };
    release_kernels = [](ort::Provider*, ort::FusedKernel** kernels, size_t count) {
      for (ort::FusedKernel* kernel : std::span(kernels, count)) delete static_cast<FusedKernel*>(kernel);
    };
  }

 private:
  void Claim(const ort::Graph* shown, ort::Claims* claims) const {
    const HostGraph graph(api_, shown);
    const ort::FusionOptions options{.drop_constants = true};
    for (const HostNodes& group : ChooseGroups(graph, settings_)) {
      // A body that Triga can run whole is claimed later, with the node that it belongs to.
      if (group.size() == graph.nodes().size() && api_.Get<const ort::Node*>(ort::kGraphParent, shown)) return;
      std::vector<const ort::Node*> handles;
      for (const HostNode* node : group) handles.push_back(node->handle);
      api_.Check(api_[ort::kGetProviderApi]()->claim_nodes(claims, handles.data(), handles.size(), &options));
    }
  }

  void Compile(std::span<const ort::Graph*> graphs, const ort::Node** fused, ort::FusedKernel** kernels) const {
    std::vector<std::unique_ptr<FusedKernel>> made;
    for (const ort::Graph* graph : graphs)
      made.push_back(std::make_unique<FusedKernel>(api_, graph, *fused++, settings_));
    for (std::unique_ptr<FusedKernel>& kernel : made) *kernels++ = kernel.release();
  }

  ort::Api api_;
  Settings settings_;
};

class Factory : public ort::ProviderFactory {
 public:
  explicit Factory(ort::Api api) : api_(api) {
    name = [](const ProviderFactory*) -> const char* { return kName; };
    vendor = [](const ProviderFactory*) { return "Triga"; };
    vendor_id = [](const ProviderFactory*) { return uint32_t{0}; };
    release = [](const ProviderFactory*) { return triga_version(); };
    offer_devices = OfferProcessor;
    create_provider = [](ProviderFactory* face, auto*, auto*, size_t, const ort::SessionOptions* options, auto*,
                         ort::Provider** provider) {
      const ort::Api host = static_cast<Factory*>(face)->api_;
      return StatusOf(host, [&] { *provider = new Provider(host, SettingsOf(host, options)); });
    };
    release_provider = [](ProviderFactory*, ort::Provider* provider) { delete static_cast<Provider*>(provider); };
    create_allocator = [](auto*, auto*, auto*, ort::Allocator** none) -> ort::Status* {
      return *none = nullptr, nullptr;
    };
    release_allocator = [](ProviderFactory*, ort::Allocator*) {};
    create_transfer = [](ProviderFactory*, void** none) -> ort::Status* { return *none = nullptr, nullptr; };
    has_streams = [](const ProviderFactory*) { return false; };
  }

 private:
  /// Triga stands behind the CPU, so tensors arrive in plain memory whichever of its devices does the work.
  static ort::Status* OfferProcessor(ProviderFactory* face, const ort::HardwareDevice* const* hardware,
                                     size_t hardware_count, ort::ProviderDevice** offered, size_t capacity,
                                     size_t* count) {
    const ort::Api api = static_cast<Factory*>(face)->api_;
    const auto* processor = std::find_if(hardware, hardware + hardware_count, [&](const ort::HardwareDevice* device) {
      return api[ort::kHardwareDeviceType](device) == ort::HardwareKind::kCpu;
    });
    *count = processor != hardware + hardware_count && capacity > 0 ? 1 : 0;
    return *count == 0 ? nullptr
                       : api[ort::kGetProviderApi]()->create_device(face, *processor, nullptr, nullptr, offered);
  }

  ort::Api api_;
};

}  // namespace

TRIGA_BRIDGE_EXPORT ort::Status* CreateEpFactories(const char*, const ort::ApiBase* base, const ort::Logger*,
                                                   ort::ProviderFactory** factories, size_t capacity, size_t* count) {
  *count = 0;
  return Guarded(
      [&]() -> ort::Status* {
        if (capacity == 0) return nullptr;
        factories[0] = new Factory(ort::Api(*base));
        *count = 1;
        return nullptr;
      },
      [&](triga_status, const char* message) {
        // Even a release that is too old for the rest has the first table.
        const auto create = reinterpret_cast<ort::Status* (*)(ort::StatusCode, const char*)>(base->table(1)[0]);
        return create(ort::StatusCode::kFailed, message);
      });
}

TRIGA_BRIDGE_EXPORT ort::Status* ReleaseEpFactory(ort::ProviderFactory* factory) {
  delete static_cast<Factory*>(factory);
  return nullptr;
}

}  // namespace triga::bridge
