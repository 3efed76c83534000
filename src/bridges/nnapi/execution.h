#pragma once

#include <atomic>

#include "bridges/nnapi/compilation.h"

namespace triga::bridge {

/// Memory of the client's, and whatever keeps it mapped.
struct ClientBuffer {
  std::span<std::byte> bytes;
  std::shared_ptr<const void> owner;
};

/// One run of a compilation.
class Execution final : Operands {
 public:
  explicit Execution(std::shared_ptr<Compilation> compilation);

  // `type` may be null if the model gives the whole shape. An output without a buffer is dropped.
  void SetInput(int32_t index, const nnapi::OperandType* type, ClientBuffer buffer);
  void SetOutput(int32_t index, const nnapi::OperandType* type, ClientBuffer buffer);
  void MeasureTiming(bool measure);

  /// Checks that all is set, and refuses changes from now on. Compute must follow, on any thread.
  void Start();
  void Compute();

  const Compilation& compilation() const { return *compilation_; }
  /// Of a completed run.
  const Lengths& OutputShape(int32_t index) const;
  /// Throws kOutputTooSmall if it was.
  void RequireOutputFitted(int32_t index) const;
  uint64_t Nanoseconds(nnapi::Duration kind) const;

 private:
  enum class Stage : uint8_t { kPreparing, kComputing, kFailed, kCompleted };

  struct Port {
    Operand operand;  ///< Its shape is as far as known.
    std::optional<ClientBuffer> buffer;
    bool too_small = false;
  };

  void Bind(std::vector<Port>& ports, int32_t index, const nnapi::OperandType* type, ClientBuffer buffer);
  void RequirePreparing() const;
  const Port& CompletedOutput(int32_t index) const;

  void Describe(size_t input, Tensor& tensor) override;
  void* Allocate(size_t output, const Tensor& tensor) override;

  std::shared_ptr<Compilation> compilation_;
  Part& part_;
  std::vector<Port> inputs_;
  std::vector<Port> outputs_;
  std::atomic<Stage> stage_ = Stage::kPreparing;
  bool measures_ = false;
  uint64_t nanoseconds_ = 0;
};

}  // namespace triga::bridge
