#include "isolation/wire/channel.h"

#include <thread>

#include "base/clock.h"

namespace triga::isolation {
namespace {

constexpr size_t kPrefixBytes = sizeof(flatbuffers::uoffset_t);

/// Waking a thread that has slept takes 30 to 50 microseconds, so an answer that is about to come is waited for awake.
constexpr double kSpinSeconds = 100e-6;
/// A spin that lasts this long gave its core to other work. On so busy a machine it is quicker to sleep.
constexpr double kLostCoreSeconds = 1e-3;
constexpr int kWaitsAfterLosingCore = 200;

}  // namespace

void Channel::SendFailure(ErrorCode code, std::string_view message) {
  auto& builder = Compose();
  Send(wire::CreateFailure(builder, static_cast<uint8_t>(code), builder.CreateString(message)));
}

void Channel::FailClosed() { throw ChannelBroken("the connection was closed"); }

bool Channel::SendBody(wire::Body type, flatbuffers::Offset<void> body, int descriptor) {
  std::vector<flatbuffers::Offset<wire::LogLine>> lines;
  for (const auto& [level, text] : std::exchange(log_, {})) {
    lines.push_back(wire::CreateLogLine(builder_, level == LogLevel::kWarning, builder_.CreateString(text)));
  }
  const auto message = wire::CreateMessageDirect(builder_, type, body, lines.empty() ? nullptr : &lines);
  wire::FinishSizePrefixedMessageBuffer(builder_, message);
  return socket_.Send(std::as_bytes(std::span(builder_.GetBufferPointer(), builder_.GetSize())), descriptor);
}

/// True once `incoming_` holds a whole message.
bool Channel::ReadArrived() {
  while (true) {
    size_t wanted = kPrefixBytes;
    if (received_ >= kPrefixBytes) wanted += flatbuffers::GetPrefixedSize(incoming_.data());
    if (wanted > most_bytes_) throw ChannelBroken(fmt::format("a message of {} bytes is too long", wanted));
    if (received_ == wanted) return true;
    incoming_.resize(wanted);
    const auto count = socket_.Receive(std::as_writable_bytes(std::span(incoming_).subspan(received_)), attached_);
    if (!count) FailClosed();
    if (*count == 0) return false;
    received_ += *count;
  }
}

bool Channel::Spin() {
  if (waits_without_spinning_ > 0) {
    --waits_without_spinning_;
    return false;
  }
  const double start = Now();
  double spent = 0;
  bool arrived = false;
  while (!(arrived = ReadArrived()) && spent < kSpinSeconds) {
    std::this_thread::yield();
    spent = Now() - start;
  }
  if (spent > kLostCoreSeconds) waits_without_spinning_ = kWaitsAfterLosingCore;
  return arrived;
}

const wire::Message* Channel::Receive(double seconds) {
  if (received_ == 0) attached_ = {};
  const double until = Now() + seconds;
  if (seconds <= 0 || !Spin()) {
    while (!ReadArrived()) {
      const double left = until - Now();
      if (left <= 0) return nullptr;
      socket_.Wait(left);
    }
  }
  const size_t size = std::exchange(received_, 0);
  flatbuffers::Verifier verifier(incoming_.data(), size);
  constexpr size_t kHeaderBytes = 3 * kPrefixBytes;
  if (size < kHeaderBytes || !wire::VerifySizePrefixedMessageBuffer(verifier)) {
    throw ChannelBroken("a message is malformed");
  }
  return wire::GetSizePrefixedMessage(incoming_.data());
}

const wire::Message& Channel::Receive() {
  constexpr double kHour = 3600;
  while (true) {
    if (const wire::Message* message = Receive(kHour)) return *message;
  }
}

const void* BodyOf(const wire::Message& message, wire::Body type) {
  if (message.body_type() == type) return message.body();
  const wire::Failure* failure = message.body_as_Failure();
  if (failure == nullptr) throw ChannelBroken("a message is of the wrong kind");
  // Only a fault in the caller's own data would recur on another device.
  const auto code = static_cast<ErrorCode>(failure->code());
  throw Error(code == ErrorCode::kInvalidArgument ? code : ErrorCode::kDevice, failure->message()->str());
}

}  // namespace triga::isolation
