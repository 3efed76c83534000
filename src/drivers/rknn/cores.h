#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <span>
#include <vector>

namespace triga::rknn {

/// Lends the NPU's cores to the runs of this process, so that each goes to one that is idle.
class Cores {
 public:
  class Loan {
   public:
    /// Waits until the cores of one of `masks` are idle, and tries them from the index `preferred` on. A higher
    /// TRIGA_DRIVER_PRIORITY overtakes a lower one, but only so often, so none starves.
    Loan(Cores& cores, std::span<const uint32_t> masks, size_t preferred, int32_t priority);
    Loan(const Loan&) = delete;
    ~Loan();

    size_t choice() const { return choice_; }
    uint32_t mask() const { return masks_[choice_]; }

   private:
    friend Cores;

    /// Whether it has found a mask with none of `taken`.
    bool Choose(uint32_t taken);

    Cores& cores_;
    std::span<const uint32_t> masks_;
    size_t choice_;
    uint64_t place_ = 0;  ///< In the queue; lower goes first.
    bool granted_ = false;
  };

 private:
  /// Gives idle cores to those that wait, in order.
  void HandOut();

  std::mutex mutex_;
  std::condition_variable handed_out_;
  std::vector<Loan*> queue_;
  uint64_t arrivals_ = 0;
  uint32_t busy_ = 0;
};

}  // namespace triga::rknn
