#pragma once

#include <mutex>
#include <vector>

namespace triga::isolation {

/// Knows which calls into a driver are under way, and when each is due.
class Watchdog {
 public:
  /// One call, for as long as this lives.
  class Watch {
   public:
    Watch(Watchdog& watchdog, double seconds);
    Watch(const Watch&) = delete;
    ~Watch();

   private:
    friend Watchdog;
    Watchdog& watchdog_;
    double due_;
  };

  bool AnyOverdue();

 private:
  std::mutex mutex_;
  std::vector<const Watch*> watches_;
};

}  // namespace triga::isolation
