#pragma once

#include <optional>

#include "bridges/common/part.h"
#include "bridges/tflite/draft.h"
#include "foreign/litert/abi.h"

namespace triga::bridge {

/// Stands in LiteRT's graph for one group of nodes.
class Kernel final : Operands {
 public:
  Kernel(litert::Context& context, Draft draft, Settings settings)
      : context_(context), draft_(std::move(draft)), settings_(std::move(settings)) {}

  /// Opens the nodes for the inputs' present shapes, unless they are open for those, and sizes the outputs.
  void Prepare();
  void Invoke();

 private:
  bool FitsInputs() const;
  /// Makes dynamic the axes that have changed, if `generalize`.
  void Open(bool generalize);

  void Describe(size_t input, Tensor& tensor) override;
  void* Allocate(size_t output, const Tensor& tensor) override;

  litert::Context& context_;
  Draft draft_;
  Settings settings_;
  std::optional<Part> part_;
  int openings_ = 0;
};

}  // namespace triga::bridge
