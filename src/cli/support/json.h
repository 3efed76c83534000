#pragma once

#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace triga::cli {

/// A JSON value to print. It keeps the JSON library, which is slow to compile, out of the commands.
///
///     Json::Object({{"name", port.name}, {"shape", Json::List(shape)}})
class Json {
 public:
  using Items = std::vector<Json>;
  using Members = std::vector<std::pair<std::string, Json>>;
  using Value = std::variant<std::nullptr_t, bool, int64_t, double, std::string, Items, Members>;

  /// null
  Json();
  Json(bool value);
  template <std::integral Integer>
  Json(Integer value) : Json(Value(static_cast<int64_t>(value))) {}
  /// NaN and the infinities print as null.
  Json(double value);
  /// Bytes that are not UTF-8 print as U+FFFD.
  Json(std::string_view text);
  Json(const std::string& text) : Json(std::string_view(text)) {}
  Json(const char* text) : Json(std::string_view(text)) {}
  Json(const Json&);
  Json& operator=(const Json&);
  ~Json();

  static Json Object(std::initializer_list<std::pair<std::string_view, Json>> members = {});
  static Json List();
  /// From text that Triga wrote.
  static Json Parse(std::string_view text);

  /// A list of what `convert` makes of each of `values`.
  template <class Range, class Convert>
  static Json List(const Range& values, const Convert& convert) {
    Json list = List();
    for (const auto& value : values) list.Append(convert(value));
    return list;
  }

  template <class Range>
  static Json List(const Range& values) {
    return List(values, [](const Json& value) { return value; });
  }

  /// Adds to a list.
  void Append(const Json& item);
  /// Adds to an object.
  void Set(std::string_view key, const Json& value);

  const Value& value() const { return value_; }
  std::string Text() const;

 private:
  explicit Json(Value value);

  Value value_;
};

}  // namespace triga::cli
