#include "compiler/compile.h"

#include "base/error.h"
#include "formats/package/package.h"
#include "ir/builder.h"
#include "ir/model_inputs.h"
#include "passes/optimize.h"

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

}  // namespace

void Compile(Model model, const CompileOptions& options, const std::string& destination) {
  Annotate(model, options);
  for (const auto& [name, shape] : options.shapes) FixInputShape(model, name, shape);
  for (const auto& [name, settings] : options.preprocessing) AddPreprocessing(model, name, settings);
  InferShapes(model.graph);
  Optimize(model.graph);
  package::Write(destination, std::move(model));
}

}  // namespace triga
