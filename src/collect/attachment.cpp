#include "collect/attachment.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>
#include <utility>

#include "collect/capture.h"
#include "collect/guard.h"
#include "collect/lane.h"
#include "collect/proc_files.h"
#include "collect/settings.h"
#include "collect/static_program.h"
#include "spool/job.h"

namespace warpglass::collect {
namespace {

using spool::Spool;

constexpr size_t kMaxRememberedNames = 10'000;

struct Attachment {
  std::recursive_mutex mutex;
  std::map<std::pair<spool::Named, uint64_t>, std::string> names;
  size_t other_names = 0;  // than sites, which have a limit of their own
  bool tried = false;
  bool forked = false;
};

std::atomic<Spool*> current_spool = nullptr;
pid_t attached_pid = 0;

// Returns 0 or an errno.
int send_request(int connection, const spool::Request& request, int descriptor) {
  const timeval patience{2, 0};
  setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);

  iovec content{const_cast<spool::Request*>(&request), sizeof request};
  msghdr message{};
  message.msg_iov = &content;
  message.msg_iovlen = 1;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  if (descriptor >= 0) {
    message.msg_control = control.data();
    message.msg_controllen = control.size();
    cmsghdr* rights = CMSG_FIRSTHDR(&message);
    rights->cmsg_len = CMSG_LEN(sizeof(int));
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(rights), &descriptor, sizeof descriptor);
  }
  const sockaddr_un address = spool::socket_address(settings().socket);
  const bool sent = connect(connection, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 &&
                    sendmsg(connection, &message, MSG_NOSIGNAL) >= 0;
  return sent ? 0 : errno;
}

// By the environment that the process was started with: a program may change `MASTER_ADDR` and the like.
int64_t read_launcher_job() {
  const std::string environment = '\0' + read_proc_file("/proc/self/environ");
  const auto variable = [&](const char* name) -> const char* {
    const std::string start = '\0' + std::string(name) + '=';
    const size_t at = environment.find(start);
    return at == std::string::npos ? nullptr : &environment[at + start.size()];
  };
  const spool::Place place = spool::place_in_job({variable});
  return place.size > 1 ? place.job : 0;
}

// Anonymous memory: a file could fill a container's small /dev/shm, or stall with its disk.
Spool* hand_over_spool(int connection, int64_t launcher_job, int& error) {
  rlimit file_size{};
  const bool file_allowed = getrlimit(RLIMIT_FSIZE, &file_size) == 0 && file_size.rlim_cur >= sizeof(Spool);
  const int file = file_allowed ? static_cast<int>(syscall(SYS_memfd_create, "warpglass", 1 /* MFD_CLOEXEC */)) : -1;
  spool::Request request{spool::Request::kAttachFile, -1};
  void* memory = MAP_FAILED;
  if (file < 0) {
    request = {spool::Request::kAttachSegment, shmget(IPC_PRIVATE, sizeof(Spool), IPC_CREAT | SHM_NORESERVE | 0600)};
    memory = shmat(request.segment, nullptr, 0);
  } else if (ftruncate(file, sizeof(Spool)) == 0) {
    memory = mmap(nullptr, sizeof(Spool), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  }
  error = errno;
  if (memory != MAP_FAILED) {
    static_cast<Spool*>(memory)->protocol = spool::kProtocol;
    static_cast<Spool*>(memory)->launcher_job = launcher_job;
    error = send_request(connection, request, file);
  }
  if (file >= 0) close(file);
  if (memory != MAP_FAILED && error == 0) return static_cast<Spool*>(memory);
  if (memory != MAP_FAILED) munmap(memory, sizeof(Spool));
  if (request.segment >= 0) shmctl(request.segment, IPC_RMID, nullptr);
  return nullptr;
}

void forget_parent() {
  if (Spool* inherited = current_spool.exchange(nullptr)) munmap(inherited, sizeof(Spool));
  forget_thread_lane();
  Attachment& attachment = immortal<Attachment>();
  attachment.tried = false;
  attachment.forked = true;
  new (&attachment.mutex) std::recursive_mutex;  // its owner, by thread id, stayed in the parent
}

void attach(Attachment& attachment) {
  if (in_static_program()) {
    dprintf(STDERR_FILENO, "warpglass: process %d runs unrecorded: it is statically linked; link it without -static\n",
            getpid());
    return;
  }
  const int64_t start = spool::now();
  const SignalsBlocked blocked;
  const int64_t launcher_job = read_launcher_job();
  // The socket comes first: the spool can do without a descriptor, if only one is free.
  const int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
  int error = errno;
  Spool* spool = connection < 0 ? nullptr : hand_over_spool(connection, launcher_job, error);
  if (connection >= 0) close(connection);
  if (spool == nullptr) {
    // A server that has outlived `record` may fork for every request.
    if (attachment.forked && (error == ENOENT || error == ECONNREFUSED)) return;
    dprintf(STDERR_FILENO,
            "warpglass: process %d runs unrecorded: it cannot reach `warpglass record` (%s). That must be running on "
            "the same host, with %s visible\n",
            getpid(), std::strerror(error), settings().socket.c_str());
    return;
  }
  attached_pid = getpid();
  current_spool = spool;
  const spool::Place place = spool::rank_in_job();
  emit(spool::Started{getppid(), place.rank, place.size},
       read_proc_file("/proc/self/cmdline").substr(0, spool::kMaxText));
  for (const auto& [key, name] : attachment.names) emit(spool::Name{key.first, key.second}, name);
  if (window_is_held()) emit(spool::WindowEdge{true});
  report_delay(spool::Cause::kSetup, start);
}

[[gnu::constructor]] void register_handlers() {
  immortal<Attachment>();
  settings();
  pthread_atfork([] { state_mutex().lock(); }, [] { state_mutex().unlock(); }, forget_parent);
  std::atexit(announce_exit);
}

}  // namespace

std::recursive_mutex& state_mutex() { return immortal<Attachment>().mutex; }

Spool* attached_spool() {
  if (Spool* spool = current_spool.load(std::memory_order_acquire)) return spool;
  guarded([] {
    Attachment& attachment = immortal<Attachment>();
    const std::lock_guard lock(attachment.mutex);
    if (!std::exchange(attachment.tried, true) && !settings().socket.empty()) attach(attachment);
  });
  return current_spool;
}

void define_name(spool::Named kind, uint64_t id, std::string_view name) {
  emit(spool::Name{kind, id}, name);
  Attachment& attachment = immortal<Attachment>();
  const std::lock_guard lock(attachment.mutex);
  const bool is_site = kind == spool::Named::kSite;
  if (!is_site && attachment.other_names >= kMaxRememberedNames) return;
  if (attachment.names.insert_or_assign({kind, id}, std::string(name)).second && !is_site) ++attachment.other_names;
}

void announce_exit() {
  Spool* spool = current_spool;
  rusage usage{};
  if (spool == nullptr || getpid() != attached_pid || getrusage(RUSAGE_SELF, &usage) != 0) return;
  spool->usage = spool::usage_of(usage);
  spool->exiting = true;
}

}  // namespace warpglass::collect
