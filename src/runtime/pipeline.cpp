#include "runtime/pipeline.h"

#include <algorithm>
#include <chrono>
#include <set>
#include <thread>

#include "base/error.h"
#include "runtime/program.h"
#include "runtime/request.h"

namespace triga {
namespace {

constexpr int kDeepestPipeline = 256;
/// What is taken to fill a device that sets no limit.
constexpr int kRunsOnUnlimitedDevice = 2;
/// Longer waits would overflow the clock's type.
constexpr double kLongestWaitSeconds = 1e9;

/// A run for each core of each device in use, and one more that stands ready while the caller handles a result.
int DepthThatFills(const Session& session) {
  std::set<std::string> in_use;
  for (const PlacedRegion& region : session.Placement()) in_use.insert(region.device);
  std::set<const Device*> devices;
  for (const auto& step : session.program().steps()) {
    for (const Device& device : step->plan().environment.devices) {
      if (in_use.contains(device.info.name)) devices.insert(&device);
    }
  }
  int64_t depth = 1;
  for (const Device* device : devices) depth += RunsAtOnce(*device) > 0 ? RunsAtOnce(*device) : kRunsOnUnlimitedDevice;
  return static_cast<int>(std::min<int64_t>(depth, kDeepestPipeline));
}

int ChooseDepth(const Session& session, int requested) {
  if (requested < 0 || requested > kDeepestPipeline) {
    InvalidArgument("depth is {}, but must be from 1 to {}, or 0 to let Triga choose", requested, kDeepestPipeline);
  }
  if (session.states().empty()) return requested != 0 ? requested : DepthThatFills(session);
  if (requested > 1) InvalidArgument("the model has state, so each run needs the one before and depth must be 1");
  return 1;
}

}  // namespace

/// A request, a copy of its inputs, and the thread that runs it.
class Pipeline::Flight {
 public:
  explicit Flight(const Session& session) : request_(session), inputs_(session.inputs().size()) {}

  ~Flight() {
    Set(ending_, true);
    thread_.join();
  }

  void Start(std::span<const TensorView> inputs, DeviceTurns::Ticket ticket) {
    for (size_t index = 0; index < inputs.size(); ++index) {
      const TensorView& input = inputs[index];
      request_.SetInput(index, input);  // Checks it before it is read.
      const TensorView& copy = inputs_[index].Reset(input.dtype, input.shape);
      std::copy_n(input.as<const std::byte>(), input.bytes(), copy.as<std::byte>());
      request_.SetInput(index, copy);
    }
    ticket_ = ticket;
    cancellation_.Reset();
    Set(running_, true);
  }

  bool Wait(double seconds) {
    std::unique_lock lock(mutex_);
    const std::chrono::duration<double> limit(std::min(seconds, kLongestWaitSeconds));
    return changed_.wait_for(lock, limit, [&] { return !running_; });
  }

  std::span<const TensorView> Finish() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return !running_; });
    if (error_) std::rethrow_exception(std::exchange(error_, nullptr));
    return request_.outputs();
  }

  void Cancel() { cancellation_.Cancel(); }

 private:
  void Set(bool& flag, bool value) {
    const std::lock_guard lock(mutex_);
    flag = value;
    changed_.notify_all();
  }

  bool AwaitRun() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return running_ || ending_; });
    return !ending_;
  }

  void Serve() {
    while (AwaitRun()) {
      try {
        request_.Run({.cancellation = &cancellation_, .ticket = ticket_});
      } catch (...) {
        error_ = std::current_exception();
      }
      Set(running_, false);
    }
  }

  // The thread's while `running_`, and otherwise the caller's:
  Request request_;
  std::vector<Array> inputs_;
  DeviceTurns::Ticket ticket_;
  std::exception_ptr error_;

  Cancellation cancellation_;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool running_ = false;
  bool ending_ = false;
  std::thread thread_{[this] { Serve(); }};
};

Pipeline::Pipeline(const Session& session, int depth) : session_(session), flights_(ChooseDepth(session, depth)) {
  for (auto& flight : flights_) flight = std::make_unique<Flight>(session);
}

Pipeline::~Pipeline() { Cancel(); }

void Pipeline::Submit(std::span<const TensorView> inputs) {
  if (pending() == depth()) InvalidArgument("the pipeline is full, at its depth of {}; take a result first", depth());
  const std::vector<TensorInfo>& wanted = session_.inputs();
  if (inputs.size() != wanted.size()) InvalidArgument("the model has {} inputs, not {}", wanted.size(), inputs.size());
  flights_[submitted_ % depth()]->Start(inputs, {&turns_, submitted_});
  ++submitted_;
}

Pipeline::Flight& Pipeline::Oldest() const {
  if (pending() == 0) InvalidArgument("no run is pending; submit one first");
  return *flights_[taken_ % depth()];
}

bool Pipeline::Wait(double seconds) {
  if (!(seconds >= 0)) InvalidArgument("the time to wait is {}, but must be a number of seconds", seconds);
  return Oldest().Wait(seconds);
}

std::span<const TensorView> Pipeline::Take() {
  Flight& flight = Oldest();
  ++taken_;
  return flight.Finish();
}

void Pipeline::Cancel() {
  for (const auto& flight : flights_) flight->Cancel();
}

}  // namespace triga
