#pragma once

#include <map>
#include <set>
#include <string>

#include "compiler/preprocessing.h"
#include "compiler/quantize/quantize.h"
#include "compiler/targets/regions.h"
#include "ir/model.h"
#include "runtime/shape_list.h"

namespace triga {

/// The user's side of Targets.
struct TargetOptions {
  std::set<std::string> chips;
  bool taps = false;
  std::string plan;  ///< A package with the findings of tuning, or nothing.
};

struct CompileOptions {
  /// For dynamic inputs. One with a single shape and no padding is fixed; the others stay dynamic, and are listed.
  ShapeList shapes;
  /// By the input's name, which may be empty if the model has only one.
  std::map<std::string, Preprocessing> preprocessing;
  std::vector<std::string> labels;              ///< If any, they replace the model's own.
  std::map<std::string, std::string> metadata;  ///< Added to the model's own.
  quantize::Options quantization;
  TargetOptions targets;
};

struct CompileResult {
  std::optional<quantize::Report> quantization;
  std::string quantization_json;  ///< The same report; empty if there is none.
};

/// Optimises a model and replaces the file at `destination` with its package, whole or not at all.
/// A destination that ends in .onnx gets an ONNX model instead. `host` runs the model if it must be calibrated.
/// `targets` are those of the options, opened.
CompileResult Compile(Model model, const CompileOptions& options, const quantize::Host& host, const Targets& targets,
                      const std::string& destination);

}  // namespace triga
