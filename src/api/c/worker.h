#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace triga {

/// A thread that does one job at a time. It starts with the first.
class Worker {
 public:
  /// Finishes the job that it has.
  ~Worker();

  /// There must be no job that has yet to begin. A job may start the next.
  void Start(std::function<void()> job);

  /// Returns when there is no job. Throws kInvalidArgument if called from one.
  void Wait();

 private:
  void Work();

  std::mutex mutex_;
  std::condition_variable changed_;
  std::function<void()> next_;
  bool working_ = false;
  bool ending_ = false;
  std::thread thread_;
};

}  // namespace triga
