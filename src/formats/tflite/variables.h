#pragma once

#include <map>
#include <string>
#include <vector>

#include "ir/expression.h"
#include "ir/model.h"

namespace triga::tflite {

/// Turns the variables that a graph reads and assigns into the hidden inputs and outputs of Model::states.
class Variables {
 public:
  explicit Variables(Builder& builder) : builder_(builder) {}

  /// Gives a variable its value before the first run, unless it has one.
  void Initialize(const std::string& name, Tensor constant);
  Expr Read(const std::string& name);
  void Assign(const std::string& name, Expr value) { current_[name] = value; }

  /// The latest value of each variable that has been read or assigned.
  const std::map<std::string, Expr>& current() const { return current_; }

  /// Adds the hidden outputs, and returns the states.
  std::vector<Tensor> Finish();

 private:
  Builder& builder_;
  std::map<std::string, Tensor> first_;
  std::map<std::string, Expr> current_;
  std::vector<std::string> carried_;  ///< Those that a run reads before it assigns them.
};

}  // namespace triga::tflite
