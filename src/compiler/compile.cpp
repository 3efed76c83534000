#include "compiler/compile.h"

#include <algorithm>

#include "base/error.h"
#include "base/interruption.h"
#include "base/letter_case.h"
#include "base/log.h"
#include "base/os/file.h"
#include "compiler/quantize/json.h"
#include "formats/onnx/writer.h"
#include "formats/package/package.h"
#include "formats/rknn/operators.h"
#include "formats/samples/sample.h"
#include "ir/builder.h"
#include "ir/model_inputs.h"
#include "passes/optimize.h"
#include "passes/separate_activations.h"

namespace triga {
namespace {

void Annotate(Model& model, const CompileOptions& options) {
  if (!options.labels.empty()) model.labels = options.labels;
  for (const auto& [key, value] : options.metadata) {
    if (key.empty() || key.starts_with("triga.")) {
      InvalidArgument("the metadata key \"{}\" is empty or starts with \"triga.\", as only Triga's own do", key);
    }
    model.metadata[key] = value;
  }
}

/// Only a classifier's count is known: its one output is a row of scores.
void WarnOfMiscountedLabels(const Model& model) {
  if (model.labels.empty() || model.graph.outputs.size() != 1) return;
  const Shape& scores = model.graph[model.graph.outputs[0]].shape;
  if (scores.rank() == 2 && scores[1] > 1 && scores[1] != std::ssize(model.labels)) {
    Log(LogLevel::kWarning, "there are {} labels, but the output has {} classes", model.labels.size(), scores[1]);
  }
}

/// Returns the rest.
ShapeList FixSingleShapes(Model& model, const ShapeList& list) {
  ShapeList rest;
  for (const auto& [name, input] : list.inputs) {
    if (input.shapes.size() == 1 && input.padding.empty()) {
      FixInputShape(model, name, input.shapes[0]);
    } else {
      rest.inputs[name] = input;
    }
  }
  return rest;
}

/// Its toolkit computes a convolution in fp16 unless the result has a scale before the activation.
bool QuantizesForRockchip(const CompileOptions& options, const Targets& targets) {
  return options.quantization.ChosenPrecision() == quantize::Precision::kInt8 &&
         std::ranges::any_of(targets.compilers,
                             [](const auto& compiler) { return compiler->Describe().name == rknn::kDeviceName; });
}

void WriteText(const std::string& path, std::string_view text) { os::WriteFile(path, std::as_bytes(std::span(text))); }

}  // namespace

CompileResult Compile(Model model, const CompileOptions& options, const quantize::Host& host, const Targets& targets,
                      const std::string& destination) {
  Annotate(model, options);
  if (options.quantization.calibration.empty() && options.quantization.validation.empty()) {
    samples::CheckNormalisation({}, options.quantization.reading);
  }
  const ShapeList listed = FixSingleShapes(model, options.shapes);
  for (const auto& [name, settings] : options.preprocessing) AddPreprocessing(model, name, settings);
  InferShapes(model.graph);
  WarnOfMiscountedLabels(model);
  Optimize(model.graph);
  StoreShapeList(listed, model);
  const bool as_onnx = LowerCase(destination).ends_with(".onnx");
  if (as_onnx && !targets.compilers.empty()) InvalidArgument("an ONNX file cannot hold programs for a target");
  if (as_onnx || QuantizesForRockchip(options, targets)) SeparateActivations(model.graph);
  CompileResult result{quantize::QuantizeModel(model, options.quantization, host)};
  CheckInterruption();
  if (result.quantization) {
    result.quantization_json = quantize::ReportJson(*result.quantization);
    const std::string& encodings = options.quantization.encodings_destination;
    if (!encodings.empty()) WriteText(encodings, quantize::EncodingsJson(*result.quantization));
  }
  if (as_onnx) {
    WriteText(destination, onnx::Write(model));
  } else {
    std::vector<package::Extra> extras = CompileRegions(model, targets, options.quantization, host);
    CheckInterruption();
    package::Write(destination, std::move(model), std::move(extras));
  }
  return result;
}

}  // namespace triga
