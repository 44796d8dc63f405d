// A rank that has been started on another host than `record`'s runs itself again, under a `record` of its own.
//
// This runs before every other constructor (-z initfirst), so that none runs twice. The C library is not set up then:
// there is no `environ`, and nothing may allocate.
#include <alloca.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstring>
#include <string_view>

#include "spool/handshake.h"
#include "spool/job_variables.h"

namespace warpglass::collect::mpi {
namespace {

char* value_in(char* entry, std::string_view name) {
  return std::strncmp(entry, name.data(), name.size()) == 0 && entry[name.size()] == '=' ? entry + name.size() + 1
                                                                                         : nullptr;
}

char* value_of(char** environment, std::string_view name) {
  for (; *environment != nullptr; ++environment) {
    if (char* value = value_in(*environment, name)) return value;
  }
  return nullptr;
}

bool is_rank_away_from_home(char** environment) {
  const char* home = value_of(environment, spool::kHomeHostVariable);
  const char* socket = value_of(environment, spool::kSocketVariable);
  utsname host{};
  if (home == nullptr || socket == nullptr || uname(&host) != 0) return false;
  // A batch system may give each task a /tmp of its own.
  if (std::strcmp(host.nodename, home) == 0 && access(socket, F_OK) == 0) return false;
  return std::ranges::any_of(spool::kRankVariables, [&](const spool::RankVariables& variables) {
    return value_of(environment, variables.rank) != nullptr;
  });
}

// A launcher's own daemons are tasks to Slurm.
bool is_launcher(std::string_view file) {
  constexpr auto kDaemons = std::to_array<std::string_view>(
      {"/orted", "/prted", "/hydra_pmi_proxy", "/hydra_bstrap_proxy", "/srun", "/warpglass"});
  return std::ranges::any_of(kDaemons, [&](std::string_view name) { return file.ends_with(name); });
}

// Copies the entry for LD_PRELOAD without our libraries.
void copy_without_ours(const char* entry, char* copy) {
  const char* list = std::strchr(entry, '=') + 1;
  char* const first = std::copy(entry, list, copy);
  char* end = first;
  while (*list != '\0') {
    const std::string_view library(list, std::strcspn(list, ": "));
    list += library.size() + (list[library.size()] == '\0' ? 0 : 1);
    if (library.find("/libwarpglass_") != std::string_view::npos) continue;
    if (end != first) *end++ = ':';
    end = std::ranges::copy(library, end).out;
  }
  *end = '\0';
}

[[gnu::constructor]] void follow_to_this_host(int argc, char** argv, char** environment) {
  if (argv == nullptr || environment == nullptr || !is_rank_away_from_home(environment)) return;
  char* recorder = value_of(environment, spool::kRecorderVariable);
  std::array<char, PATH_MAX> file{};
  if (recorder == nullptr || readlink("/proc/self/exe", file.data(), file.size() - 1) <= 0) return;
  if (is_launcher(file.data())) return;

  auto** words = static_cast<char**>(alloca((argc + 4) * sizeof(char*)));
  words[0] = recorder;
  words[1] = const_cast<char*>(spool::kRankCommand);
  words[2] = file.data();
  std::copy_n(argv, argc + 1, words + 3);

  size_t count = 0;
  while (environment[count] != nullptr) ++count;
  auto** kept = static_cast<char**>(alloca((count + 1) * sizeof(char*)));
  char** end = kept;
  for (char** entry = environment; *entry != nullptr; ++entry) {
    if (value_in(*entry, spool::kHomeHostVariable) != nullptr) continue;
    *end = *entry;
    if (value_in(*entry, "LD_PRELOAD") != nullptr) {
      *end = static_cast<char*>(alloca(std::strlen(*entry) + 1));
      copy_without_ours(*entry, *end);
    }
    ++end;
  }
  *end = nullptr;
  execve(recorder, words, kept);  // if it fails, the collector says that the process runs unrecorded
}

}  // namespace
}  // namespace warpglass::collect::mpi
