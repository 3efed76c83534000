#include "api/c/boundary.h"
#include "api/c/handles.h"

struct triga_device_list {
  explicit triga_device_list(std::vector<triga::DeviceInfo> found) : infos(std::move(found)) {
    constexpr const char* kKinds[] = {"cpu", "gpu", "npu", "other"};
    for (const triga::DeviceInfo& info : infos) {
      devices.push_back({info.name.c_str(), kKinds[static_cast<int>(info.kind)], info.available, info.reason.c_str()});
    }
  }

  std::vector<triga::DeviceInfo> infos;
  std::vector<triga_device> devices;
};

triga_status triga_device_list_create(const triga_options* options, triga_device_list** list) {
  return triga::Create(list, "list", [&] {
    return new triga_device_list(triga::ListDevices(triga::OptionsOrDefaults(options).device_options));
  });
}

void triga_device_list_destroy(triga_device_list* list) { delete list; }

const triga_device* triga_device_list_get(const triga_device_list* list, size_t index) {
  return list ? triga::ElementOrNull(list->devices, index) : nullptr;
}
