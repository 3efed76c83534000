#include "base/named_enum.h"

#include <algorithm>

#include "base/error.h"

namespace triga {
namespace {

std::vector<std::string_view> Names(std::string_view list) {
  std::vector<std::string_view> names = Split(list, ',');
  for (std::string_view& name : names) name = Trim(name).substr(1);
  return names;
}

}  // namespace

std::string_view EnumeratorName(std::string_view list, size_t index) { return Names(list).at(index); }

size_t EnumeratorIndex(std::string_view list, std::string_view name) {
  const std::vector<std::string_view> names = Names(list);
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) Unsupported("\"{}\" is not one of {}", name, Join(names));
  return found - names.begin();
}

}  // namespace triga
