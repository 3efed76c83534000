#include "cli/output_summary.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "cli/support/table.h"

namespace triga::cli {
namespace {

constexpr int64_t kMostValuesListed = 8;

void AddValues(const TensorView& output, Result& summary) {
  if (IsFloat(output.dtype) || output.quantization) {
    const std::vector<float> values = ToFloats(output);
    summary.text += fmt::format("  [{}]", Join(values));
    summary.json.Set("values", Json::List(values));
  } else {
    const Ints values = ToInts(output);
    summary.text += fmt::format("  [{}]", Join(values));
    summary.json.Set("values", Json::List(values));
  }
}

void AddRange(std::span<const float> values, Result& summary) {
  float least = NAN;
  float most = NAN;
  double sum = 0;
  size_t numbers = 0;
  for (const float value : values) {
    if (std::isnan(value)) continue;
    least = std::fmin(least, value);
    most = std::fmax(most, value);
    sum += value;
    ++numbers;
  }
  const double mean = sum / static_cast<double>(numbers);
  if (numbers > 0) summary.text += fmt::format("  min {:.4g}  max {:.4g}  mean {:.4g}", least, most, mean);
  if (numbers < values.size()) summary.text += fmt::format("  {} NaN", values.size() - numbers);
  summary.json.Set("min", least);
  summary.json.Set("max", most);
  summary.json.Set("mean", mean);
  summary.json.Set("nans", values.size() - numbers);
}

void AddTopClasses(std::span<const float> scores, std::span<const std::string> labels, size_t top, Result& summary) {
  std::vector<size_t> classes(scores.size());
  std::iota(classes.begin(), classes.end(), 0);
  std::erase_if(classes, [&](size_t index) { return std::isnan(scores[index]); });
  top = std::min(top, classes.size());
  std::partial_sort(classes.begin(), classes.begin() + top, classes.end(),
                    [&](size_t a, size_t b) { return std::pair(-scores[a], a) < std::pair(-scores[b], b); });
  classes.resize(top);

  const bool named = labels.size() == scores.size();
  Table table("rrl");
  Json list = Json::List();
  for (const size_t index : classes) {
    table.AddRow({fmt::format("{:.4f}", scores[index]), fmt::format("#{}", index), named ? labels[index] : ""});
    list.Append(Json::Object({{"index", index}, {"label", named ? labels[index] : Json()}, {"score", scores[index]}}));
  }
  summary.text += table.Text(2);
  summary.json.Set("top", list);
}

}  // namespace

size_t ClassCount(const TensorView& output) {
  const int64_t count = output.shape.elements();
  const bool scores = IsFloat(output.dtype) || output.quantization || output.dtype == DType::kUint8;
  return scores && count > 1 && std::count(output.shape.begin(), output.shape.end(), count) == 1 ? count : 0;
}

Result SummarizeOutput(const std::string& name, const TensorView& output, std::span<const std::string> labels,
                       int top) {
  Result summary{
      fmt::format("{}: {}", name, output),
      Json::Object({{"name", name}, {"dtype", ToString(output.dtype)}, {"shape", Json::List(output.shape)}})};
  const std::vector<float> values = ToFloats(output);
  const bool few = values.size() <= kMostValuesListed;
  if (few) {
    AddValues(output, summary);
  } else {
    AddRange(values, summary);
  }
  summary.text += "\n";
  if (ClassCount(output) > 0 && (!few || labels.size() == values.size())) AddTopClasses(values, labels, top, summary);
  return summary;
}

}  // namespace triga::cli
