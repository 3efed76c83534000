#include "formats/rknn/program.h"

#include <charconv>

#include "base/as_text.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"

namespace triga::rknn {
namespace {

constexpr std::string_view kFirstLine = "triga-rknn 1\n";
constexpr std::string_view kChannelsLast = "channels-last ";
constexpr std::string_view kSameOrder = "same-order ";
constexpr std::string_view kNodePrefix = "node";

std::string PortLines(std::string_view key, const std::vector<Port>& ports) {
  std::string lines;
  for (const Port& port : ports) {
    lines += fmt::format("{} {}{}\n", key, port.channels_last ? kChannelsLast : kSameOrder, port.name);
  }
  return lines;
}

[[noreturn]] void NotAProgram(std::string_view cause) {
  Fail(ErrorCode::kDevice, "the program {}; make the package again with `triga compile --target`", cause);
}

Port ParsePort(std::string_view text) {
  for (const std::string_view order : {kChannelsLast, kSameOrder}) {
    if (text.starts_with(order)) return {std::string(text.substr(order.size())), order == kChannelsLast};
  }
  NotAProgram("has a port in an unknown layout");
}

}  // namespace

std::string EncodeProgram(const Program& program) {
  const std::string header =
      fmt::format("{}chip {}\ntoolkit {}\nwrapped {:d}\n{}{}hash {}\n\n", kFirstLine, program.chip, program.toolkit,
                  program.wrapped, PortLines("input", program.inputs), PortLines("output", program.outputs),
                  KeptName(program.blob));
  return header + std::string(AsText(program.blob));
}

Program DecodeProgram(Bytes bytes) {
  const std::string_view text = AsText(bytes);
  const size_t end = text.find("\n\n");
  if (!text.starts_with(kFirstLine) || end == text.npos) NotAProgram("is not one for a Rockchip NPU");
  Program program{.blob = bytes.subspan(end + 2)};
  std::string_view hash;
  for (const std::string_view line : Split(text.substr(0, end), '\n')) {
    const std::string_view key = line.substr(0, line.find(' '));
    const std::string_view value = line.substr(std::min(key.size() + 1, line.size()));
    if (key == "chip") program.chip = value;
    if (key == "toolkit") program.toolkit = value;
    if (key == "wrapped") program.wrapped = value == "1";
    if (key == "input") program.inputs.push_back(ParsePort(value));
    if (key == "output") program.outputs.push_back(ParsePort(value));
    if (key == "hash") hash = value;
  }
  if (hash != KeptName(program.blob)) NotAProgram("is damaged");
  return program;
}

std::string NodeName(size_t index) { return fmt::format("{}{}", kNodePrefix, index); }

std::optional<size_t> NodeNamedIn(std::string_view text) {
  for (size_t place = 0; (place = text.find(kNodePrefix, place)) != text.npos;) {
    place += kNodePrefix.size();
    size_t index = 0;
    if (std::from_chars(text.data() + place, text.data() + text.size(), index).ec == std::errc()) return index;
  }
  return std::nullopt;
}

std::string KeptName(Bytes blob) { return fmt::format("{:016x}", Hash(blob)); }

}  // namespace triga::rknn
