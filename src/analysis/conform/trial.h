#pragma once

#include "analysis/conform/case.h"
#include "base/error.h"
#include "device/driver.h"

namespace triga::conform {

/// Where a trial puts the inputs and outputs.
enum class Memory : uint8_t {
  kDevice,    ///< What the driver allocates.
  kImported,  ///< A memfd from elsewhere.
  kPlain,     ///< The heap, aligned only for the type.
};

struct TrialOptions {
  uint64_t seed = 0;
  int64_t length = 2;  ///< Of dynamic axes.
  Memory memory = Memory::kDevice;
  bool fp16 = false;  ///< Whether float32 results need only be as exact as float16.
};

/// A prepared case, bound to made-up inputs, with the reference's results for them.
/// Every tensor lies between bytes that must not change.
class Trial {
 public:
  Trial(const Case& tried, const Driver& driver, const PreparedRegion& prepared, const TrialOptions& options);

  /// Throws, naming the fault, unless the outputs are right and nothing else was written.
  void Run(ThreadPool& threads, std::vector<KernelTime>* profile = nullptr);

  /// For checks that call the driver wrongly, or with a cancellation.
  BoundRegion& bound() { return *bound_; }
  RunContext Context(ThreadPool& threads, const Cancellation& cancellation) const;

 private:
  struct Placed {
    std::shared_ptr<Buffer> buffer;
    TensorView view;
  };

  Placed Place(const Driver& driver, TensorView type) const;
  void CheckValues(size_t output) const;

  const Graph& region_;
  TrialOptions options_;
  std::vector<Array> inputs_;
  std::vector<Array> expected_;
  std::vector<Placed> placed_;  ///< The inputs and then the outputs.
  std::vector<Location> locations_;
  std::unique_ptr<BoundRegion> bound_;
  AlignedBytes scratch_;
};

/// Ends a check as failed.
template <class... Args>
[[noreturn]] void Fault(fmt::format_string<const Args&...> format, const Args&... arguments) {
  ThrowError(ErrorCode::kInternal, format, fmt::make_format_args(arguments...));
}

}  // namespace triga::conform
