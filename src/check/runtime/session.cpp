#include "check/runtime/session.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/un.h>
#include <unwind.h>

#include <atomic>
#include <chrono>
#include <climits>
#include <memory>
#include <mutex>
#include <set>
#include <unordered_map>

#include "collect/cpu/python.h"

namespace warpglass::check::runtime {
namespace {

using collect::cpu::Memory;
using collect::cpu::PythonFrames;

constexpr size_t kMaxFrames = 48;
constexpr size_t kMaxStacks = 1 << 20;

struct Settings {
  Settings() {
    const char* path = std::getenv(kSocketVariable);
    const char* chosen = std::getenv(kToolsVariable);
    if (path == nullptr || chosen == nullptr) return;
    std::string_view(path).copy(address.sun_path, sizeof address.sun_path - 1);
    tools = std::strtoul(chosen, nullptr, 10) & kAllTools;
  }

  sockaddr_un address{AF_UNIX};
  ToolSet tools = 0;
  bool is_guards_only = std::getenv(kGuardsOnlyVariable) != nullptr;
  uint64_t token = std::chrono::steady_clock::now().time_since_epoch().count();  // tells a process from its exec
};

// Before the program can change its environment.
__attribute__((constructor)) void read_settings() { immortal<Settings>(); }

class Connection {
 public:
  Connection() {
    const sockaddr_un& address = immortal<Settings>().address;
    while (connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 && errno == EINTR) {
    }
  }
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() {
    close(socket_);
    errno = errno_;
  }

  int get() const { return socket_; }

 private:
  int errno_ = errno;
  int socket_ = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
};

struct Frames {
  std::array<uintptr_t, kMaxFrames> addresses;
  size_t count = 0;
  uint64_t hash = 0;

  void mix_in(uint64_t value) { hash = (hash ^ hash >> 31 ^ value) * 0x9E3779B97F4A7C15; }
};

struct Said {
  std::mutex mutex;
  std::unordered_map<uint64_t, uint32_t> stacks;
  std::set<std::string> gaps;
};

void add_native_frames(const Frames& frames, Message& stack) {
  const std::string program = program_path();
  for (size_t i = 0; i < frames.count; ++i) {
    Dl_info symbol{};
    link_map* binary = nullptr;
    if (dladdr1(reinterpret_cast<void*>(frames.addresses[i]), &symbol, reinterpret_cast<void**>(&binary),
                RTLD_DL_LINKMAP) == 0)
      continue;
    char* whole_path = binary->l_name[0] == '\0' ? nullptr : realpath(binary->l_name, nullptr);
    stack << (whole_path == nullptr ? program : whole_path) << frames.addresses[i] - binary->l_addr;
    std::free(whole_path);
  }
}

uint64_t python_stack_hash() {
  static std::atomic<bool> has_looked = false;
  if (!has_looked.exchange(true)) collect::cpu::look_for_python();
  Frames frames;
  for (PythonFrames frame(Memory::trusted()); !frame.done() && frames.count++ < kMaxFrames; frame.next())
    frames.mix_in(frame.instruction());
  return frames.hash;
}

void add_python_frames(Message& stack) {
  const auto text = std::make_unique<collect::cpu::Definitions::CodeText>();
  size_t count = 0;
  for (PythonFrames frame(Memory::trusted()); !frame.done() && count++ < kMaxFrames; frame.next()) {
    text->clear();
    frame.add_file(*text);
    stack << "" << frame.line() << text->view();
    text->clear();
    frame.add_function(*text);
    stack << text->view();
  }
}

}  // namespace

ToolSet tools() { return immortal<Settings>().tools; }
bool is_guards_only() { return immortal<Settings>().is_guards_only; }

std::string program_path() {
  std::string path(PATH_MAX, '\0');
  path.resize(std::max<ssize_t>(0, readlink("/proc/self/exe", path.data(), path.size())));
  return path;
}

Message message(Topic topic) {
  Message head;
  head << topic << getpid() << immortal<Settings>().token;
  return head;
}

void tell(const Message& message, int descriptor) { message.send(Connection().get(), descriptor); }

Message ask(const Message& message, int& descriptor) {
  const Connection connection;
  return message.send(connection.get()) ? Message::receive(connection.get(), descriptor) : Message();
}

uint32_t host_stack() {
  Frames frames;
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* into) {
        Frames& found = *static_cast<Frames*>(into);
        found.mix_in(found.addresses[found.count++] = _Unwind_GetIP(context) - 1);
        return found.count < kMaxFrames ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &frames);
  frames.mix_in(python_stack_hash());

  Said& said = immortal<Said>();
  {
    const std::lock_guard lock(said.mutex);
    if (const auto known = said.stacks.find(frames.hash); known != said.stacks.end()) return known->second;
    if (said.stacks.size() >= kMaxStacks) return 0;
  }
  // Not under our lock: this takes the loader's, and a library's constructor may call us.
  static std::atomic<uint32_t> last_id = 0;
  const uint32_t id = ++last_id;
  Message stack = message(Topic::kStack);
  add_native_frames(frames, stack << id);
  add_python_frames(stack);
  tell(stack);
  const std::lock_guard lock(said.mutex);
  return said.stacks.try_emplace(frames.hash, id).first->second;
}

void report(Kind kind, std::string_view detail, uint64_t address, uint64_t bytes, uint32_t slot) {
  if ((tools() & kMemory) == 0) return;
  const uint32_t stack = host_stack();
  tell(message(Topic::kHostFault) << kind << stack << detail << address << bytes << slot);
}

void report_gap(const std::string& sentence) {
  Said& said = immortal<Said>();
  const std::lock_guard lock(said.mutex);
  if (said.gaps.insert(sentence).second) tell(message(Topic::kGap) << sentence);
}

}  // namespace warpglass::check::runtime
