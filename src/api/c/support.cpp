#include "api/support.h"

#include "api/c/boundary.h"
#include "api/c/handles.h"

struct triga_support {
  explicit triga_support(std::vector<triga::SurveyedNode> judged) : storage(std::move(judged)) {
    for (const auto& [origin, refusal] : storage) {
      nodes.push_back({origin.name.c_str(), origin.type.c_str(), refusal.empty(), refusal.c_str()});
    }
  }

  std::vector<triga::SurveyedNode> storage;
  std::vector<triga_node_support> nodes;
};

triga_status triga_support_create(const void* data, size_t size, const triga_options* options,
                                  triga_support** support) {
  return triga::Create(support, "support", [&] {
    const triga::Bytes bytes(static_cast<const std::byte*>(triga::Given(data, "data")), size);
    return new triga_support(triga::JudgeNodes(triga::Blob::Borrow(bytes, nullptr), triga::OptionsOrDefaults(options)));
  });
}

void triga_support_destroy(triga_support* support) { delete support; }

const triga_node_support* triga_support_get(const triga_support* support, size_t index) {
  return support ? triga::ElementOrNull(support->nodes, index) : nullptr;
}
