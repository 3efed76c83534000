#include "cli/host/quantization.h"

#include <algorithm>

#include "cli/input_arguments.h"
#include "cli/support/table.h"

namespace triga::cli {
namespace {

struct Setting {
  const char* key;
  Flag flag;
};

constexpr Setting kSettings[] = {
    {"precision", {"--precision", "NAME", "int8; int16 activations; fp16, int4 or int8-blocks weights; or fp32"}},
    {"calibration", {"--calibration", "DIR|LIST", "Typical inputs, from which the ranges are found"}},
    {"validation", {"--validation", "DIR|LIST", "Inputs to judge on; by default a tenth of the others"}},
    {"max_error", {"--max-error", "SHARE", "Widen layers until no output's relative RMS error is more"}},
    {"ranges", {"--ranges", "mse|minmax|percentile", "How an activation's range is chosen; mse by default"}},
    {"percentile", {"--percentile", "P", "Clip each range at this percentile; 99.99 by default"}},
    {"equalize", {"--equalize", "true|false", "Even out the ranges of channels; true by default"}},
    {"correct_bias", {"--correct-bias", "true|false", "Make up for the weights' mean error; true by default"}},
    {"encodings", {"--encodings", "FILE.json", "Take encodings from SNPE's or AIMET's overrides"}},
    {"save_encodings", {"--save-encodings", "FILE.json", "Write the encodings in that form"}},
};

std::string DecibelsText(double decibels) {
  if (std::isnan(decibels)) return "-";
  return decibels == INFINITY ? "exact" : fmt::format("{:.1f} dB", decibels);
}

}  // namespace

void DeclareQuantization(Arguments& arguments, quantize::Options& options) {
  for (const Setting& setting : kSettings) {
    arguments.Single(setting.flag, [&options, &setting](const std::string& value) { options.Set(setting.key, value); });
  }
  DeclareReadOptions(arguments, options.reading);
}

std::string TensorsText(const quantize::Report& report) {
  if (report.tensors.empty()) return "";
  Table table("llrrrrrr");
  table.AddRow({"tensor", "kind", "bits", "min", "max", "scale", "offset", "SNR"});
  for (const quantize::TensorReport& tensor : report.tensors) {
    const auto finer = [](const quantize::Encoding& a, const quantize::Encoding& b) { return a.scale < b.scale; };
    const quantize::Encoding& widest = *std::max_element(tensor.encodings.begin(), tensor.encodings.end(), finer);
    const std::string channels = tensor.encodings.size() > 1 ? fmt::format(" x{}", tensor.encodings.size()) : "";
    table.AddRow(
        {tensor.name.empty() ? tensor.layer : tensor.name, tensor.is_weights ? "weights" + channels : "activation",
         std::to_string(widest.bits), fmt::format("{:.5g}", widest.min()), fmt::format("{:.5g}", widest.max()),
         fmt::format("{:.5g}", widest.scale), std::to_string(widest.offset), DecibelsText(tensor.signal_to_noise)});
  }
  return table.Text() + "\n";
}

std::string SummaryText(const quantize::Report& report) {
  std::string text;
  if (!report.outputs.empty()) {
    text += fmt::format("Calibrated on {}, and judged on {}{}:\n", CountText(report.calibration_samples, "sample"),
                        report.held_out ? CountText(report.validation_samples, "other") : "the same",
                        report.held_out ? "" : ", too few to hold any back");
    Table table("lrrr");
    table.AddRow({"output", "SNR", "relative error", "largest error"});
    for (const quantize::OutputReport& output : report.outputs) {
      table.AddRow({output.name, DecibelsText(output.signal_to_noise), fmt::format("{:.3g}", output.relative_error),
                    fmt::format("{:.3g}", output.largest_error)});
    }
    text += table.Text(2);
  }
  if (!report.widened.empty()) {
    Table table("lll");
    for (const auto& [layer, precision, reason] : report.widened)
      table.AddRow({layer, std::string(ToString(precision)), reason});
    text += fmt::format("Wider than {}:\n{}", report.precision, table.Text(2));
  }
  for (const std::string& note : report.notes) text += note + "\n";
  return text;
}

}  // namespace triga::cli
