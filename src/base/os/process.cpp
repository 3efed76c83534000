#include "base/os/process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstring>

#include "base/clock.h"
#include "base/os/folder.h"

namespace triga::os {
namespace {

constexpr int kInherited = 3;

/// A process that is stuck in a kernel driver survives SIGKILL, and must not take its parent with it.
constexpr double kKillSeconds = 2;

std::string Describe(int status) {
  if (WIFEXITED(status)) return fmt::format("exited with status {}", WEXITSTATUS(status));
  return fmt::format("{} (signal {}, {})", WTERMSIG(status) == SIGKILL ? "was killed" : "crashed", WTERMSIG(status),
                     strsignal(WTERMSIG(status)));
}

volatile std::sig_atomic_t asked_to_stop = 0;

}  // namespace

ChildProcess::ChildProcess(const std::vector<std::string>& arguments, int inherited) {
  std::vector<char*> pointers;
  for (const std::string& argument : arguments) pointers.push_back(const_cast<char*>(argument.c_str()));
  pointers.push_back(nullptr);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, inherited, kInherited);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  // In a program that has closed its standard error, number 2 is free or is one of our own descriptors.
  if (fcntl(STDERR_FILENO, F_GETFD) != 0) {
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  }
  posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  const int error = posix_spawn(&id_, pointers[0], &files, &attributes, pointers.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  errno = error;
  if (error != 0) FailWithErrno("start", arguments[0]);
}

const std::optional<std::string>& ChildProcess::Ending() {
  if (ending_) return ending_;
  int status = 0;
  const pid_t reaped = waitpid(id_, &status, WNOHANG);
  // An application that reaps all of its children leaves nothing to wait for.
  if (reaped != 0) ending_ = reaped == id_ ? Describe(status) : "ended";
  return ending_;
}

void ChildProcess::Await(double seconds) {
  for (const double until = Now() + seconds; !Ending() && Now() < until;) usleep(200);
}

std::string ChildProcess::Kill() {
  if (!Ending()) kill(id_, SIGKILL);
  Await(kKillSeconds);
  return ending_.value_or("is stuck in the kernel");
}

Descriptor TakeInheritedDescriptor() {
  for (const std::string& name : NamesInFolder("/proc/self/fd", "")) {
    if (const int number = std::atoi(name.c_str()); number > kInherited) close(number);
  }
  return Descriptor(fcntl(kInherited, F_SETFD, FD_CLOEXEC) == 0 ? kInherited : -1);
}

int ProcessId() { return getpid(); }
int ParentProcessId() { return getppid(); }

void RaiseDescriptorLimit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

bool AskedToStop() {
  [[maybe_unused]] static const bool installed = [] {
    for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int) { asked_to_stop = 1; });
    return true;
  }();
  return asked_to_stop != 0;
}

}  // namespace triga::os
