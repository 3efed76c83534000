#pragma once

#include <memory>
#include <mutex>

#include "base/os/socket.h"
#include "isolation/host_settings.h"

namespace triga::isolation {

/// Keeps a host running for one driver: an application has one for each private host, and the system-wide service one
/// for each driver that it offers. Safe to share between threads.
///
/// A host that has ended is replaced at once. While its successors keep ending without having proved themselves, each
/// waits twice as long to start as the one before.
class Supervisor {
 public:
  explicit Supervisor(HostSettings settings);
  ~Supervisor();

  const std::string& driver() const { return settings_.driver; }

  /// Gives the host a copy of `client` to serve, and returns which host that is. Throws kDevice while there is none.
  uint64_t Adopt(const os::Socket& client);

  /// Makes sure that a host has ended, and says how it did. A hang proves it unfit, whatever it did before.
  std::string End(uint64_t host, bool hung);

  /// Notices the host's end, and starts another when it is time.
  void Tend();

 private:
  struct Host;

  void NoticeEnd();
  void Bury(bool hung);
  void Start();

  const HostSettings settings_;
  std::mutex mutex_;
  std::unique_ptr<Host> host_;
  uint64_t started_ = 0;
  std::string last_ending_;
  double next_delay_ = 0;
  double next_start_ = 0;
};

}  // namespace triga::isolation
