// wait() passes over a child that was cloned with no exit signal, but only until that runs a program. So such a child
// stands in the middle, and starts the program as a child of its own. It then leaves, unless the orphan would come back
// to us, as it does to a container's first process: there it stays for as long as the program does.
#include "collect/unseen_child.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <cstring>

#include "collect/guard.h"
#include "collect/proc_files.h"

// glibc's other name for clone(), for which ThreadSanitizer does not stand in: that would crash the program.
extern "C" int __clone(int (*function)(void*), void* stack, int flags, void* argument, ...);  // NOLINT

namespace warpglass::collect {
namespace {

constexpr size_t kStackBytes = 64 << 10;
constexpr long kCloseRange = 436;  // older headers lack it

struct Range {
  uintptr_t start;
  uintptr_t end;
};

// The one in the middle may not allocate or lock, so all is made ready for it, just above its stack.
struct Orders {
  char* const* words;
  char* const* variables;
  int errors;
  bool stays;
  std::array<Range, 4096> memory;  // of which it would keep a copy, if it stays
};

struct Workspace {
  alignas(16) std::array<char, kStackBytes> program_stack;
  alignas(16) std::array<char, kStackBytes> middle_stack;
  Orders orders;
};

std::vector<char*> pointers_to(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

bool adopts_orphans() {
  int is_reaper = 0;
  return getpid() == 1 || (prctl(PR_GET_CHILD_SUBREAPER, &is_reaper) == 0 && is_reaper != 0);
}

// The large stretches of heap, around the workspace.
void list_memory(Workspace& workspace) {
  constexpr uintptr_t kSmallest = 1 << 20;
  const auto page = static_cast<uintptr_t>(sysconf(_SC_PAGESIZE));
  const auto ours = reinterpret_cast<uintptr_t>(&workspace);
  const uintptr_t after_ours = (ours + sizeof workspace + page - 1) / page * page;
  size_t count = 0;
  const auto add = [&](uintptr_t start, uintptr_t end) {
    if (end >= start + kSmallest && count < workspace.orders.memory.size())
      workspace.orders.memory[count++] = {start, end};
  };
  std::string maps = read_proc_file("/proc/self/maps");
  for (char *rest = nullptr, *line = strtok_r(maps.data(), "\n", &rest); line; line = strtok_r(nullptr, "\n", &rest)) {
    if (std::strstr(line, " rw-p 00000000 00:00 0") == nullptr) continue;
    const uintptr_t start = std::strtoull(line, &line, 16);
    const uintptr_t end = std::strtoull(line + 1, nullptr, 16);
    add(start, std::min(end, ours));
    add(std::max(start, after_ours), end);
  }
}

void keep_only(int errors) {
  dup2(errors, STDERR_FILENO);
  fcntl(STDERR_FILENO, F_SETFD, 0);
  if (syscall(kCloseRange, STDERR_FILENO + 1, ~0U, 0) != 0) {
    rlimit files{};
    getrlimit(RLIMIT_NOFILE, &files);
    for (rlim_t file = STDERR_FILENO + 1; file < std::min<rlim_t>(files.rlim_cur, 1 << 20); ++file)
      close(static_cast<int>(file));
  }
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO}) {
    close(stream);
    open("/dev/null", O_RDWR);
  }
}

int run_program(void* given) {
  const Orders& orders = static_cast<Workspace*>(given)->orders;
  execve(orders.words[0], orders.words, orders.variables);
  _exit(127);
}

int stand_in_the_middle(void* given) {
  Workspace& workspace = *static_cast<Workspace*>(given);
  setsid();
  keep_only(workspace.orders.errors);
  const pid_t program = __clone(run_program, workspace.program_stack.end(), CLONE_VM | CLONE_VFORK | SIGCHLD, given);
  if (program > 0 && workspace.orders.stays) {
    prctl(PR_SET_NAME, "wg-keeper");
    close(STDERR_FILENO);
    // The C library's own data may go too.
    for (const Range& range : workspace.orders.memory) {
      if (range.end != 0) syscall(SYS_madvise, range.start, range.end - range.start, MADV_DONTNEED);
    }
    syscall(SYS_wait4, program, nullptr, 0, nullptr);
  }
  syscall(SYS_exit, 0);
  __builtin_unreachable();
}

}  // namespace

int start_unseen(const std::vector<std::string>& command, const std::vector<std::string>& environment, int errors) {
  const std::vector<char*> words = pointers_to(command);
  const std::vector<char*> variables = pointers_to(environment);
  void* memory = mmap(nullptr, sizeof(Workspace), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return errno;
  Workspace& workspace = *static_cast<Workspace*>(memory);
  Orders& orders = workspace.orders;
  orders.words = words.data();
  orders.variables = variables.data();
  orders.errors = errors;
  orders.stays = adopts_orphans();
  if (orders.stays) list_memory(workspace);

  const SignalsBlocked blocked;
  // One that stays must not share our memory: we may give up privileges that it keeps.
  const int sharing = orders.stays ? 0 : CLONE_VM | CLONE_VFORK;
  const pid_t middle = __clone(stand_in_the_middle, workspace.middle_stack.end(), sharing, &workspace);
  const int error = middle < 0 ? errno : 0;
  if (middle > 0 && !orders.stays) waitpid(middle, nullptr, static_cast<int>(__WCLONE));
  munmap(memory, sizeof(Workspace));
  return error;
}

}  // namespace warpglass::collect
