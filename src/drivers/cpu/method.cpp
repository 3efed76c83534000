#include "drivers/cpu/method.h"

#include "base/text.h"

namespace triga::cpu {
namespace {

struct NamedChange {
  const char* name;
  void (*apply)(Method&);
};

constexpr NamedChange kChanges[] = {
    {"direct", [](Method& method) { method.winograd_outputs = 0; }},
    {"winograd2", [](Method& method) { method.winograd_outputs = 2; }},
    {"winograd4", [](Method& method) { method.winograd_outputs = 4; }},
    {"narrow", [](Method& method) { method.panel_quarters = 3; }},
    {"narrower", [](Method& method) { method.panel_quarters = 2; }},
    {"unstacked", [](Method& method) { method.stacks = false; }},
    {"by-lines", [](Method& method) { method.split = Method::Split::kLines; }},
    {"by-panels", [](Method& method) { method.split = Method::Split::kPanels; }},
};

}  // namespace

std::vector<std::string> Method::Names() {
  std::vector<std::string> names;
  for (const NamedChange& change : kChanges) names.emplace_back(change.name);
  return names;
}

Method Method::Parse(std::string_view names) {
  Method method;
  for (const std::string_view name : triga::Split(names, ' ')) {
    for (const NamedChange& change : kChanges) {
      if (name == change.name) change.apply(method);
    }
  }
  return method;
}

}  // namespace triga::cpu
