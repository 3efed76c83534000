#pragma once

#include <cstdint>
#include <memory>

#include "base/function_ref.h"

namespace triga {

/// Threads that spin between the layers of a run and sleep soon after it.
class ThreadPool {
 public:
  /// `thread` is below size(), and no two tasks of one loop run at once with the same value. Must not throw.
  using Task = FunctionRef<void(int64_t index, int thread)>;

  /// `threads` counts the caller, so 1 starts none.
  explicit ThreadPool(int threads);
  ~ThreadPool();

  int size() const { return size_; }

  /// Runs `task` for each index below `count` and returns when all are done. Allocates nothing.
  ///
  /// Thread t starts on the t-th share of the indices, so a band of rows stays on one core from layer to layer, and
  /// then takes from the others' ends. A caller that finds the pool busy runs its whole loop itself.
  void For(int64_t count, Task task);

 private:
  class Workers;

  int size_;
  std::unique_ptr<Workers> workers_;
};

}  // namespace triga
