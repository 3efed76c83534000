#include "compiler/quantize/json.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/as_text.h"
#include "base/error.h"
#include "base/os/file.h"

namespace triga::quantize {
namespace {

using Json = nlohmann::json;

constexpr int kMostBits = 32;

/// Deeper than any version of the format goes. The JSON library would overflow the stack on far deeper values.
constexpr int kMostDepth = 32;

Encoding Checked(int bits, double scale, double offset) {
  const Encoding encoding{bits, static_cast<float>(scale)};
  if (!std::isnormal(encoding.scale) || scale < 0) InvalidArgument("the scale {} is not a positive number", scale);
  if (!(offset <= 0 && -offset <= static_cast<double>(encoding.highest_code()))) {
    InvalidArgument("the offset {} leaves 0 outside the range", offset);
  }
  return {bits, encoding.scale, std::llround(offset)};
}

int CheckedBits(double bits) {
  if (!(bits >= 2 && bits <= kMostBits)) InvalidArgument("there are no integers of {} bits", bits);
  return static_cast<int>(bits);
}

std::vector<double> Numbers(const Json& value) {
  return value.is_array() ? value.get<std::vector<double>>() : std::vector{value.get<double>()};
}

/// Versions 0.x, whose offsets come with either sign.
std::vector<Encoding> FromBounds(const Json& channels) {
  std::vector<Encoding> encodings;
  for (const Json& entry : channels.get_ref<const Json::array_t&>()) {
    if (entry.value("dtype", "int") == "float") return {};
    const int bits = CheckedBits(entry.at("bitwidth"));
    if (entry.contains("scale") && entry.contains("offset")) {
      encodings.push_back(Checked(bits, entry.at("scale"), -std::fabs(entry.at("offset").get<double>())));
      continue;
    }
    const Range range{entry.at("min"), entry.at("max")};
    if (!(range.low <= range.high)) InvalidArgument("its min is above its max");
    Encoding encoding = Encoding::Of(range, bits);
    if (const Json symmetric = entry.value("is_symmetric", Json()); symmetric == "True" || symmetric == true) {
      encoding = Encoding::Symmetric(1, bits);
      encoding.scale = std::max(range.low / encoding.min(), range.high / encoding.max());
    }
    encodings.push_back(Checked(bits, encoding.scale, static_cast<double>(encoding.offset)));
  }
  if (encodings.empty()) InvalidArgument("its list is empty");
  return encodings;
}

std::vector<Encoding> Paired(int bits, const std::vector<double>& scales, const std::vector<double>& offsets) {
  if (scales.empty() || scales.size() != offsets.size()) InvalidArgument("it must have as many scales as offsets");
  std::vector<Encoding> encodings;
  for (size_t index = 0; index < scales.size(); ++index)
    encodings.push_back(Checked(bits, scales[index], offsets[index]));
  return encodings;
}

/// Version 1.
std::vector<Encoding> FromOffsets(const Json& entry) {
  if (entry.value("dtype", "INT") == "FLOAT") return {};
  const std::string kind = entry.value("enc_type", "PER_TENSOR");
  if (kind != "PER_TENSOR" && kind != "PER_CHANNEL") Unsupported("Triga has no {} quantization", kind);
  return Paired(CheckedBits(entry.at("bw")), Numbers(entry.at("scale")), Numbers(entry.at("offset")));
}

/// Version 2, which mirrors ONNX's QuantizeLinear.
std::vector<Encoding> FromZeroPoints(const Json& entry) {
  const std::string type = entry.at("output_dtype");
  if (type.find("float") != std::string::npos) return {};
  if (entry.contains("block_size")) Unsupported("Triga has no quantization by blocks");
  if (!type.starts_with("int") && !type.starts_with("uint")) InvalidArgument("\"{}\" is not a type", type);
  const int bits = CheckedBits(std::atof(type.c_str() + type.find('t') + 1));
  const std::vector<double> scales = Numbers(entry.at("y_scale"));
  std::vector<double> offsets =
      entry.contains("y_zero_point") ? Numbers(entry.at("y_zero_point")) : std::vector<double>(scales.size());
  const auto lowest = static_cast<double>(type.starts_with("int") ? Encoding::Symmetric(1, bits).offset : 0);
  for (double& offset : offsets) offset = lowest - offset;
  return Paired(bits, scales, offsets);
}

/// Runs `read`, and puts `place` in front of what it or the JSON library throws.
void Reading(const std::string& place, const std::function<void()>& read) {
  try {
    read();
  } catch (const Error& error) {
    throw error.At(place);
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    InvalidArgument("{}: {}", place, message.substr(message.find(' ') + 1));
  }
}

/// Reads twice, since the JSON library takes quadratic time over a long list if a callback keeps what it is shown.
Json Parse(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) InvalidArgument("not UTF-8 text; save it as that");
  std::ignore = Json::parse(text, [](int depth, Json::parse_event_t, Json&) {
    if (depth > kMostDepth) InvalidArgument("it is nested more than {} deep", kMostDepth);
    return false;
  });
  return Json::parse(text);
}

void ReadSection(const Json& section, Encodings& encodings) {
  for (const auto& item : section.items()) {
    const Json& entry = item.value();
    const std::string name = section.is_object() ? item.key() : entry.at("name").get<std::string>();
    Reading(fmt::format("\"{}\"", name), [&] {
      encodings[name] = section.is_object()              ? FromBounds(entry)
                        : entry.contains("output_dtype") ? FromZeroPoints(entry)
                                                         : FromOffsets(entry);
    });
  }
}

Json Described(const Encoding& encoding) {
  return {
      {"bitwidth", encoding.bits}, {"dtype", "int"},        {"is_symmetric", encoding.symmetric() ? "True" : "False"},
      {"min", encoding.min()},     {"max", encoding.max()}, {"scale", encoding.scale},
      {"offset", encoding.offset}};
}

Json Described(const TensorReport& tensor) {
  Json result = {{"name", tensor.name},
                 {"layer", tensor.layer},
                 {"kind", tensor.is_weights ? "weights" : "activation"},
                 {"equalized", tensor.equalized},
                 {"bits", tensor.encodings[0].bits},
                 {"snr_db", tensor.signal_to_noise}};
  for (const Encoding& encoding : tensor.encodings) {
    result["min"].push_back(encoding.min());
    result["max"].push_back(encoding.max());
    result["scale"].push_back(encoding.scale);
    result["offset"].push_back(encoding.offset);
  }
  return result;
}

std::string Text(const Json& json) { return json.dump(1, ' ', false, Json::error_handler_t::replace) + "\n"; }

}  // namespace

Encodings ReadEncodings(const std::string& path) {
  const Blob file = os::MapFile(path);
  Encodings encodings;
  Reading(path, [&] {
    const Json json = Parse(AsText(file.bytes()));
    for (const char* section : {"activation_encodings", "param_encodings", "encodings"}) {
      if (json.contains(section)) ReadSection(json.at(section), encodings);
    }
    if (encodings.empty()) InvalidArgument("it has nothing under activation_encodings, param_encodings or encodings");
  });
  return encodings;
}

std::string EncodingsJson(const Report& report) {
  Json file = {{"version", "0.6.1"}, {"activation_encodings", Json::object()}, {"param_encodings", Json::object()}};
  for (const TensorReport& tensor : report.tensors) {
    if (tensor.name.empty() || tensor.equalized) continue;
    Json& channels = file[tensor.is_weights ? "param_encodings" : "activation_encodings"][tensor.name] = Json::array();
    for (const Encoding& encoding : tensor.encodings) channels.push_back(Described(encoding));
  }
  return Text(file);
}

std::string ReportJson(const Report& report) {
  Json json = {{"precision", ToString(report.precision)},
               {"calibration_samples", report.calibration_samples},
               {"validation_samples", report.validation_samples},
               {"held_out", report.held_out},
               {"error", report.error},
               {"notes", report.notes},
               {"outputs", Json::array()},
               {"tensors", Json::array()},
               {"widened", Json::array()}};
  for (const OutputReport& output : report.outputs) {
    json["outputs"].push_back({{"name", output.name},
                               {"snr_db", output.signal_to_noise},
                               {"relative_error", output.relative_error},
                               {"largest_error", output.largest_error}});
  }
  for (const TensorReport& tensor : report.tensors) json["tensors"].push_back(Described(tensor));
  for (const WidenedLayer& layer : report.widened) {
    json["widened"].push_back(
        {{"layer", layer.layer}, {"precision", ToString(layer.precision)}, {"reason", layer.reason}});
  }
  return Text(json);
}

}  // namespace triga::quantize
