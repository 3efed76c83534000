#pragma once

#include <mutex>
#include <string_view>
#include <vector>

#include "bridges/common/settings.h"

namespace triga::bridge {

/// The host's tensors for one run.
class Operands {
 public:
  /// Gives `tensor`, which has its dtype, the rest of its fields.
  virtual void Describe(size_t input, Tensor& tensor) = 0;
  /// Memory for an output of that shape and size, or null if the host has none for it.
  virtual void* Allocate(size_t output, const Tensor& tensor) = 0;

 protected:
  ~Operands() = default;
};

/// Throws if there are too many axes.
template <class Lengths>
void SetShape(Tensor& tensor, const Lengths& lengths) {
  if (lengths.size() > TRIGA_MAX_RANK) throw Error(TRIGA_LIMIT_EXCEEDED, "a tensor has over TRIGA_MAX_RANK axes");
  tensor.rank = 0;
  for (const auto length : lengths) tensor.shape[tensor.rank++] = length;
}

/// The nodes that a host has handed over together, ready to run. Any number of threads may run them at once.
class Part {
 public:
  Part(Session session, const Settings& settings);

  const Session& session() const { return session_; }
  /// The dtype, shape and size of an output, if they are the same in every run; otherwise null.
  const Tensor* FixedOutput(size_t index) const { return outputs_[index].rank < 0 ? nullptr : &outputs_[index]; }

  /// Reads inputs where they are. An output of fixed shape is written in place, and any other is copied.
  void Run(Operands& operands);

 private:
  struct Runner {
    Request request;
    std::vector<void*> destinations;  ///< Of the fixed outputs.
  };

  Runner TakeRunner();

  Session session_;
  std::vector<triga_dtype> input_types_;
  std::vector<Tensor> outputs_;  ///< The rank is -1 unless the shape is fixed.
  std::mutex mutex_;
  std::vector<Runner> idle_;
};

/// Opens nodes that were found to be supported within a larger graph. Cutting them out can leave a conversion at the
/// edge that the devices lack, and then `cpu` does that.
Session OpenCutOut(std::string_view model, const Settings& settings);

}  // namespace triga::bridge
