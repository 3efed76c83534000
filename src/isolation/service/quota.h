#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

namespace triga::isolation {

/// How much of one resource a client may hold. Safe to share between threads.
class Quota {
 public:
  /// A part of a quota, which must outlive it. It is given back when this is destroyed.
  class Charge {
   public:
    Charge() = default;
    Charge(Quota& quota, uint64_t amount) : quota_(&quota, {amount}) {}

   private:
    struct Refund {
      void operator()(Quota* quota) const { quota->used_ -= amount; }
      uint64_t amount;
    };
    std::unique_ptr<Quota, Refund> quota_;
  };

  /// `key` is what the service's configuration calls it, and `unit` is how many of the amounts make one of those.
  Quota(const char* key, uint64_t limit, uint64_t unit = 1) : key_(key), limit_(limit), unit_(unit) {}

  /// Throws kDevice, naming the quota, if there is not that much left.
  Charge Take(uint64_t amount);

 private:
  const char* key_;
  uint64_t limit_;
  uint64_t unit_;
  std::atomic<uint64_t> used_ = 0;
};

}  // namespace triga::isolation
