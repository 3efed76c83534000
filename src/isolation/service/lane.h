#pragma once

#include <optional>
#include <thread>

#include "isolation/service/holdings.h"
#include "isolation/wire/codec.h"

namespace triga::isolation {

/// A thread that answers the calls on one socket of a client.
class Lane {
 public:
  Lane(HostState& host, Account& account, OpenDevice& device, os::Socket socket);
  /// Waits for the call in progress.
  ~Lane();

  /// Cancels the run of that number, if it is the one in progress.
  void Cancel(uint64_t run);
  /// Cancels any run, and takes no more calls.
  void Close();

 private:
  void Serve();
  void Dispatch(const wire::Message& message);
  void Answer(const wire::Ask& request);
  void Answer(const wire::Prepare& request);
  void Answer(const wire::Save& request);
  void Answer(const wire::Bind& request);
  void Answer(const wire::Allocate& request);
  void Answer(const wire::Share& request);
  void Answer(const wire::Run& request);
  void SendDone(uint64_t id, int descriptor = -1);

  std::shared_ptr<HeldThreads> ThreadsFor(int wanted);
  void FindLocations(const wire::Run& request);
  void ReserveScratch(size_t bytes);
  std::vector<KernelTime> Run(const wire::Run& request);
  void RunInTurn(HeldBinding& binding, const RunContext& context);

  /// Calls the driver under the watchdog's eye. Sending is never watched, or a client that stopped reading could get
  /// the host ended.
  template <class Work>
  auto Watched(double seconds, const Work& work) {
    const Watchdog::Watch watch(host_.watchdog, seconds);
    return work();
  }

  HostState& host_;
  Account& account_;
  OpenDevice& device_;
  Channel channel_;
  Quota::Charge thread_charge_;

  // Kept from run to run, so that a steady one allocates nothing.
  Quota::Charge scratch_charge_;
  AlignedBytes scratch_{0};
  std::vector<std::shared_ptr<HeldBuffer>> buffers_;
  std::vector<Location> locations_;

  std::mutex run_mutex_;
  uint64_t run_ = 0;
  bool closed_ = false;
  std::optional<Cancellation> cancellation_;

  std::thread thread_;
};

}  // namespace triga::isolation
