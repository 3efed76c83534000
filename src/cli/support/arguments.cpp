#include "cli/support/arguments.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "base/whole_number.h"

namespace triga::cli {
namespace {

int64_t ParseWholeNumber(std::string_view text, int64_t least, int64_t most) {
  const std::optional<int64_t> value = WholeNumber<int64_t>(text);
  if (!value || *value < least || *value > most) {
    throw UsageError(fmt::format("\"{}\" is not a whole number from {} to {}", text, least, most));
  }
  return *value;
}

double ParseNumber(std::string_view text) {
  const std::string terminated(text);
  char* end = nullptr;
  const double value = std::strtod(terminated.c_str(), &end);
  if (text.empty() || *end != '\0' || !std::isfinite(static_cast<float>(value))) {
    throw UsageError(fmt::format("\"{}\" is not a number", text));
  }
  return value;
}

}  // namespace

void Arguments::Text(const Flag& flag, std::string& value) {
  Single(flag, [&value](const std::string& text) { value = text; });
}

void Arguments::Texts(const Flag& flag, std::vector<std::string>& values) {
  Repeated(flag, [&values](const std::string& text) { values.push_back(text); });
}

void Arguments::Count(const Flag& flag, int& value, int most) {
  Single(flag, [&value, most](const std::string& text) { value = static_cast<int>(ParseWholeNumber(text, 1, most)); });
}

void Arguments::Number(const Flag& flag, double& value) {
  Single(flag, [&value](const std::string& text) {
    value = ParseNumber(text);
    if (value < 0) throw UsageError(fmt::format("{} is negative", text));
  });
}

size_t Arguments::IndexOfWord(const std::vector<std::string_view>& words, std::string_view word) {
  const auto found = std::find(words.begin(), words.end(), word);
  if (found == words.end()) throw UsageError(fmt::format("\"{}\" is not one of {}", word, Join(words)));
  return found - words.begin();
}

std::vector<float> ParseNumbers(std::string_view text) {
  std::vector<float> numbers;
  for (const std::string_view piece : Split(text, ',')) numbers.push_back(static_cast<float>(ParseNumber(Trim(piece))));
  return numbers;
}

Shape ParseShape(std::string_view text) {
  Shape shape;
  for (const std::string_view length : Split(text, text.find(',') == std::string_view::npos ? 'x' : ',')) {
    shape.push_back(ParseWholeNumber(Trim(length), 0, kMaxTensorBytes));
  }
  return shape;
}

std::pair<std::string, std::string> ParseAssignment(std::string_view text) {
  const size_t sign = text.find('=');
  if (sign == 0 || sign == std::string_view::npos) {
    throw UsageError(fmt::format("\"{}\" needs a name and \"=\" in front of the value", text));
  }
  return {std::string(text.substr(0, sign)), std::string(text.substr(sign + 1))};
}

}  // namespace triga::cli
