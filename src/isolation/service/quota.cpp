#include "isolation/service/quota.h"

#include "base/error.h"

namespace triga::isolation {

Quota::Charge Quota::Take(uint64_t amount) {
  uint64_t used = used_;
  do {
    if (amount > limit_ - used) {
      Fail(ErrorCode::kDevice, "the service's quota \"{}\" of {} is used up; its configuration can raise it", key_,
           limit_ / unit_);
    }
  } while (!used_.compare_exchange_weak(used, used + amount));
  return {*this, amount};
}

}  // namespace triga::isolation
