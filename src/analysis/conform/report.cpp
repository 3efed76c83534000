#include <algorithm>

#include "analysis/conform/conform.h"

namespace triga::conform {
namespace {

/// A driver's messages may hold any bytes, and XML may not.
std::string Escaped(std::string_view text) {
  std::string escaped;
  for (const unsigned char letter : text) {
    if (letter < ' ' || letter > '~') {
      escaped += fmt::format("\\x{:02x}", letter);
    } else if (std::string_view("<>&\"").find(static_cast<char>(letter)) != std::string_view::npos) {
      escaped += fmt::format("&#{};", static_cast<int>(letter));
    } else {
      escaped += static_cast<char>(letter);
    }
  }
  return escaped;
}

std::string Totals(std::span<const Finding> findings) {
  double seconds = 0;
  for (const Finding& finding : findings) seconds += finding.seconds;
  return fmt::format(R"(tests="{}" failures="{}" errors="0" skipped="{}" time="{:.3f}")", findings.size(),
                     std::ranges::count(findings, Outcome::kFailed, &Finding::outcome),
                     std::ranges::count(findings, Outcome::kSkipped, &Finding::outcome), seconds);
}

std::string TestCase(std::string_view suite, const Finding& finding) {
  const std::string start = fmt::format(R"(    <testcase classname="{}" name="{}" time="{:.3f}")", suite,
                                        Escaped(finding.name), finding.seconds);
  if (finding.outcome == Outcome::kPassed) return start + "/>\n";
  return fmt::format("{}><{} message=\"{}\"/></testcase>\n", start,
                     finding.outcome == Outcome::kFailed ? "failure" : "skipped", Escaped(finding.message));
}

}  // namespace

std::string JUnitReport(std::string_view device, std::span<const Finding> findings) {
  std::string xml = fmt::format("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"{}\" {}>\n",
                                Escaped(device), Totals(findings));
  for (const std::span<const Finding> group : Groups(findings)) {
    const std::string suite = Escaped(fmt::format("{}.{}", device, group.front().group));
    xml += fmt::format("  <testsuite name=\"{}\" {}>\n", suite, Totals(group));
    for (const Finding& finding : group) xml += TestCase(suite, finding);
    xml += "  </testsuite>\n";
  }
  return xml + "</testsuites>\n";
}

std::vector<std::span<const Finding>> Groups(std::span<const Finding> findings) {
  std::vector<std::span<const Finding>> groups;
  for (auto begin = findings.begin(); begin != findings.end();) {
    const auto end =
        std::find_if(begin, findings.end(), [&](const Finding& next) { return next.group != begin->group; });
    groups.emplace_back(std::exchange(begin, end), end);
  }
  return groups;
}

}  // namespace triga::conform
