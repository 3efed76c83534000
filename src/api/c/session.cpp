#include "api/c/boundary.h"
#include "api/c/handles.h"

using triga::ElementOrNull;
using triga::Given;
using triga::Guard;

struct triga_placement {
  explicit triga_placement(std::vector<triga::PlacedRegion> placed) : storage(std::move(placed)) {
    for (const triga::PlacedRegion& region : storage) {
      const auto& nodes = names.emplace_back(triga::NamesOf(region.nodes));
      regions.push_back({region.device.c_str(), region.reason.c_str(), nodes.size(), nodes.data()});
    }
  }

  std::vector<triga::PlacedRegion> storage;
  std::vector<std::vector<const char*>> names;
  std::vector<triga_placed_region> regions;
};

namespace {

triga_tensor_info Show(const triga::TensorInfo& info, triga_session& owner) {
  std::vector<const char*>& axis_names = owner.axis_names.emplace_back();
  for (const std::string& name : info.axis_names) axis_names.push_back(name.c_str());
  triga_tensor_info shown{.name = info.name.c_str(),
                          .dtype = static_cast<triga_dtype>(info.dtype),
                          .rank = info.shape.ranked() ? info.shape.rank() : -1,
                          .shape = info.shape.begin(),
                          .axis_names = axis_names.data()};
  if (info.quantization) {
    shown.scale_count = info.quantization->scales.size();
    shown.scales = info.quantization->scales.data();
    shown.zero_points = info.quantization->zero_points.data();
    shown.quantized_axis = info.quantization->axis;
  }
  return shown;
}

triga_session* NewHandle(std::shared_ptr<const triga::Session> session) {
  auto handle = std::make_unique<triga_session>();
  for (const triga::TensorInfo& info : session->inputs()) handle->inputs.push_back(Show(info, *handle));
  for (const triga::TensorInfo& info : session->outputs()) handle->outputs.push_back(Show(info, *handle));
  for (const auto& [key, value] : session->metadata()) handle->metadata_keys.push_back(key.c_str());
  handle->session = std::move(session);
  return handle.release();
}

}  // namespace

triga_status triga_session_open(const char* path, const triga_options* options, triga_session** session) {
  return triga::Create(session, "session", [&] {
    return NewHandle(triga::OpenSession(Given(path, "path"), triga::OptionsOrDefaults(options)));
  });
}

triga_status triga_session_open_memory(const void* data, size_t size, const triga_options* options,
                                       triga_session** session) {
  return triga::Create(session, "session", [&] {
    const triga::OpenOptions open = triga::OptionsOrDefaults(options);
    const triga::Bytes bytes(static_cast<const std::byte*>(Given(data, "data")), size);
    triga::LoadedModel loaded = triga::LoadModel(triga::Blob::Copy(bytes), LoadOptionsOf(open));
    return NewHandle(OpenSession(std::move(loaded), open));
  });
}

void triga_session_close(triga_session* session) { delete session; }

size_t triga_session_input_count(const triga_session* session) { return session ? session->inputs.size() : 0; }
size_t triga_session_output_count(const triga_session* session) { return session ? session->outputs.size() : 0; }

const triga_tensor_info* triga_session_input(const triga_session* session, size_t index) {
  return session ? ElementOrNull(session->inputs, index) : nullptr;
}

const triga_tensor_info* triga_session_output(const triga_session* session, size_t index) {
  return session ? ElementOrNull(session->outputs, index) : nullptr;
}

const char* triga_session_label(const triga_session* session, size_t index) {
  const std::string* label = session ? ElementOrNull(session->session->labels(), index) : nullptr;
  return label ? label->c_str() : nullptr;
}

const char* triga_session_metadata_key(const triga_session* session, size_t index) {
  return session && index < session->metadata_keys.size() ? session->metadata_keys[index] : nullptr;
}

const char* triga_session_metadata(const triga_session* session, const char* key) {
  if (session == nullptr || key == nullptr) return nullptr;
  const auto& metadata = session->session->metadata();
  const auto found = metadata.find(key);
  return found != metadata.end() ? found->second.c_str() : nullptr;
}

triga_status triga_session_find_input(const triga_session* session, const char* name, size_t* index) {
  return Guard([&] { *Given(index, "index") = Given(session, "session")->session->InputIndex(Given(name, "name")); });
}

triga_status triga_session_find_output(const triga_session* session, const char* name, size_t* index) {
  return Guard([&] { *Given(index, "index") = Given(session, "session")->session->OutputIndex(Given(name, "name")); });
}

bool triga_session_has_state(const triga_session* session) { return session && !session->session->states().empty(); }

triga_status triga_placement_create(const triga_session* session, triga_placement** placement) {
  return triga::Create(placement, "placement",
                       [&] { return new triga_placement(Given(session, "session")->session->Placement()); });
}

void triga_placement_destroy(triga_placement* placement) { delete placement; }

const triga_placed_region* triga_placement_get(const triga_placement* placement, size_t index) {
  return placement ? ElementOrNull(placement->regions, index) : nullptr;
}
