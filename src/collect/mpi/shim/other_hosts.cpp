// A rank that has been started on another host than `record`'s runs itself again, under a `record` of its own.
//
// This runs before every other constructor (-z initfirst), so that none runs twice. The C library is not set up then:
// there is no `environ`, and nothing may allocate. Nor is a sanitizer in the program, which stands in for the string
// functions and most others. So nothing is called but syscall().
#include <alloca.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>

#include "spool/handshake.h"
#include "spool/job_variables.h"

namespace warpglass::collect::mpi {
namespace {

// What follows `prefix` in `text`; null if it begins otherwise.
template <class Char>
Char* after(Char* text, const char* prefix) {
  for (; *prefix != '\0'; ++text, ++prefix) {
    if (*text != *prefix) return nullptr;
  }
  return text;
}

bool equals(const char* text, const char* other) {
  const char* rest = after(text, other);
  return rest != nullptr && *rest == '\0';
}

size_t length_of(const char* text) {
  size_t length = 0;
  while (text[length] != '\0') ++length;
  return length;
}

char* value_in(char* entry, const char* name) {
  char* rest = after(entry, name);
  return rest != nullptr && *rest == '=' ? rest + 1 : nullptr;
}

char* value_of(char** environment, const char* name) {
  for (; *environment != nullptr; ++environment) {
    if (char* value = value_in(*environment, name)) return value;
  }
  return nullptr;
}

bool is_rank_away_from_home(char** environment) {
  const char* home = value_of(environment, spool::kHomeHostVariable);
  const char* socket = value_of(environment, spool::kSocketVariable);
  utsname host;  // NOLINT(cppcoreguidelines-pro-type-member-init): that would call memset
  if (home == nullptr || socket == nullptr || syscall(SYS_uname, &host) != 0) return false;
  // A batch system may give each task a /tmp of its own.
  if (equals(host.nodename, home) && syscall(SYS_faccessat, AT_FDCWD, socket, F_OK) == 0) return false;
  return std::ranges::any_of(spool::kRankVariables, [&](const spool::RankVariables& variables) {
    return value_of(environment, variables.rank) != nullptr;
  });
}

// A launcher's own daemons are tasks to Slurm.
bool is_launcher(const char* file) {
  static constexpr std::array kDaemons = {"orted", "prted",    "hydra_pmi_proxy", "hydra_bstrap_proxy",
                                          "srun",  "warpglass"};
  const char* name = file;
  for (; *file != '\0'; ++file) {
    if (*file == '/') name = file + 1;
  }
  return std::ranges::any_of(kDaemons, [&](const char* daemon) { return equals(name, daemon); });
}

// Copies the entry for LD_PRELOAD without our libraries.
void copy_without_ours(const char* entry, char* copy) {
  while (*entry != '=') *copy++ = *entry++;
  *copy++ = *entry++;
  char* const first = copy;
  while (*entry != '\0') {
    char* const before = copy;
    bool is_ours = false;
    if (copy != first) *copy++ = ':';
    for (; *entry != '\0' && *entry != ':' && *entry != ' '; *copy++ = *entry++)
      is_ours |= after(entry, "/libwarpglass_") != nullptr;
    if (is_ours) copy = before;
    if (*entry != '\0') ++entry;
  }
  *copy = '\0';
}

[[gnu::constructor]] void follow_to_this_host(int argc, char** argv, char** environment) {
  if (argv == nullptr || environment == nullptr || !is_rank_away_from_home(environment)) return;
  char* recorder = value_of(environment, spool::kRecorderVariable);
  auto* file = static_cast<char*>(alloca(PATH_MAX));
  const int64_t length = syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", file, PATH_MAX - 1);
  if (recorder == nullptr || length <= 0) return;
  file[length] = '\0';
  if (is_launcher(file)) return;

  auto** words = static_cast<char**>(alloca((argc + 4) * sizeof(char*)));
  words[0] = recorder;
  words[1] = const_cast<char*>(spool::kRankCommand);
  words[2] = file;
  for (int index = 0; index <= argc; ++index) words[3 + index] = argv[index];

  size_t count = 0;
  while (environment[count] != nullptr) ++count;
  auto** kept = static_cast<char**>(alloca((count + 1) * sizeof(char*)));
  char** end = kept;
  for (char** entry = environment; *entry != nullptr; ++entry) {
    if (value_in(*entry, spool::kHomeHostVariable) != nullptr) continue;
    *end = *entry;
    if (value_in(*entry, "LD_PRELOAD") != nullptr) {
      *end = static_cast<char*>(alloca(length_of(*entry) + 1));
      copy_without_ours(*entry, *end);
    }
    ++end;
  }
  *end = nullptr;
  syscall(SYS_execve, recorder, words, kept);  // if it fails, the collector says that the process runs unrecorded
}

}  // namespace
}  // namespace warpglass::collect::mpi
