#pragma once

#include <map>
#include <memory>
#include <string>

#include "ir/ops/custom.h"

namespace triga {

/// Computes one node for one request, and so may keep state from run to run.
class CustomKernel {
 public:
  virtual ~CustomKernel() = default;

  /// `outputs` have the types and shapes that the operator's Infer gave.
  virtual void Run(Operands inputs, Operands outputs) = 0;
};

/// An operator of the application's. Safe to share between threads.
class CustomOperator {
 public:
  virtual ~CustomOperator() = default;

  /// Writes each output's type and shape. The inputs have data before a run, but not while a model is being read.
  virtual void Infer(const Custom& node, Operands inputs, OutputTypes outputs) const = 0;
  /// `node` outlives the kernel.
  virtual std::unique_ptr<CustomKernel> MakeKernel(const Custom& node) const = 0;
};

/// The application's operators, by the names that Custom gives them.
class CustomOps final : public CustomOpCatalog {
 public:
  /// Throws kInvalidArgument if the name is taken.
  void Add(const std::string& name, std::shared_ptr<const CustomOperator> custom);
  /// The operator of that name, or null.
  const CustomOperator* Find(std::string_view name) const;

  bool Contains(std::string_view name) const override { return Find(name) != nullptr; }
  Ints OutputTypesOf(const Custom& op, Operands inputs, size_t outputs) const override;

 private:
  std::map<std::string, std::shared_ptr<const CustomOperator>, std::less<>> operators_;
};

}  // namespace triga
