#pragma once

#include <cstdint>
#include <string>

// What keeps a process that hosts a vendor's code from harming others.
namespace triga::os {

/// The number of a user or a group, given its name or that number. Throws kInvalidArgument if there is none.
uint32_t UserId(const std::string& name);
uint32_t GroupId(const std::string& name);

bool IsRoot();

/// Becomes that user, with its groups, for good. Throws kFile unless the process is root or that user already.
void BecomeUser(uint32_t user);

enum class Programs : uint8_t { kDenied, kAllowed };

/// From now on, in every thread and child, the system calls that no driver needs fail with EPERM: those that use the
/// network, reach into other processes, or change the system. Returns false if the kernel has no seccomp filters.
bool DenyDangerousCalls(Programs programs);

}  // namespace triga::os
