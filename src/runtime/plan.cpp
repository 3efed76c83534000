#include "runtime/plan.h"

#include <algorithm>

#include "base/text.h"
#include "base/whole_number.h"

namespace triga {
namespace {

constexpr std::string_view kSerialHeading = "triga plan 1 serial";
constexpr std::string_view kConcurrentHeading = "triga plan 1 concurrent";

}  // namespace

std::string EncodePlan(const Plan& plan) {
  std::string text(plan.concurrent ? kConcurrentHeading : kSerialHeading);
  for (auto [device, region, reason, methods] : plan.nodes) {
    std::ranges::replace_if(reason, [](char letter) { return letter == '\n' || letter == '\t'; }, ' ');
    text += fmt::format("\n{}\t{}\t{}", device, region, reason);
    if (!methods.empty()) text += "\t" + methods;
  }
  return text;
}

std::optional<Plan> DecodePlan(std::string_view text) {
  const std::vector<std::string_view> lines = Split(text, '\n');
  if (lines[0] != kSerialHeading && lines[0] != kConcurrentHeading) return std::nullopt;
  Plan plan{.concurrent = lines[0] == kConcurrentHeading};
  for (size_t line = 1; line < lines.size(); ++line) {
    const std::vector<std::string_view> fields = Split(lines[line], '\t');
    if (fields.size() != 3 && fields.size() != 4) return std::nullopt;
    const std::optional<int> region = WholeNumber<int>(fields[1]);
    if (!region) return std::nullopt;
    plan.nodes.push_back(
        {std::string(fields[0]), *region, std::string(fields[2]), std::string(fields.size() > 3 ? fields[3] : "")});
  }
  return plan;
}

}  // namespace triga
