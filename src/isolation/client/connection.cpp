#include "isolation/client/connection.h"

#include <algorithm>

#include "base/clock.h"
#include "base/os/process.h"

namespace triga::isolation {
namespace {

/// How often a waiting run looks whether it was cancelled.
constexpr double kCancellationSeconds = 0.005;

void WriteLogOf(const wire::Message& message) {
  if (message.log() == nullptr) return;
  for (const wire::LogLine* line : *message.log()) {
    Log(line->warning() ? LogLevel::kWarning : LogLevel::kInfo, "{}", line->text()->string_view());
  }
}

}  // namespace

Connection::Call::Call(Connection& connection, const char* activity, double seconds)
    : connection_(connection), activity_(activity), seconds_(seconds), lane_(connection.TakeLane()) {}

Connection::Call::~Call() { connection_.ReturnLane(std::move(lane_)); }

uint64_t Connection::Call::MakeCancellable(const Cancellation& cancellation) {
  cancellation_ = &cancellation;
  return run_ = ++connection_.runs_;
}

const wire::Message& Connection::Call::Await() {
  for (double until = Now() + seconds_;;) {
    const double left = until - Now();
    const wire::Message* message = lane_->Receive(cancellation_ ? std::min(left, kCancellationSeconds) : left);
    if (message == nullptr) {
      if (left <= 0) connection_.Lose(activity_, nullptr);
      PassOnCancellation();
      continue;
    }
    WriteLogOf(*message);
    if (message->body_type() != wire::Body::Waiting) return *message;
    until = Now() + seconds_;
  }
}

/// The call still waits for its answer, because until then the host may write to the caller's memory.
void Connection::Call::PassOnCancellation() const {
  try {
    if (cancellation_ != nullptr) cancellation_->Check();
  } catch (const Error&) {
    const std::lock_guard lock(connection_.mutex_);
    connection_.control_.Send(wire::CreateCancel(connection_.control_.Compose(), run_));
  }
}

Connection::Connection(Route route, const std::string& device, const DriverOptions& options, Deadlines deadlines)
    : supervisor_(route.supervisor), host_(route.host), process_(os::ProcessId()), control_(std::move(route.socket)) {
  constexpr const char* kActivity = "opening the device";
  try {
    Writer& writer = control_.Compose();
    control_.SendRequest(wire::CreateOpen(writer, writer.CreateString(device), WriteOptions(writer, options)));
    const wire::Message* reply = control_.Receive(deadlines.other());
    if (reply == nullptr) Lose(kActivity, nullptr);
    WriteLogOf(*reply);
    const auto& opened = Expect<wire::Opened>(*reply);
    unopened_lanes_ = std::max<uint64_t>(opened.lanes(), 1);
    // A shared host ends itself first, so that it has stopped writing by the time that this gives up.
    constexpr double kMargin = 2 * Deadlines::kGraceSeconds;
    deadlines_ = supervisor_ ? deadlines.OrDefaults(opened.emulated())
                             : Deadlines{opened.run_seconds() + kMargin, opened.compile_seconds() + kMargin};
  } catch (const ChannelBroken& error) {
    Lose(kActivity, error.what());
  }
}

Connection::~Connection() {
  // A forked child may hold a copy of the socket, so closing is not enough; and that child must not end it for us.
  if (process_ == os::ProcessId()) control_.socket().Shutdown();
}

bool Connection::lost() const {
  const std::lock_guard lock(mutex_);
  return !loss_.empty() || process_ != os::ProcessId();
}

std::unique_ptr<Channel> Connection::TakeLane() {
  if (process_ != os::ProcessId()) Fail(ErrorCode::kDevice, "the device was opened before this process was forked");
  std::unique_lock lock(mutex_);
  lane_returned_.wait(lock, [&] { return !idle_lanes_.empty() || unopened_lanes_ > 0; });
  if (!loss_.empty()) throw ChannelBroken(loss_);
  if (!idle_lanes_.empty()) {
    std::unique_ptr<Channel> lane = std::move(idle_lanes_.back());
    idle_lanes_.pop_back();
    return lane;
  }
  try {
    auto [ours, theirs] = os::Socket::Pair();
    control_.Send(wire::CreateAddLane(control_.Compose()), theirs.get());
    --unopened_lanes_;
    return std::make_unique<Channel>(std::move(ours));
  } catch (const ChannelBroken& error) {
    lock.unlock();
    Lose("idle", error.what());
  }
}

void Connection::ReturnLane(std::unique_ptr<Channel> lane) {
  const std::lock_guard lock(mutex_);
  idle_lanes_.push_back(std::move(lane));
  lane_returned_.notify_all();
}

void Connection::Lose(const char* activity, const char* symptom) {
  const std::string ending = supervisor_ ? supervisor_->End(host_, symptom == nullptr) : "";
  const std::string cause =
      symptom == nullptr ? fmt::format("the driver hung while {}, and passed its deadline", activity)
      : supervisor_      ? fmt::format("the driver's process {} while {}", ending, activity)
                         : fmt::format("the system-wide service dropped the device while {}: {}", activity, symptom);
  const std::lock_guard lock(mutex_);
  if (loss_.empty()) loss_ = cause;
  control_.socket().Shutdown();
  if (symptom == nullptr) throw Error(ErrorCode::kDevice, cause);
  throw ChannelBroken(loss_);
}

std::shared_ptr<Buffer> Connection::Allocate(size_t size) {
  Call call(*this, "allocating memory", deadlines_.other());
  const uint64_t id = call.Make<wire::Done>(wire::CreateAllocate(call.writer(), size)).id();
  os::Descriptor memory = call.TakeDescriptor();
  if (!memory) return AllocateSharedBuffer(size);
  auto buffer = std::make_shared<SharedBuffer>(std::move(memory), size);
  Remember(*buffer, id);
  return buffer;
}

uint64_t Connection::IdOf(const SharedBuffer& buffer) {
  if (const std::lock_guard lock(mutex_); buffers_.contains(&buffer)) return buffers_[&buffer];
  const uint64_t id = [&] {
    Call call(*this, "taking a buffer", deadlines_.other());
    return call.Make<wire::Done>(wire::CreateShare(call.writer(), buffer.size()), buffer.descriptor()).id();
  }();
  const uint64_t kept = Remember(buffer, id);
  if (kept != id) Release(id);
  return kept;
}

uint64_t Connection::Remember(const SharedBuffer& buffer, uint64_t id) {
  const std::lock_guard lock(mutex_);
  const auto [entry, added] = buffers_.try_emplace(&buffer, id);
  if (added) buffer.AddObserver(weak_from_this());
  return entry->second;
}

void Connection::Forget(const SharedBuffer& buffer) {
  std::unique_lock lock(mutex_);
  const auto entry = buffers_.extract(&buffer);
  lock.unlock();
  if (entry) Release(entry.mapped());
}

void Connection::Release(uint64_t id) noexcept try {
  if (lost()) return;
  Call call(*this, "freeing memory", deadlines_.other());
  call.Make<wire::Done>(wire::CreateRelease(call.writer(), id));
} catch (const std::exception& error) {
  Log(LogLevel::kInfo, "{}", error.what());
}

}  // namespace triga::isolation
