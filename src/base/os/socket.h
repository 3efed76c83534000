#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/blob.h"
#include "base/os/descriptor.h"

namespace triga::os {

/// Who made the other end of a socket, as the kernel vouches.
struct Peer {
  int process = 0;
  uint32_t user = 0;
  std::vector<uint32_t> groups;
};

/// A connected Unix stream socket.
class Socket {
 public:
  explicit Socket(Descriptor descriptor) : descriptor_(std::move(descriptor)) {}

  static std::pair<Socket, Socket> Pair();
  /// Throws kFile with the cause.
  static Socket Connect(const std::string& path);

  int get() const { return descriptor_.get(); }
  Peer peer() const;

  /// Sends all of `bytes`, and with them a copy of `attached` unless that is -1.
  /// False if the peer has gone, or has long stopped reading.
  bool Send(Bytes bytes, int attached) const;

  /// Whether a short message can be sent without waiting.
  bool HasRoom() const;

  /// Never waits. Returns how many bytes had arrived, or nothing once the peer has gone. A descriptor that came with
  /// them replaces `attached`.
  std::optional<size_t> Receive(std::span<std::byte> bytes, Descriptor& attached) const;

  /// Returns when there may be something to receive, or after `seconds`.
  void Wait(double seconds) const;

  /// Ends the connection for everyone who holds either end, and wakes those who wait on it.
  void Shutdown() const;

 private:
  Descriptor descriptor_;
};

/// A socket with a name in the file system, for as long as this lives.
class Listener {
 public:
  /// Replaces a socket that a dead process left at `path`, and nothing else. Throws kFile.
  Listener(std::string path, uint32_t mode, std::optional<uint32_t> group);
  ~Listener();

  /// Nothing if nobody connects within `seconds`.
  std::optional<Socket> Accept(double seconds) const;

 private:
  std::string path_;
  Descriptor descriptor_;
};

}  // namespace triga::os
