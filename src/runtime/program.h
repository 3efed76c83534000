#pragma once

#include <string>
#include <vector>

#include "runtime/lanes.h"
#include "runtime/slot_plan.h"
#include "runtime/step.h"

namespace triga {

/// A graph as steps that are ready to run: regions that drivers have prepared, and dynamic nodes, whose bodies are
/// programs too. Safe to share between threads; a Frame runs it.
class Program {
 public:
  /// Regions are kept in the cache under names that begin with `cache_key`, unless that is empty.
  Program(Graph graph, const Environment& environment, const std::string& cache_key,
          const std::optional<Plan>& plan = {});

  /// A program of one step, which has the inputs and outputs of `graph`.
  Program(const Graph& graph, std::unique_ptr<Step> step);

  /// The inputs, the outputs and the tensors that pass between steps. It has no nodes.
  const Graph& boundary() const { return boundary_; }
  const std::vector<std::unique_ptr<Step>>& steps() const { return steps_; }
  const Lanes& lanes() const { return lanes_; }
  const SlotPlan& slots() const { return slots_; }

  /// Whether one step extends that input into that output, and nothing else touches either.
  bool CanGrow(size_t input, size_t output) const;

  /// Appends what runs where at this moment.
  void Describe(std::vector<PlacedRegion>& regions) const;

 private:
  Graph boundary_;
  std::vector<std::unique_ptr<Step>> steps_;
  Lanes lanes_;
  SlotPlan slots_;
};

/// The cache key of a piece of what `whole` names; empty if that is.
std::string Subkey(const std::string& whole, std::string_view piece);

}  // namespace triga
