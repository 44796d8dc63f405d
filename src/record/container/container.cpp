#include "record/container/container.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/temporary.h"
#include "base/text.h"
#include "record/away/delivery.h"
#include "record/away/installation.h"
#include "record/away/run_folder.h"
#include "record/container/host_files.h"
#include "record/launch/program.h"
#include "record/launch/signal_relay.h"
#include "record/output/recording.h"

namespace warpglass::record {
namespace {

namespace fs = std::filesystem;

constexpr const char* kMountedFolder = "/.warpglass-reports";
constexpr int kLookPeriodMs = 100;
constexpr int kLooksForAStart = 600;

Words engine_command(const ContainerRun& run, const fs::path& folder) {
  RunCommand::Additions needs = needs_of(run.options);
  needs.mounts.push_back({folder, kMountedFolder, true});
  Words program = far_record_words(kMountedFolder, run.words, run.program);
  program.insert(program.begin(), fs::path(kMountedRoot) / kProgramFile);
  return run.command.running(program, needs);
}

fs::path folder_for_reports(const fs::path& place, const std::string& id) {
  return place.lexically_normal() / fmt::format("warpglass-{}.container", id) / "reports";
}

// Any user in the container can write to the folder, and no other user here can reach it.
class Mailbox {
 public:
  Mailbox(const Options& options, const fs::path& folder, Delivery& delivery)
      : has_windows_(!options.windows.open_at_start() || options.windows.duration_ns),
        folder_(folder),
        delivery_(delivery) {}

  void create() const {
    const fs::path& path = folder_.path();
    if (mkdir(path.parent_path().c_str(), 0700) != 0 || mkdir(path.c_str(), 0777) != 0) refuse_unwritable(path, errno);
    chmod(path.c_str(), 0777);
  }

  const RunFolder& folder() const { return folder_; }

  void take_finished_windows() {
    if (!has_windows_ || folder_.ending()) return;
    for (size_t count = delivery_.reports().size(); take(false), count < delivery_.reports().size(); ++count)
      tell("wrote " + delivery_.reports()[count]);
  }

  void take_rest() {
    take(true);
    std::error_code ignored;
    if (!failed_) fs::remove_all(folder_.path().parent_path(), ignored);
  }

 private:
  void take(bool with_unfinished) try {
    constexpr size_t kBlockBytes = 1 << 20;
    for (const fs::path& report : failed_ ? std::vector<fs::path>() : folder_.reports(with_unfinished)) {
      const Descriptor file(open(report.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
      struct stat status{};
      if (!file || fstat(file.get(), &status) != 0) throw Error("cannot read it: {}", errno_text(errno));
      const auto size = static_cast<uint64_t>(status.st_size);
      uint64_t offset = 0;
      const auto read = [&] {
        std::string block = read_at(file.get(), offset, std::min<uint64_t>(kBlockBytes, size - offset));
        if (block.empty() && offset < size) throw Error("cannot read it");
        offset += block.size();
        return block;
      };
      if (size > 0) delivery_.take(read);
      if (unlink(report.c_str()) != 0) throw Error("cannot remove it: {}", errno_text(errno));
    }
  } catch (const Error& error) {
    failed_ = true;
    tell(fmt::format("the report stays in {}: {}", folder_.path().string(), error.what()));
  }

  const bool has_windows_;
  const RunFolder folder_;
  Delivery& delivery_;
  bool failed_ = false;
};

Outcome run_engine(const Words& command, Mailbox& mailbox, std::optional<HeldSignals>& held) {
  held.reset();  // or the engine would inherit that
  Program engine("", command, {});
  held.emplace();
  SignalRelay signals(engine.pid());
  mailbox.create();
  if (const int error = engine.release()) {
    tell(why_not_run(command.front(), error));
    return {error == ENOENT ? 127 : 126};
  }
  while (!engine.has_ended()) {
    pollfd signalled{signals.descriptor(), POLLIN, 0};
    poll(&signalled, 1, kLookPeriodMs);
    signals.relay();
    mailbox.take_finished_windows();
  }
  const int status = engine.collect().status;
  return WIFSIGNALED(status) ? Outcome{.signal = WTERMSIG(status)} : Outcome{WEXITSTATUS(status)};
}

[[noreturn]] void wait_in_background(Mailbox& mailbox) {
  setsid();
  const int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) dup2(nothing, stream);
  const RunFolder& folder = mailbox.folder();
  for (int i = 0; i < kLooksForAStart && !folder.is_running() && !folder.ending(); ++i) poll(nullptr, 0, kLookPeriodMs);
  for (; folder.is_running(); poll(nullptr, 0, kLookPeriodMs)) mailbox.take_finished_windows();
  mailbox.take_rest();
  _exit(0);
}

}  // namespace

Words dry_run(const ContainerRun& run) {
  const fs::path first = fs::absolute(OutputName(run.options.output, getpid()).path(1));
  return engine_command(run, folder_for_reports(first.parent_path(), "ID"));
}

Outcome record_in_container(const ContainerRun& run) {
  std::optional<HeldSignals> held;
  Delivery delivery(run.options, host_name());
  Mailbox mailbox(run.options, folder_for_reports(delivery.folder(), random_id()), delivery);
  const RunFolder& folder = mailbox.folder();
  Outcome outcome = run_engine(engine_command(run, folder.path()), mailbox, held);

  const bool succeeded = outcome.exit_code == 0 && outcome.signal == 0;
  const bool detached = run.command.engine != RunCommand::Engine::kApptainer && run.command.has("--detach", "-d");
  if (!folder.ending() && (folder.is_running() || (detached && succeeded))) {
    const pid_t child = fork();
    if (child == 0) {
      held.reset();
      wait_in_background(mailbox);
    }
    if (child > 0) delivery.leave_to_child();
    tell(child > 0 ? fmt::format("the container runs on; process {} will bring its report when it ends", child)
                   : fmt::format("the container runs on; its report will be in {}", folder.path().string()));
    return outcome;
  }
  if (!folder.has_started() && outcome.signal == 0 && find_program(run.command.engine_words.front())) {
    tell(fmt::format(
        "nothing was recorded, and the program has not run. If the message above is about {}: the image needs glibc {} "
        "or later and this machine's architecture, its user must be able to read Warpglass (chmod -R a+rX), and the "
        "engine must run on this machine",
        kMountedRoot, Installation::of_this_program().glibc_needed()));
  }
  mailbox.take_rest();
  outcome.reports = delivery.reports();
  return outcome;
}

}  // namespace warpglass::record
