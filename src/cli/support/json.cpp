#include "cli/support/json.h"

#include <nlohmann/json.hpp>

namespace triga::cli {
namespace {

using Document = nlohmann::ordered_json;

struct ToDocument {
  Document operator()(const Json::Items& items) const {
    Document list = Document::array();
    for (const Json& item : items) list.push_back(std::visit(*this, item.value()));
    return list;
  }

  Document operator()(const Json::Members& members) const {
    Document object = Document::object();
    for (const auto& [key, member] : members) object[key] = std::visit(*this, member.value());
    return object;
  }

  Document operator()(const auto& scalar) const { return scalar; }
};

Json FromDocument(const Document& document) {
  if (document.is_array()) return Json::List(document, FromDocument);
  if (document.is_string()) return document.get<std::string>();
  if (document.is_boolean()) return document.get<bool>();
  if (document.is_number_integer()) return document.get<int64_t>();
  if (document.is_number()) return document.get<double>();
  if (document.is_null()) return {};
  Json object = Json::Object();
  for (const auto& member : document.items()) object.Set(member.key(), FromDocument(member.value()));
  return object;
}

}  // namespace

Json::Json() = default;
Json::Json(bool value) : value_(value) {}
Json::Json(double value) : value_(value) {}
Json::Json(std::string_view text) : value_(std::string(text)) {}
Json::Json(Value value) : value_(std::move(value)) {}
Json::Json(const Json&) = default;
Json& Json::operator=(const Json&) = default;
Json::~Json() = default;

Json Json::Object(std::initializer_list<std::pair<std::string_view, Json>> members) {
  return Json(Value(Members(members.begin(), members.end())));
}

Json Json::List() { return Json(Value(Items())); }

Json Json::Parse(std::string_view text) { return FromDocument(Document::parse(text)); }

void Json::Append(const Json& item) { std::get<Items>(value_).push_back(item); }

void Json::Set(std::string_view key, const Json& value) { std::get<Members>(value_).emplace_back(key, value); }

std::string Json::Text() const {
  constexpr int kIndent = 2;
  return std::visit(ToDocument(), value_).dump(kIndent, ' ', false, Document::error_handler_t::replace);
}

}  // namespace triga::cli
