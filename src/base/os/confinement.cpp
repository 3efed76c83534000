#include "base/os/confinement.h"

#include <grp.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pwd.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <vector>

#include "base/error.h"
#include "base/os/descriptor.h"
#include "base/whole_number.h"

namespace triga::os {
namespace {

#if defined(__x86_64__)
constexpr uint32_t kArchitecture = AUDIT_ARCH_X86_64;
#elif defined(__aarch64__)
constexpr uint32_t kArchitecture = AUDIT_ARCH_AARCH64;
#else
#error "Name this architecture's AUDIT_ARCH here."
#endif

/// Numbers from here on are the x32 aliases of the calls below.
constexpr uint32_t kFirstAliasedCall = 0x40000000;

constexpr uint32_t kDeniedCalls[] = {
    // Other processes.
    SYS_ptrace, SYS_process_vm_readv, SYS_process_vm_writev, SYS_process_madvise, SYS_kcmp, SYS_tkill, SYS_pidfd_open,
    SYS_pidfd_getfd, SYS_pidfd_send_signal,
    // Identity and namespaces.
    SYS_setuid, SYS_setgid, SYS_setreuid, SYS_setregid, SYS_setresuid, SYS_setresgid, SYS_setgroups, SYS_unshare,
    SYS_setns, SYS_chroot, SYS_pivot_root,
    // The system.
    SYS_mount, SYS_umount2, SYS_fsopen, SYS_fsmount, SYS_fspick, SYS_move_mount, SYS_open_tree, SYS_mknodat, SYS_swapon,
    SYS_swapoff, SYS_reboot, SYS_kexec_load, SYS_kexec_file_load, SYS_init_module, SYS_finit_module, SYS_delete_module,
    SYS_settimeofday, SYS_clock_settime, SYS_clock_adjtime, SYS_adjtimex, SYS_sethostname, SYS_setdomainname, SYS_acct,
    SYS_quotactl, SYS_syslog, SYS_open_by_handle_at,
#if defined(__x86_64__)
    SYS_mknod, SYS_iopl, SYS_ioperm,
#endif
    // Wide doors into the kernel. A ring would also bypass this filter.
    SYS_bpf, SYS_perf_event_open, SYS_userfaultfd, SYS_io_uring_setup, SYS_keyctl, SYS_add_key, SYS_request_key};

/// A classic BPF program over seccomp_data. Between rules the accumulator holds the call's number.
class Filter {
 public:
  Filter() {
    Load(offsetof(seccomp_data, arch));
    Jump(BPF_JEQ, kArchitecture, 1, 0);
    Return(kDeny);
    Load(offsetof(seccomp_data, nr));
    Jump(BPF_JGE, kFirstAliasedCall, 0, 1);
    Return(kDeny);
  }

  void Deny(uint32_t call) {
    Jump(BPF_JEQ, call, 0, 1);
    Return(kDeny);
  }

  /// Allows `call` only if its first argument is one of two values.
  void AllowOnly(uint32_t call, uint32_t value, uint32_t other_value) {
    Jump(BPF_JEQ, call, 0, 5);
    Load(offsetof(seccomp_data, args));
    Jump(BPF_JEQ, value, 2, 0);
    Jump(BPF_JEQ, other_value, 1, 0);
    Return(kDeny);
    Return(SECCOMP_RET_ALLOW);
  }

  /// Denies `call` if its second argument is `value`, and allows it otherwise.
  void DenyRequest(uint32_t call, uint32_t value) {
    Jump(BPF_JEQ, call, 0, 4);
    Load(offsetof(seccomp_data, args) + sizeof(uint64_t));
    Jump(BPF_JEQ, value, 0, 1);
    Return(kDeny);
    Return(SECCOMP_RET_ALLOW);
  }

  bool Install() {
    Return(SECCOMP_RET_ALLOW);
    const sock_fprog program{static_cast<uint16_t>(code_.size()), code_.data()};
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC, &program) == 0;
  }

 private:
  static constexpr uint32_t kDeny = SECCOMP_RET_ERRNO | EPERM;

  void Load(uint32_t offset) { code_.push_back({BPF_LD | BPF_W | BPF_ABS, 0, 0, offset}); }
  void Return(uint32_t action) { code_.push_back({BPF_RET | BPF_K, 0, 0, action}); }
  void Jump(uint16_t test, uint32_t value, uint8_t skip_if_true, uint8_t skip_if_false) {
    code_.push_back({static_cast<uint16_t>(BPF_JMP | test | BPF_K), skip_if_true, skip_if_false, value});
  }

  std::vector<sock_filter> code_;
};

uint32_t ParseId(std::string_view kind, const std::string& text) {
  const std::optional<uint32_t> id = WholeNumber<uint32_t>(text);
  if (!id) InvalidArgument("there is no {} \"{}\"", kind, text);
  return *id;
}

}  // namespace

uint32_t UserId(const std::string& name) {
  const passwd* user = getpwnam(name.c_str());
  return user != nullptr ? user->pw_uid : ParseId("user", name);
}

uint32_t GroupId(const std::string& name) {
  const group* found = getgrnam(name.c_str());
  return found != nullptr ? found->gr_gid : ParseId("group", name);
}

bool IsRoot() { return geteuid() == 0; }

void BecomeUser(uint32_t user) {
  if (geteuid() == user) return;
  const passwd* entry = getpwuid(user);
  if (entry == nullptr) InvalidArgument("there is no user {}", user);
  const std::string name = entry->pw_name;
  const gid_t group = entry->pw_gid;
  if (initgroups(name.c_str(), group) != 0 || setgid(group) != 0 || setuid(user) != 0) {
    FailWithErrno("become the user", name);
  }
}

bool DenyDangerousCalls(Programs programs) {
  const auto self = static_cast<uint32_t>(getpid());
  Filter filter;
  // First, because it is the call that drivers make most. TIOCSTI would type into the application's terminal.
  filter.DenyRequest(SYS_ioctl, TIOCSTI);
  filter.AllowOnly(SYS_socket, AF_UNIX, AF_NETLINK);
  filter.AllowOnly(SYS_prlimit64, 0, self);
  for (const uint32_t call : {SYS_kill, SYS_tgkill, SYS_rt_sigqueueinfo, SYS_rt_tgsigqueueinfo}) {
    filter.AllowOnly(call, self, self);
  }
  for (const uint32_t call : kDeniedCalls) filter.Deny(call);
  if (programs == Programs::kDenied) {
    filter.Deny(SYS_execve);
    filter.Deny(SYS_execveat);
  }
  return filter.Install();
}

}  // namespace triga::os
