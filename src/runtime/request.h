#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "runtime/device_turns.h"
#include "runtime/session.h"

namespace triga {

/// The kernel's name in the profile of a driver that reports none.
inline constexpr const char* kWholeRegion = "region";

/// A kernel's time, and where and when it ran. Drivers report only how long each kernel took, so those of one call
/// are laid end to end from the start of that call.
struct ProfileEntry : KernelTime {
  std::string device;
  double start = 0;     ///< On the clock of Now().
  double call_end = 0;  ///< When the driver's call that it was part of returned.
};

struct RunOptions {
  const Cancellation* cancellation = nullptr;
  std::vector<ProfileEntry>* profile = nullptr;  ///< If set, the run appends to it.
  DeviceTurns::Ticket ticket;                    ///< For a run that takes turns on its devices with others.
};

/// The working memory of the runs so far, without weights, inputs and outputs.
struct MemoryUse {
  size_t arena_bytes = 0;      ///< The scratch that all regions share.
  size_t peak_live_bytes = 0;  ///< The largest sum of tensors alive at once in it, which no plan can beat.
  size_t boundary_bytes = 0;   ///< Tensors that pass from one region to another.
};

/// Runs a session again and again: it has the inputs, outputs, working memory and state. One thread uses it at a time.
/// Once it has seen a set of input shapes, a run allocates nothing. After any error it can be used as before.
class Request {
 public:
  /// `session` must outlive this.
  explicit Request(const Session& session);
  ~Request();

  /// Runs read `tensor` in place until the input is set again or cleared. `buffer` is the one that it lies in, if any.
  /// Throws kInvalidArgument, naming the input, if the type or shape is not the model's.
  void SetInput(size_t index, const TensorView& tensor, const Buffer* buffer = nullptr);
  void ClearInputs();

  /// Has runs write an output to the caller's memory, and fail if it is too small. With no data, the request's own
  /// memory is used again.
  void SetOutputMemory(size_t index, Location memory, size_t capacity);

  /// Runs on the inputs that are set. The outputs are valid until the next run begins.
  std::span<const TensorView> Run(const RunOptions& options = {});
  /// The same, first setting every input in order.
  std::span<const TensorView> Run(std::span<const TensorView> inputs, const RunOptions& options = {});

  /// Those of the last run; none if it failed. As with Run, the data of state that grows in place must not be read
  /// here.
  std::span<const TensorView> outputs() const;
  /// One of them, which is copied if it is such state.
  TensorView Output(size_t index) const;
  /// The buffer that starts with an output of the last run, or null if that is in the caller's memory. No run writes
  /// to a buffer while someone else holds it.
  std::shared_ptr<Buffer> KeepOutput(size_t index) const;

  /// From now on each successful run's `output` is the next run's `input`, without a copy, unless that input is set.
  /// It begins as a copy of `initial` or, if that is omitted, as zeros.
  void BindState(size_t output, size_t input, const TensorView& initial = {});
  /// What the next run will read for an input that is bound.
  TensorView State(size_t input) const;
  /// Returns the bound inputs, and the model's own states, to their first values.
  void ResetState();

  MemoryUse memory() const;

 private:
  class Implementation;
  std::unique_ptr<Implementation> self_;
};

}  // namespace triga
