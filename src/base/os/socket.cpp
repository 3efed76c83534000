#include "base/os/socket.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstring>

#include "base/error.h"

namespace triga::os {
namespace {

constexpr int kStalledSeconds = 10;

/// Room for one descriptor. The kernel closes any more that a peer sends.
struct Attachment {
  alignas(cmsghdr) char bytes[CMSG_SPACE(sizeof(int))] = {};
};

/// False only if the time ran out.
bool Poll(int descriptor, int16_t events, double seconds) {
  pollfd entry{.fd = descriptor, .events = events};
  return poll(&entry, 1, static_cast<int>(std::ceil(std::clamp(seconds, 0.0, 3600.0) * 1000))) != 0;
}

sockaddr_un AddressOf(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.empty() || path.size() >= sizeof address.sun_path) {
    Fail(ErrorCode::kFile, "a socket's path must have 1 to {} bytes: \"{}\"", sizeof address.sun_path - 1, path);
  }
  path.copy(address.sun_path, path.size());
  return address;
}

Descriptor NewSocket(int flags = 0) {
  Descriptor descriptor(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | flags, 0));
  if (!descriptor) FailWithErrno("make", "a socket");
  return descriptor;
}

bool ConnectTo(const Descriptor& descriptor, const std::string& path) {
  const sockaddr_un address = AddressOf(path);
  const timeval patience{.tv_sec = kStalledSeconds};
  setsockopt(descriptor.get(), SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
  return TEMP_FAILURE_RETRY(connect(descriptor.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address)) ==
         0;
}

void RemoveStaleSocket(const std::string& path) {
  struct stat status{};
  if (lstat(path.c_str(), &status) != 0) return;
  if (!S_ISSOCK(status.st_mode)) Fail(ErrorCode::kFile, "cannot listen on {}: it exists and is not a socket", path);
  const Descriptor probe = NewSocket();
  if (ConnectTo(probe, path)) Fail(ErrorCode::kFile, "cannot listen on {}: another service is there", path);
  if (errno == ECONNREFUSED) unlink(path.c_str());
}

}  // namespace

std::pair<Socket, Socket> Socket::Pair() {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) FailWithErrno("make", "a socket");
  return {Socket(Descriptor(ends[0])), Socket(Descriptor(ends[1]))};
}

Socket Socket::Connect(const std::string& path) {
  Descriptor descriptor = NewSocket();
  if (!ConnectTo(descriptor, path)) FailWithErrno("connect to", path);
  return Socket(std::move(descriptor));
}

Peer Socket::peer() const {
  ucred credentials{};
  socklen_t size = sizeof credentials;
  if (getsockopt(get(), SOL_SOCKET, SO_PEERCRED, &credentials, &size) != 0) FailWithErrno("identify", "the peer");
  Peer peer{credentials.pid, credentials.uid};
  // The first call only asks for the size.
  size = 0;
  getsockopt(get(), SOL_SOCKET, SO_PEERGROUPS, nullptr, &size);
  peer.groups.resize(size / sizeof(gid_t));
  if (getsockopt(get(), SOL_SOCKET, SO_PEERGROUPS, peer.groups.data(), &size) != 0) peer.groups.clear();
  peer.groups.push_back(credentials.gid);
  return peer;
}

bool Socket::Send(Bytes bytes, int attached) const {
  while (!bytes.empty()) {
    iovec piece{const_cast<std::byte*>(bytes.data()), bytes.size()};
    msghdr message{.msg_iov = &piece, .msg_iovlen = 1};
    Attachment attachment;
    if (attached >= 0) {
      message.msg_control = attachment.bytes;
      message.msg_controllen = sizeof attachment.bytes;
      cmsghdr* header = CMSG_FIRSTHDR(&message);
      header->cmsg_len = CMSG_LEN(sizeof attached);
      header->cmsg_level = SOL_SOCKET;
      header->cmsg_type = SCM_RIGHTS;
      std::memcpy(CMSG_DATA(header), &attached, sizeof attached);
    }
    const ssize_t sent = sendmsg(get(), &message, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent >= 0) {
      bytes = bytes.subspan(sent);
      attached = -1;
    } else if (errno != EINTR && (errno != EAGAIN || !Poll(get(), POLLOUT, kStalledSeconds))) {
      return false;
    }
  }
  return true;
}

std::optional<size_t> Socket::Receive(std::span<std::byte> bytes, Descriptor& attached) const {
  iovec piece{bytes.data(), bytes.size()};
  Attachment attachment;
  msghdr message{
      .msg_iov = &piece, .msg_iovlen = 1, .msg_control = attachment.bytes, .msg_controllen = CMSG_LEN(sizeof(int))};
  const ssize_t received = recvmsg(get(), &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
  if (received < 0 && (errno == EAGAIN || errno == EINTR)) return 0;
  if (received <= 0) return std::nullopt;
  const cmsghdr* header = CMSG_FIRSTHDR(&message);
  if (header != nullptr && header->cmsg_type == SCM_RIGHTS && header->cmsg_len == CMSG_LEN(sizeof(int))) {
    int number = -1;
    std::memcpy(&number, CMSG_DATA(header), sizeof number);
    attached = Descriptor(number);
  }
  return received;
}

bool Socket::HasRoom() const { return Poll(get(), POLLOUT, 0); }

void Socket::Wait(double seconds) const { Poll(get(), POLLIN, seconds); }

void Socket::Shutdown() const { shutdown(get(), SHUT_RDWR); }

Listener::Listener(std::string path, uint32_t mode, std::optional<uint32_t> group)
    : path_(std::move(path)), descriptor_(NewSocket(SOCK_NONBLOCK)) {
  const sockaddr_un address = AddressOf(path_);
  RemoveStaleSocket(path_);
  // Nobody can connect before `listen`, so the permissions are in force from the first client on.
  if (bind(descriptor_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      (group && chown(path_.c_str(), -1, *group) != 0) || chmod(path_.c_str(), mode) != 0 ||
      listen(descriptor_.get(), SOMAXCONN) != 0) {
    FailWithErrno("listen on", path_);
  }
}

Listener::~Listener() { unlink(path_.c_str()); }

std::optional<Socket> Listener::Accept(double seconds) const {
  Poll(descriptor_.get(), POLLIN, seconds);
  Descriptor accepted(accept4(descriptor_.get(), nullptr, nullptr, SOCK_CLOEXEC));
  if (accepted) return Socket(std::move(accepted));
  // Without a free descriptor the client stays queued, and the next call would return at once.
  if (errno == EMFILE || errno == ENFILE) Poll(-1, 0, seconds);
  return std::nullopt;
}

}  // namespace triga::os
