#pragma once

#include <optional>

#include "ir/shape_resolver.h"
#include "runtime/program.h"
#include "runtime/shape_list.h"

namespace triga {

/// A whole model as one step, with a program for each listed shape and one for any other.
class ShapeSwitch final : public Step {
 public:
  struct PaddedAxis {
    int axis = 0;
    Tensor value;  ///< One element of the input's type.
  };

  ShapeSwitch(Model model, const ShapeList& list, StepPlan plan);

  /// The model's, until Prepare.
  const Graph& graph() const { return graph_; }

  void Prepare() override;
  std::unique_ptr<StepRunner> MakeRunner() const override;
  void Describe(std::vector<PlacedRegion>& regions) const override;

  /// The smallest listed program that takes the inputs, padded if they may be; otherwise the general one.
  /// Throws kUnsupported if no device can run that.
  size_t Choose(std::span<const TensorView> operands) const;
  const Program& program(size_t index) const { return *programs_[index]; }
  size_t programs() const { return programs_.size(); }

  const std::vector<PaddedAxis>& padding(size_t input) const { return padding_[input]; }
  /// Those that the model gives for inputs that are not padded.
  std::vector<Shape> OutputShapes(std::span<const TensorView> operands) const;

 private:
  bool Takes(const Graph& boundary, std::span<const TensorView> operands) const;

  Graph graph_;
  std::vector<std::vector<Shape>> shapes_;  ///< For each listed program, that of each input.
  std::vector<std::vector<PaddedAxis>> padding_;
  std::optional<ShapeResolver> resolver_;
  std::vector<std::unique_ptr<Program>> programs_;  ///< The general one is last, and null if it cannot be placed.
  std::string why_no_other_shape_;
  mutable std::atomic<bool> warned_ = false;
};

}  // namespace triga
