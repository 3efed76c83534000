#pragma once

#include <variant>

#include "base/error.h"
#include "isolation/service/host_state.h"

namespace triga::isolation {

// In each of these the charges come first, so that they are refunded only after what they pay for is freed.

struct HeldThreads {
  Quota::Charge charge;
  ThreadPool pool;
};

struct HeldBuffer {
  Quota::Charge object;
  Quota::Charge memory;
  std::shared_ptr<Buffer> buffer;
};

struct HeldRegion {
  Quota::Charge object;
  Quota::Charge memory;
  std::shared_ptr<HeldThreads> threads;
  std::vector<DType> input_types;
  Priority priority = Priority::kNormal;
  std::unique_ptr<PreparedRegion> prepared;
};

struct HeldBinding {
  Quota::Charge object;
  std::shared_ptr<HeldRegion> region;
  std::mutex running;
  std::unique_ptr<BoundRegion> bound;
};

/// What one connection has made in the host. Ids mean nothing outside it, so no client can name another's memory or
/// model. Safe to share between threads; what is released while a call uses it lasts until that call ends.
class Holdings {
 public:
  using Object = std::variant<std::shared_ptr<HeldBuffer>, std::shared_ptr<HeldRegion>, std::shared_ptr<HeldBinding>>;

  uint64_t Add(Object object) {
    const std::lock_guard lock(mutex_);
    objects_.emplace(++last_id_, std::move(object));
    return last_id_;
  }

  template <class Held>
  std::shared_ptr<Held> Get(uint64_t id) {
    const std::lock_guard lock(mutex_);
    const auto entry = objects_.find(id);
    const auto* held = entry != objects_.end() ? std::get_if<std::shared_ptr<Held>>(&entry->second) : nullptr;
    if (held == nullptr) InvalidArgument("this connection has no such object as {}", id);
    return *held;
  }

  void Release(uint64_t id) {
    std::unique_lock lock(mutex_);
    const auto released = objects_.extract(id);
    // Freeing calls the driver, which may be slow.
    lock.unlock();
  }

 private:
  std::mutex mutex_;
  std::map<uint64_t, Object> objects_;
  uint64_t last_id_ = 0;
};

/// A device that one connection has opened.
struct OpenDevice {
  std::unique_ptr<Driver> driver;
  DeviceInfo info;
  Deadlines deadlines;
  std::mutex threads_mutex;
  std::map<int, std::weak_ptr<HeldThreads>> threads;  ///< By their number.
  Holdings holdings;
};

}  // namespace triga::isolation
