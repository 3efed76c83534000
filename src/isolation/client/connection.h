#pragma once

#include <atomic>
#include <condition_variable>
#include <map>
#include <mutex>

#include "device/shared_buffer.h"
#include "isolation/client/route.h"
#include "isolation/wire/codec.h"

namespace triga::isolation {

/// Running out of descriptors or shared memory would not stop a device in this process, so in `work` it counts as a
/// failure of this one.
template <class Work>
auto AsDeviceWork(const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kFile) throw;
    Fail(ErrorCode::kDevice, "{}", error.what());
  }
}

/// One device, open in a host. Safe to share between threads: each call in progress has a socket of its own, a *lane*.
///
/// Once the host has died or hung the connection is *lost* for good, and every call throws kDevice with the cause.
/// By then the host writes to no shared memory, so the work can be repeated elsewhere.
class Connection final : public BufferObserver, public std::enable_shared_from_this<Connection> {
 public:
  /// One request and its answer.
  class Call {
   public:
    /// `activity` completes "the driver hung while ...".
    Call(Connection& connection, const char* activity, double seconds);
    ~Call();

    Writer& writer() { return lane_->Compose(); }

    /// The answer, valid as long as this.
    template <class Answer, class Request>
    const Answer& Make(Offset<Request> request, int descriptor = -1) {
      try {
        lane_->SendRequest(request, descriptor);
        return Expect<Answer>(Await());
      } catch (const ChannelBroken& error) {
        connection_.Lose(activity_, error.what());
      }
    }

    /// Has `cancellation` passed on to the host while this waits, and returns the number that the run must bear.
    uint64_t MakeCancellable(const Cancellation& cancellation);
    os::Descriptor TakeDescriptor() { return lane_->TakeDescriptor(); }

   private:
    const wire::Message& Await();
    void PassOnCancellation() const;

    Connection& connection_;
    const char* activity_;
    double seconds_;
    std::unique_ptr<Channel> lane_;
    const Cancellation* cancellation_ = nullptr;
    uint64_t run_ = 0;
  };

  /// Throws ChannelBroken if the host ends meanwhile, and kInvalidArgument if the driver refuses an option.
  Connection(Route route, const std::string& device, const DriverOptions& options, Deadlines deadlines);
  ~Connection();

  const Deadlines& deadlines() const { return deadlines_; }
  bool lost() const;

  /// The driver's own memory if it has any, and otherwise a memfd.
  std::shared_ptr<Buffer> Allocate(size_t size);

  /// What the host knows `buffer` as. It is sent there the first time.
  uint64_t IdOf(const SharedBuffer& buffer);

  /// Frees a region, a binding or a buffer. A failure does not matter, since it frees everything.
  void Release(uint64_t id) noexcept;

  void Forget(const SharedBuffer& buffer) override;

 private:
  std::unique_ptr<Channel> TakeLane();
  void ReturnLane(std::unique_ptr<Channel> lane);
  /// Returns `id`, unless another thread has just given the buffer one.
  uint64_t Remember(const SharedBuffer& buffer, uint64_t id);
  /// `symptom` is null if the host hung.
  [[noreturn]] void Lose(const char* activity, const char* symptom);

  Supervisor* const supervisor_;
  const uint64_t host_;
  const int process_;
  Deadlines deadlines_;
  std::atomic<uint64_t> runs_ = 0;

  mutable std::mutex mutex_;
  Channel control_;
  std::string loss_;
  std::vector<std::unique_ptr<Channel>> idle_lanes_;
  uint64_t unopened_lanes_ = 0;
  std::condition_variable lane_returned_;
  std::map<const SharedBuffer*, uint64_t> buffers_;
};

}  // namespace triga::isolation
