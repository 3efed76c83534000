#pragma once

#include <atomic>
#include <vector>

#include "runtime/program.h"
#include "runtime/request.h"
#include "runtime/slot.h"
#include "runtime/value.h"

namespace triga {

/// What the frames of one request share. Each further lane has its own.
struct Workspace {
  AlignedBytes scratch;
  size_t peak_live_bytes = 0;
  std::atomic<size_t> boundary_bytes = 0;  ///< Any lane's steps may add to it.
  uint64_t resets = 0;                     ///< How often the request's state has been reset.
  // Of the run in progress:
  const Cancellation* cancellation = nullptr;
  std::vector<ProfileEntry>* profile = nullptr;
  DeviceTurns::Ticket ticket;
};

/// Runs a Program for one request, and holds the tensors that pass between its steps.
class Frame {
 public:
  Frame(const Program& program, Workspace& workspace);

  /// The tensor has the input's dtype, and is read in place.
  void SetInput(size_t index, const TensorView& tensor, const Buffer* buffer = nullptr);
  /// The same for state, which `grows` only if Program::CanGrow says so.
  void SetState(size_t index, const Value& state, bool grows);

  /// Each output lies in its own slot, even one that is an input, a constant or another output.
  std::span<const TensorView> Run();

  const Value& output(size_t index) const { return values_[program_.boundary().outputs[index]]; }
  Slot& output_slot(size_t index) { return slots_[index]; }
  const Slot& output_slot(size_t index) const { return slots_[index]; }
  /// Keeps the next run from writing over the outputs of the last.
  void PreserveOutputs();

  /// Of all lanes.
  MemoryUse memory() const;

  // For the steps:
  const Value& operator[](TensorId id) const { return values_[id]; }
  /// Gives a step's output its shape, and memory.
  const Value& Allocate(TensorId id, const Shape& shape);
  /// Gives an output that extends `past` the memory of that, first moving it if it has no room for the new rows.
  const Value& Grow(TensorId past, TensorId id, const Shape& shape);

 private:
  struct SideLane {
    Workspace workspace;
    std::vector<ProfileEntry> profile;
  };

  void RunStep(int step, Workspace& workspace);
  void RunLanes();
  Location Reserve(size_t slot, size_t size);

  const Program& program_;
  Workspace& workspace_;
  std::vector<Value> values_;
  std::vector<Slot> slots_;
  std::vector<std::unique_ptr<StepRunner>> runners_;
  std::vector<TensorView> outputs_;
  std::vector<SideLane> side_lanes_;
  std::unique_ptr<LaneRunner> lane_runner_;
};

}  // namespace triga
