#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "ir/graph.h"
#include "ir/ops/custom.h"

namespace triga {

/// Computes one node for one request, and so may keep state from run to run.
class CustomKernel {
 public:
  virtual ~CustomKernel() = default;

  /// Writes each output's type and known shape. The inputs have data before a run, but not while a model is read.
  virtual void Infer(Operands inputs, OutputTypes outputs) = 0;
  /// `outputs` have the types and shapes that Infer gave.
  virtual void Run(Operands inputs, Operands outputs) = 0;
};

/// The application's operators, by the names that Custom gives them.
class CustomOps final : public CustomOpCatalog {
 public:
  /// The node outlives the kernel. Called from any thread.
  using Factory = std::function<std::unique_ptr<CustomKernel>(const Custom& node)>;

  /// Throws kInvalidArgument if the name is taken.
  void Add(const std::string& name, Factory factory);

  /// The operator must have been added.
  std::unique_ptr<CustomKernel> MakeKernel(const Custom& node) const { return factories_.at(node.name)(node); }

  bool Contains(std::string_view name) const override { return factories_.contains(name); }
  Ints OutputTypesOf(const Custom& op, Operands inputs, size_t outputs) const override;

 private:
  std::map<std::string, Factory, std::less<>> factories_;
};

/// Throws kUnsupported with every custom operator of `graph` and its bodies that `custom_ops`, or null, lacks.
void RequireCustomOps(const Graph& graph, const CustomOps* custom_ops);

}  // namespace triga
