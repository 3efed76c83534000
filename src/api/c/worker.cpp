#include "api/c/worker.h"

#include <utility>

#include "base/error.h"

namespace triga {

Worker::~Worker() {
  {
    const std::lock_guard lock(mutex_);
    ending_ = true;
  }
  changed_.notify_all();
  if (thread_.joinable()) thread_.join();
}

void Worker::Start(std::function<void()> job) {
  const std::lock_guard lock(mutex_);
  if (!thread_.joinable()) thread_ = std::thread(&Worker::Work, this);
  next_ = std::move(job);
  changed_.notify_all();
}

void Worker::Wait() {
  std::unique_lock lock(mutex_);
  if (std::this_thread::get_id() == thread_.get_id()) InvalidArgument("a callback cannot wait for its own request");
  changed_.wait(lock, [&] { return !next_ && !working_; });
}

void Worker::Work() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return next_ || ending_; });
    if (!next_) return;
    const std::function<void()> job = std::exchange(next_, nullptr);
    working_ = true;
    lock.unlock();
    job();
    lock.lock();
    working_ = false;
    changed_.notify_all();
  }
}

}  // namespace triga
