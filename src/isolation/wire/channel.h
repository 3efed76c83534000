#pragma once

#include <vector>

#include "base/error.h"
#include "base/log.h"
#include "base/os/socket.h"
#include "messages_generated.h"

namespace triga::isolation {

/// The peer has gone, or has sent something that is no message. Nothing more can be said on that channel.
class ChannelBroken : public Error {
 public:
  explicit ChannelBroken(const std::string& message) : Error(ErrorCode::kDevice, message) {}
};

using LogLines = std::vector<std::pair<LogLevel, std::string>>;

/// Verified messages over a socket. One thread uses it at a time, and a steady exchange allocates nothing.
class Channel {
 public:
  static constexpr size_t kMostBytes = 16 << 20;

  explicit Channel(os::Socket socket, size_t most_bytes = kMostBytes)
      : socket_(std::move(socket)), most_bytes_(most_bytes) {}

  const os::Socket& socket() const { return socket_; }

  /// Starts the next message to send.
  flatbuffers::FlatBufferBuilder& Compose() {
    builder_.Clear();
    return builder_;
  }

  template <class Body>
  void Send(flatbuffers::Offset<Body> body, int descriptor = -1) {
    if (!SendBody(wire::BodyTraits<Body>::enum_value, body.Union(), descriptor)) FailClosed();
  }
  /// The same for a request that a Receive follows. A peer that has gone may first have said why, so that is left for
  /// Receive to find.
  template <class Body>
  void SendRequest(flatbuffers::Offset<Body> body, int descriptor = -1) {
    if (!SendBody(wire::BodyTraits<Body>::enum_value, body.Union(), descriptor)) socket_.Shutdown();
  }
  void SendFailure(ErrorCode code, std::string_view message);

  /// Lines that go with the next message sent.
  LogLines& outgoing_log() { return log_; }

  /// The next message, valid until the next call; or null if none is complete within `seconds`.
  /// Reads nothing beyond it, so the socket can then be handed to another process.
  const wire::Message* Receive(double seconds);
  /// The same, however long it takes.
  const wire::Message& Receive();

  /// The descriptor that came with the last message, if any.
  os::Descriptor TakeDescriptor() { return std::move(attached_); }

 private:
  [[noreturn]] static void FailClosed();
  bool SendBody(wire::Body type, flatbuffers::Offset<void> body, int descriptor);
  bool ReadArrived();
  bool Spin();

  os::Socket socket_;
  size_t most_bytes_;
  flatbuffers::FlatBufferBuilder builder_;
  LogLines log_;
  std::vector<uint8_t> incoming_;
  size_t received_ = 0;
  os::Descriptor attached_;
  int waits_without_spinning_ = 0;
};

/// The body of `message`. Throws the error that it holds if it is a Failure, and ChannelBroken if it is of another
/// kind.
const void* BodyOf(const wire::Message& message, wire::Body type);

template <class Body>
const Body& Expect(const wire::Message& message) {
  return *static_cast<const Body*>(BodyOf(message, wire::BodyTraits<Body>::enum_value));
}

}  // namespace triga::isolation
