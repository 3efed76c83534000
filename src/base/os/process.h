#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/os/descriptor.h"

namespace triga::os {

/// A helper program, started with one descriptor of ours. It is killed when this is destroyed.
///
/// It has its own process group, so that a terminal's Ctrl-C is for its parent to handle, and its standard output is
/// our standard error, so that it cannot spoil our results.
class ChildProcess {
 public:
  /// The first argument is the program's path. Throws kFile.
  ChildProcess(const std::vector<std::string>& arguments, int inherited);
  ChildProcess(const ChildProcess&) = delete;
  ~ChildProcess() { Kill(); }

  /// How it ended, such as "exited with status 1"; or nothing while it runs.
  const std::optional<std::string>& Ending();

  /// Returns once it has ended, or after `seconds`.
  void Await(double seconds);

  /// Ends it, unless it is already ending, and says how it ended.
  std::string Kill();

 private:
  int id_ = 0;
  std::optional<std::string> ending_;
};

/// In a ChildProcess: the descriptor that it was started with. Closes whatever else the parent let it inherit.
Descriptor TakeInheritedDescriptor();

int ProcessId();
int ParentProcessId();

/// Lets this process open as many descriptors as its hard limit allows.
void RaiseDescriptorLimit();

/// From the first call on, SIGINT and SIGTERM only make this true.
bool AskedToStop();

}  // namespace triga::os
