#include "drivers/rknn/profile.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <vector>

#include "base/letter_case.h"
#include "base/text.h"
#include "device/plugin/driver_side.h"
#include "formats/rknn/program.h"

namespace triga::rknn {
namespace {

using Words = std::vector<std::string_view>;

Words WordsOf(std::string_view line) {
  Words words = Split(Trim(line), ' ');
  std::erase(words, "");
  return words;
}

std::optional<int64_t> WholeNumber(std::string_view word) {
  int64_t number = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
  return error == std::errc() && end == word.data() + word.size() && number >= 0 ? std::optional(number) : std::nullopt;
}

/// The names in a blob that was made elsewhere mean nothing here, but its region has only one node.
std::vector<int32_t> NodeOfLayer(std::string_view name, const triga_driver_graph& region) {
  const std::optional<size_t> node = region.node_count == 1 ? 0 : NodeNamedIn(name);
  if (!node || *node >= region.node_count) return {};
  return {static_cast<int32_t>(*node)};
}

}  // namespace

bool ReportLayers(triga_driver_call& call, std::string_view table, const triga_driver_graph& region) {
  // Up to the time, every column of a row is one word. Later ones may be empty.
  constexpr std::string_view kFirstColumns[] = {"ID", "OpType", "DataType", "Target"};
  size_t time_column = 0;
  bool any = false;
  for (const std::string_view line : Split(table, '\n')) {
    const Words words = WordsOf(line);
    if (words.size() <= std::size(kFirstColumns)) continue;
    if (std::equal(std::begin(kFirstColumns), std::end(kFirstColumns), words.begin())) {
      time_column = std::ranges::find(words, "Time(us)") - words.begin();
    }
    if (time_column == 0 || time_column >= words.size() || !WholeNumber(words[0])) continue;
    const std::optional<int64_t> microseconds = WholeNumber(words[time_column]);
    if (!microseconds) continue;
    plugin::Report(call, fmt::format("{} {} on {}", words[1], LowerCase(words[2]), words[3]),
                   NodeOfLayer(words.back(), region), static_cast<double>(*microseconds) * 1e-6);
    any = true;
  }
  return any;
}

}  // namespace triga::rknn
