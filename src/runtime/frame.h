#pragma once

#include <vector>

#include "runtime/program.h"
#include "runtime/request.h"
#include "runtime/slot.h"

namespace triga {

/// What all the frames of one request share.
struct Workspace {
  AlignedBytes scratch;
  MemoryUse memory;
  uint64_t resets = 0;  ///< How often the request's state has been reset.
  // Of the run in progress:
  const Cancellation* cancellation = nullptr;
  std::vector<ProfileEntry>* profile = nullptr;
};

/// A tensor in a run.
struct Value {
  Location location() const { return {static_cast<std::byte*>(view.data), buffer}; }

  TensorView view;
  const Buffer* buffer = nullptr;
};

/// Runs a Program for one request, and holds the tensors that pass between its steps.
class Frame {
 public:
  Frame(const Program& program, Workspace& workspace);

  /// The tensor has the input's dtype, and is read in place.
  void SetInput(size_t index, const TensorView& tensor, const Buffer* buffer = nullptr);

  /// Each output lies in its own slot, even one that is an input, a constant or another output.
  std::span<const TensorView> Run();

  Slot& output_slot(size_t index) { return slots_[index]; }
  const Slot& output_slot(size_t index) const { return slots_[index]; }
  /// Keeps the next run from writing over the outputs of the last.
  void PreserveOutputs();

  // For the steps:
  Workspace& workspace() const { return workspace_; }
  const Value& operator[](TensorId id) const { return values_[id]; }
  /// Gives a step's output its shape, and memory.
  const Value& Allocate(TensorId id, const Shape& shape);

 private:
  Location Reserve(size_t slot, size_t size);

  const Program& program_;
  Workspace& workspace_;
  std::vector<Value> values_;
  std::vector<Slot> slots_;
  std::vector<std::unique_ptr<StepRunner>> runners_;
  std::vector<TensorView> outputs_;
};

}  // namespace triga
