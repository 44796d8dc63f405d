#include "check/session/run.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/un.h>
#include <sys/wait.h>

#include <chrono>

#include "base/elf_file.h"
#include "base/error.h"
#include "base/temporary.h"
#include "check/device/embedded.h"
#include "check/session/checked_process.h"
#include "record/launch/preload.h"
#include "record/launch/program.h"
#include "record/launch/signal_relay.h"

namespace warpglass::check {
namespace {

// A log holds the launches of at least a tenth of a second.
constexpr int kPollPeriodMs = 20;

std::map<std::string, std::string> variables_for(const Options& options, const std::string& socket) {
  std::map<std::string, std::string> variables = {{kSocketVariable, socket},
                                                  {kToolsVariable, std::to_string(options.tools)}};
  if (kChecksPtx.empty())
    throw Error(
        "this Warpglass was built without a CUDA compiler; run `./dev build` again, which gets one, or put nvcc on the "
        "PATH");
  record::preload_only(kRuntimeFile, variables);
  if (options.guards_only) variables[kGuardsOnlyVariable] = "1";
  // These frameworks cut their tensors from large blocks, where an overrun meets no guard.
  if ((options.tools & (kMemory | kInit)) != 0) {
    for (const auto& [name, value] :
         {std::pair{"PYTORCH_NO_CUDA_MEMORY_CACHING", "1"}, {"XLA_PYTHON_CLIENT_ALLOCATOR", "platform"}}) {
      if (std::getenv(name) == nullptr) variables[name] = value;
    }
  }
  return variables;
}

uint64_t function_in(const std::string& binary, const std::string& name) {
  const Descriptor file(open(binary.c_str(), O_RDONLY | O_CLOEXEC));
  const off_t size = lseek(file.get(), 0, SEEK_END);
  void* image = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (image == MAP_FAILED) return 0;
  uint64_t address = 0;
  try {
    for (const ElfFile::Symbol& symbol :
         ElfFile({static_cast<const char*>(image), static_cast<size_t>(size)}).symbols()) {
      if (symbol.is_function && symbol.section != 0 && symbol.name == name) address = symbol.value;
    }
  } catch (const Error&) {
    address = 0;
  }
  munmap(image, size);
  return address;
}

class Server {
 public:
  Server(const Options& options, const std::string& path)
      : options_(options), socket_(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)) {
    sockaddr_un address{AF_UNIX};
    path.copy(address.sun_path, sizeof address.sun_path - 1);
    if (bind(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
        listen(socket_.get(), SOMAXCONN) != 0)
      throw Error("cannot listen at {}: {}; set TMPDIR to another folder", path, errno_text(errno));
  }

  int descriptor() const { return socket_.get(); }

  // Messages are taken one by one, in the order in which they were begun. False if there was none.
  bool serve_one() {
    const Descriptor connection(accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!connection) return false;
    const timeval patience{10, 0};  // with a process that is stopped
    for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
      setsockopt(connection.get(), SOL_SOCKET, option, &patience, sizeof patience);
    int passed = -1;
    Message message = Message::receive(connection.get(), passed);
    Descriptor descriptor(passed);
    if (message.is_read()) return true;
    const auto topic = static_cast<Topic>(message.number());
    const auto pid = static_cast<int64_t>(message.number());
    CheckedProcess& process =
        processes_.try_emplace({message.number(), pid}, pid, options_, rewriting_, binaries_).first->second;

    if (topic == Topic::kRewrite) {
      (Message() << rewriting_.rewrite(message, process.last_rewritten)).send(connection.get());
    } else if (topic == Topic::kSymbol) {
      const std::string binary = message.text();
      (Message() << function_in(binary, message.text())).send(connection.get());
    } else if (topic == Topic::kExport) {
      auto& exported = process.exports[message.number()];
      exported = {message.text(), std::move(descriptor)};
    } else if (topic == Topic::kImport) {
      (Message() << 0).send(connection.get(), exported_as(message.text()));
    } else {
      process.take(topic, message, descriptor);
    }
    return true;
  }

  void read_logs() {
    for (auto& [key, process] : processes_) process.notice_faults();
    for (int served = 0; served <= SOMAXCONN && serve_one();) ++served;
    for (auto& [key, process] : processes_) process.read_faults(false);
  }

  void finish(Results& results) {
    for (auto& [key, process] : processes_) process.finish(results);
  }

 private:
  int exported_as(const std::string& handle) const {
    for (const auto& [key, process] : processes_) {
      for (const auto& [slot, exported] : process.exports) {
        if (exported.first == handle) return exported.second.get();
      }
    }
    return -1;
  }

  const Options& options_;
  Descriptor socket_;
  Rewriting rewriting_{options_};
  record::Binaries binaries_;
  std::map<std::pair<uint64_t, int64_t>, CheckedProcess> processes_;  // by token, which is its start, and pid
};

}  // namespace

Results run(const Options& options) {
  using Clock = std::chrono::steady_clock;
  const PrivateFolder folder(PrivateFolder::Path::kPlain);
  const std::string socket = folder.path() + "/socket";
  record::Program program("", options.command, variables_for(options, socket));
  record::SignalRelay signals(program.pid());
  Server server(options, socket);

  const Clock::time_point start = Clock::now();
  if (const int error = program.release()) throw Error("{}", record::why_not_run(options.command[0], error));
  for (Clock::time_point next_reading = start; !program.has_ended();) {
    std::array<pollfd, 2> watched = {{{server.descriptor(), POLLIN, 0}, {signals.descriptor(), POLLIN, 0}}};
    poll(watched.data(), watched.size(), kPollPeriodMs);
    if (watched[1].revents != 0) signals.relay();
    server.serve_one();
    if (Clock::now() < next_reading) continue;
    server.read_logs();
    next_reading = Clock::now() + std::chrono::milliseconds(kPollPeriodMs);
  }

  Results results{options.command, options.tools};
  results.wall_ns = std::chrono::nanoseconds(Clock::now() - start).count();
  server.read_logs();
  const int status = program.collect().status;
  if (WIFSIGNALED(status)) {
    results.signal = WTERMSIG(status);
  } else {
    results.exit_code = WEXITSTATUS(status);
  }
  server.finish(results);
  return results;
}

}  // namespace warpglass::check
