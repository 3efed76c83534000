#include "base/thread_pool.h"

#include <atomic>
#include <condition_variable>
#include <limits>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "base/aligned_bytes.h"
#include "base/clock.h"
#include "base/os/cores.h"
#include "base/os/process.h"

namespace triga {
namespace {

/// Longer than the serial stretches inside a run, and short beside a camera's frame time.
constexpr double kSecondsBeforeSleep = 1e-3;

/// Busy-waits politely: after some microseconds it offers the core to whoever it may be waiting for.
class Spinner {
 public:
  /// Returns whether this call yielded the core.
  bool Pause() {
    if (++spins_ % kSpinsPerYield == 0) {
      std::this_thread::yield();
      return true;
    }
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    asm volatile("yield");
#endif
    return false;
  }

 private:
  static constexpr uint64_t kSpinsPerYield = 1024;
  uint64_t spins_ = 0;
};

/// The indices that one thread has yet to start. Both ends share a word, so that either can be claimed atomically.
class alignas(2 * kAlignment) Share {
 public:
  void Assign(uint64_t begin, uint64_t end) { ends_.store(end << 32 | begin); }

  bool empty() const { return IsEmpty(ends_.load()); }

  std::optional<uint32_t> Claim(bool from_front) {
    for (uint64_t ends = ends_.load(); !IsEmpty(ends);) {
      if (ends_.compare_exchange_weak(ends, from_front ? ends + 1 : ends - (uint64_t{1} << 32))) {
        return static_cast<uint32_t>(from_front ? ends : (ends >> 32) - 1);
      }
    }
    return std::nullopt;
  }

 private:
  static bool IsEmpty(uint64_t ends) { return static_cast<uint32_t>(ends) == ends >> 32; }

  std::atomic<uint64_t> ends_ = 0;
};

}  // namespace

/// A loop ends when its tasks are done, not when its threads have arrived, so a descheduled thread that holds no task
/// delays nobody. For the same reason a thread reads `task_` only while it holds a claimed index.
class ThreadPool::Workers {
 public:
  explicit Workers(int threads) : shares_(threads) {
    const os::Cores allowed = os::Cores::Allowed();
    const os::Cores fast = allowed.Fast();
    try {
      for (int thread = 1; thread < threads; ++thread) {
        threads_.emplace_back([this, thread, fast, has_little_cores = fast.count() < allowed.count()] {
          // One fast core is left for the caller, whose thread is the application's and is never moved.
          if (has_little_cores && thread < fast.count()) fast.ConfineThisThread();
          Serve(thread);
        });
      }
    } catch (...) {
      Stop();
      throw;
    }
  }

  ~Workers() { Stop(); }

  /// False in a forked child, which has a copy of this object but none of its threads.
  bool InThisProcess() const { return process_ == os::ProcessId(); }

  bool TryRun(int64_t count, const Task& task) {
    if (count > std::numeric_limits<int32_t>::max() || busy_.exchange(true, std::memory_order_acquire)) return false;
    task_ = &task;
    unfinished_.store(count, std::memory_order_relaxed);
    const auto threads = static_cast<int64_t>(shares_.size());
    const auto start = [&](int64_t thread) { return (count * thread + threads - 1) / threads; };
    for (int64_t thread = threads - 1; thread >= 0; --thread) shares_[thread].Assign(start(thread), start(thread + 1));
    if (sleepers_.load() > 0) WakeAll();
    Work(0);
    for (Spinner spinner; unfinished_.load(std::memory_order_acquire) != 0;) spinner.Pause();
    busy_.store(false, std::memory_order_release);
    return true;
  }

 private:
  void Work(int thread) {
    int64_t finished = 0;
    for (size_t offset = 0; offset < shares_.size(); ++offset) {
      Share& share = shares_[(thread + offset) % shares_.size()];
      for (; const std::optional<uint32_t> index = share.Claim(offset == 0); ++finished) (*task_)(*index, thread);
    }
    if (finished > 0) unfinished_.fetch_sub(finished, std::memory_order_release);
  }

  void Serve(int thread) {
    while (!stopping_.load()) {
      AwaitWork(shares_[thread]);
      Work(thread);
    }
  }

  void AwaitWork(const Share& share) {
    const auto ready = [&] { return !share.empty() || stopping_.load(); };
    const double bedtime = Now() + kSecondsBeforeSleep;
    for (Spinner spinner; !ready();) {
      if (spinner.Pause() && Now() > bedtime) {
        std::unique_lock lock(mutex_);
        ++sleepers_;
        if (!ready()) wake_.wait(lock);
        --sleepers_;
        return;
      }
    }
  }

  void WakeAll() {
    const std::lock_guard lock(mutex_);
    wake_.notify_all();
  }

  void Stop() {
    stopping_.store(true);
    WakeAll();
    for (std::thread& thread : threads_) thread.join();
  }

  const int process_ = os::ProcessId();
  std::vector<Share> shares_;
  std::vector<std::thread> threads_;
  std::atomic<bool> stopping_ = false;
  std::atomic<int> sleepers_ = 0;
  std::mutex mutex_;
  std::condition_variable wake_;
  alignas(kAlignment) std::atomic<bool> busy_ = false;
  const Task* task_ = nullptr;
  alignas(kAlignment) std::atomic<int64_t> unfinished_ = 0;
};

ThreadPool::ThreadPool(int threads)
    : size_(threads), workers_(threads > 1 ? std::make_unique<Workers>(threads) : nullptr) {}

ThreadPool::~ThreadPool() {
  // Waiting for threads that do not exist would never end.
  if (workers_ && !workers_->InThisProcess()) static_cast<void>(workers_.release());
}

void ThreadPool::For(int64_t count, Task task) {
  if (count > 1 && workers_ && workers_->TryRun(count, task)) return;
  for (int64_t index = 0; index < count; ++index) task(index, 0);
}

}  // namespace triga
