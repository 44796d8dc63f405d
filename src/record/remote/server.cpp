#include "record/remote/server.h"

#include <fcntl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <filesystem>
#include <functional>
#include <sstream>

#include "base/error.h"
#include "base/hash.h"
#include "base/text.h"
#include "base/units.h"
#include "base/version.h"
#include "record/away/installation.h"
#include "record/away/run_folder.h"
#include "record/launch/child.h"
#include "record/output/recording.h"
#include "record/remote/file_stream.h"

namespace warpglass::record {
namespace {

namespace fs = std::filesystem;

constexpr const char* kFolderVariable = "WARPGLASS_REMOTE_DIR";

std::string for_sh(const std::string& word) { return shell_join(std::vector{word}); }

std::string name_by_content(const Installation& ours) {
  uint64_t hash = 0;
  for (const std::string& file : ours.files()) hash = hash_of_file(ours.root / file, hash_bytes(file, hash));
  return fmt::format("{}-{:016x}", version(), hash);
}

struct Facts {
  std::string system;  // as in "Linux x86_64"
  std::string libc;    // as in "glibc 2.28"
  bool has_copy;
  std::string folder;
};

Facts ask_facts(const Ssh& ssh, const std::string& name) {
  const char* chosen = std::getenv(kFolderVariable);
  const std::string folder = chosen == nullptr || *chosen == '\0'
                                 ? R"("${XDG_CACHE_HOME:-$HOME/.cache}/warpglass")"
                                 : for_sh(RemotePlace::parse(std::string("h:") + chosen).path);
  const auto [status, text] = output_of(ssh.running(fmt::format(
      R"sh(d={}; case $d in /*) ;; *) d=$PWD/$d;; esac; test -x "$d"/{}/{}; absent=$?; )sh"
      R"sh(printf '%s\n' {} "$(uname -sm)" "$(getconf GNU_LIBC_VERSION 2>/dev/null)" $absent; printf %s "$d")sh",
      folder, for_sh(name), kProgramFile, kGreeting)));
  const size_t start = text.find(std::string(kGreeting) + '\n');
  if (status != 0 || start == std::string::npos) {
    throw Error("cannot run commands on {0}; see that `ssh {0} true` works. WARPGLASS_SSH can give ssh more options",
                ssh.destination());
  }
  std::istringstream lines(text.substr(start + kGreeting.size() + 1));
  const auto next = [&](char end) {
    std::string line;
    std::getline(lines, line, end);
    return line;
  };
  return {next('\n'), next('\n'), next('\n') == "0", next('\0')};
}

// Even with a copy there: machines of several kinds may share a home folder.
void check_fit(const Facts& facts, const Installation& ours, const std::string& destination) {
  utsname here{};
  uname(&here);
  if (const std::string system = fmt::format("{} {}", here.sysname, here.machine); facts.system != system) {
    throw Error(
        "{0} is {1}, and this Warpglass is for {2}. Unpack the bundle for that machine there, run its `warpglass "
        "record` through ssh, and copy the report here: reports open on any machine",
        destination, facts.system, system);
  }
  // With no answer, running the program will tell.
  constexpr std::string_view kGlibc = "glibc ";
  if (!facts.libc.starts_with(kGlibc)) return;
  if (const std::string needed = ours.glibc_needed(); is_older(facts.libc.substr(kGlibc.size()), needed)) {
    throw Error("{} has {}, and this Warpglass needs {}; {}", destination, facts.libc, needed,
                ours.is_bundle ? "use a newer system, or a container with one"
                               : "use the bundle, which `./dev bundle` builds for old systems");
  }
}

int run_with_input(const std::vector<std::string>& command, const std::function<void(int)>& write) {
  auto [from_us, to_child] = make_pipe();
  Child child(command, {{from_us.get(), Child::kNothing, Child::kOurs}});
  from_us = {};
  const auto on_broken_pipe = signal(SIGPIPE, SIG_IGN);
  try {
    write(to_child.get());
  } catch (const Error& error) {
    if (errno != EPIPE) tell(error.what());  // for that, the other end has given the reason
  }
  signal(SIGPIPE, on_broken_pipe);
  to_child = {};
  return child.wait();
}

// A draft becomes the copy by one rename, so a copy is always whole, and runs that make one at once do not meet.
void make_copy(const Ssh& ssh, const Installation& ours, const std::string& copy) {
  constexpr int kCannotRun = 126;
  const std::vector<std::string> files = ours.files();
  double bytes = 0;
  for (const std::string& file : files) bytes += static_cast<double>(fs::file_size(ours.root / file));
  tell(fmt::format("copying Warpglass ({}) to {}:{}, once", format_bytes(bytes), ssh.destination(), copy));

  const std::string draft = fmt::format("{}.{}.draft", copy, random_id());
  const std::string program = draft + '/' + kProgramFile;
  const auto or_give_up = [&](const std::string& script) {
    return ssh.running(fmt::format("umask 077; {} || {{ s=$?; rm -rf {}; exit $s; }}", script, for_sh(draft)));
  };
  // The program takes in the rest, once it has what it links.
  int status = 0;
  std::vector<std::string> rest;
  for (const std::string& file : files) {
    if (file != kProgramFile && fs::path(file).parent_path() != "lib/warpglass") {
      rest.push_back(file);
    } else if (status == 0) {
      const fs::path path = fs::path(draft) / file;
      const Descriptor content(open((ours.root / file).c_str(), O_RDONLY | O_CLOEXEC));
      const std::string script =
          fmt::format(R"sh(mkdir -p {0} && cat >{1} && test $(wc -c <{1}) = {2} && chmod 700 {1})sh",
                      for_sh(path.parent_path()), for_sh(path), fs::file_size(ours.root / file));
      status = Child(or_give_up(script), {{content.get(), Child::kNothing, Child::kOurs}}).wait();
    }
  }
  if (status == 0) {
    const std::vector<std::string> receive = {program, kFarCommand, "receive", draft, copy};
    status = run_with_input(or_give_up(shell_join(receive)), [&](int stream) {
      for (const std::string& file : rest) send_file(stream, ours.root / file, file);
      send_end(stream);
    });
  }
  if (status == kCannotRun || status == kCannotRun + 1) {
    throw Error(
        "this Warpglass does not run on {}. It needs glibc {}{}, and a folder where programs may run: {} names one",
        ssh.destination(), ours.glibc_needed(),
        ours.is_bundle ? "" : " and this machine's libraries, unlike the bundle of `./dev bundle`", kFolderVariable);
  }
  if (status != 0) {
    throw Error("could not copy Warpglass to {}; make room there, or name another folder in {}", ssh.destination(),
                kFolderVariable);
  }
}

}  // namespace

Server::Server(const std::string& destination) : ssh_(destination) {
  const Installation ours = Installation::of_this_program();
  const std::string name = name_by_content(ours);
  const Facts facts = ask_facts(ssh_, name);
  check_fit(facts, ours, destination);
  folder_ = facts.folder;
  copy_ = folder_ + '/' + name;
  if (!facts.has_copy) make_copy(ssh_, ours, copy_);
}

std::string Server::warpglass(std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(), {"exec", copy_ + '/' + kProgramFile});
  return shell_join(arguments);
}

void receive_installation(const std::string& draft, const std::string& target) {
  StreamReader stream(STDIN_FILENO);
  while (const std::optional<std::string> name = stream.next_file()) {
    const fs::path path = fs::path(draft) / *name;
    fs::create_directories(path.parent_path());
    const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0700));
    int error = file ? 0 : errno;
    for (std::string block; error == 0 && !(block = stream.next_block()).empty();) error = write_all(file.get(), block);
    if (error == 0 && fsync(file.get()) != 0) error = errno;
    if (error != 0) throw Error("cannot write {}: {}", path.string(), errno_text(error));
  }
  if (rename(draft.c_str(), target.c_str()) == 0) return;
  const int error = errno;
  if (!fs::exists(fs::path(target) / kProgramFile))
    throw Error("cannot make {}: {}; remove what is there", target, errno_text(error));
  std::error_code ignored;
  fs::remove_all(draft, ignored);  // another run was quicker
}

}  // namespace warpglass::record
