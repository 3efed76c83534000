#pragma once

#include "base/cancellation.h"
#include "base/function_ref.h"

// Lets an application end work of many stages, such as compiling and tuning, without each stage passing that on.
namespace triga {

struct PollCallback {
  bool (*wants_stop)(void* context) = nullptr;
  void* context = nullptr;
};

/// Does `work`, whose checks on this thread ask `poll` up to ten times a second. Once that says yes every check throws,
/// and so does this, with kCancelled, whatever the work made of the error.
void RunInterruptibly(PollCallback poll, FunctionRef<void()> work);

/// Throws kCancelled if this thread's work is to stop. A Cancellation that has a deadline checks this too.
void CheckInterruption();

/// For a run that has no Cancellation of its own. It ends the run only if this thread's work is to stop.
const Cancellation& ThreadCancellation();

}  // namespace triga
