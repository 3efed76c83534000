#include "cli/trigad/configuration.h"

#include <nlohmann/json.hpp>

#include "api/devices.h"
#include "base/as_text.h"
#include "base/error.h"
#include "base/os/confinement.h"
#include "base/os/file.h"
#include "base/whole_number.h"

namespace triga::cli {
namespace {

using Value = nlohmann::json;

/// A JSON object whose every key must be one that is asked for.
class Section {
 public:
  Section(const Value& value, std::string_view name) : value_(value) {
    if (!value.is_object()) InvalidArgument("{} must be an object", name);
  }

  const Value& Object(const char* key) {
    static const Value kEmpty = Value::object();
    const Value* found = Find(key);
    if (found != nullptr && !found->is_object()) InvalidArgument("\"{}\" must be an object", key);
    return found != nullptr ? *found : kEmpty;
  }

  std::optional<std::string> Text(const char* key) {
    const Value* found = Find(key);
    return found != nullptr ? std::optional(TextOf(*found, key)) : std::nullopt;
  }

  std::vector<std::string> Texts(const char* key) {
    const Value* found = Find(key);
    if (found == nullptr) return {};
    if (!found->is_array()) InvalidArgument("\"{}\" must be a list", key);
    std::vector<std::string> texts;
    for (const Value& item : *found) texts.push_back(TextOf(item, key));
    return texts;
  }

  int32_t Count(const char* key, int32_t usual) {
    const Value* found = Find(key);
    if (found == nullptr) return usual;
    if (!found->is_number_unsigned() || *found < 1 || *found > INT32_MAX) {
      InvalidArgument("\"{}\" must be a whole number from 1 to {}", key, INT32_MAX);
    }
    return found->get<int32_t>();
  }

  void RefuseOtherKeys() const {
    for (const auto& [key, value] : value_.items()) {
      if (std::ranges::find(known_, key) == known_.end()) {
        InvalidArgument("there is no key \"{}\" here; there are {}", key, Join(known_));
      }
    }
  }

  /// A number stands for its digits, as in an option or a user's id.
  static std::string TextOf(const Value& value, std::string_view key) {
    if (!value.is_string() && !value.is_number()) InvalidArgument("\"{}\" must hold text or numbers", key);
    return value.is_string() ? value.get<std::string>() : value.dump();
  }

 private:
  const Value* Find(const char* key) {
    known_.emplace_back(key);
    return value_.contains(key) ? &value_[key] : nullptr;
  }

  const Value& value_;
  std::vector<std::string> known_;
};

uint32_t ParseMode(const std::string& text) {
  const std::optional<uint32_t> mode = WholeNumber<uint32_t>(text, 8);
  if (!mode || *mode > 0777) {
    InvalidArgument("\"socket_mode\" must be octal permissions such as \"0660\", not \"{}\"", text);
  }
  return *mode;
}

isolation::Quotas ReadQuotas(Section section) {
  isolation::Quotas quotas;
  quotas.memory_bytes = static_cast<uint64_t>(section.Count("memory_mb", 2048)) << 20;
  quotas.objects = section.Count("objects", 1024);
  quotas.threads = section.Count("threads", 64);
  quotas.connections_per_user = section.Count("connections_per_user", 64);
  section.RefuseOtherKeys();
  return quotas;
}

isolation::HostSettings ReadDriver(const std::string& name, const Value& value, const isolation::Quotas& quotas) try {
  Section section(value, "a driver");
  isolation::HostSettings host{.driver = name, .library = LibraryOf(name), .shared = true, .quotas = quotas};
  for (const auto& [key, option] : section.Object("options").items()) host.options[key] = Section::TextOf(option, key);
  host.client_options = section.Texts("client_options");
  host.deadlines = {section.Count("deadline_ms", 0) / 1000.0, section.Count("compile_deadline_ms", 0) / 1000.0};
  host.concurrency = section.Count("concurrency", 0);
  section.RefuseOtherKeys();
  return host;
} catch (const Error& error) {
  throw error.At(fmt::format("the driver \"{}\"", name));
}

isolation::ServiceSettings ReadService(Section section) {
  isolation::ServiceSettings settings;
  settings.socket = section.Text("socket").value_or("/run/triga/trigad.sock");
  if (const auto mode = section.Text("socket_mode")) settings.socket_mode = ParseMode(*mode);
  if (const auto group = section.Text("socket_group")) settings.socket_group = os::GroupId(*group);
  if (const auto user = section.Text("user")) settings.user = os::UserId(*user);
  for (const std::string& user : section.Texts("allowed_users")) settings.allowed_users.push_back(os::UserId(user));
  for (const std::string& name : section.Texts("allowed_groups")) settings.allowed_groups.push_back(os::GroupId(name));
  const isolation::Quotas quotas = ReadQuotas({section.Object("quotas"), "\"quotas\""});
  for (const auto& [name, value] : section.Object("drivers").items()) {
    settings.drivers.push_back(ReadDriver(name, value, quotas));
  }
  section.RefuseOtherKeys();
  if (settings.drivers.empty()) InvalidArgument("\"drivers\" must name a driver, as in {{\"example\": {{}}}}");
  return settings;
}

}  // namespace

isolation::ServiceSettings ReadConfiguration(const std::string& path) {
  const Blob file = os::MapFile(path);
  const std::string_view text = AsText(file.bytes());
  try {
    return ReadService({Value::parse(text, nullptr, true, /*ignore_comments=*/true), "the configuration"});
  } catch (const Value::exception& error) {
    InvalidArgument("{} is not JSON: {}", path, error.what());
  } catch (const Error& error) {
    throw error.At(path);
  }
}

}  // namespace triga::cli
