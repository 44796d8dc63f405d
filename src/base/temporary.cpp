#include "base/temporary.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <filesystem>

#include "base/error.h"

namespace warpglass {
namespace {

constexpr std::array kEndingSignals = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};

std::string temporary_root() {
  const char* folder = std::getenv("TMPDIR");
  return folder != nullptr && *folder != '\0' ? folder : "/tmp";
}

std::string name_pattern() { return temporary_root() + "/warpglass-XXXXXX"; }

}  // namespace

void refuse_temporary_space(int error) {
  throw Error("cannot write a temporary file in {}: {}; set TMPDIR to a folder with room", temporary_root(),
              errno_text(error));
}

HeldSignals::HeldSignals() {
  sigset_t held;
  sigemptyset(&held);
  for (const int signal : kEndingSignals) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    if (action.sa_handler != SIG_IGN) sigaddset(&held, signal);  // a blocked signal is kept even if it is ignored
  }
  pthread_sigmask(SIG_BLOCK, &held, &before_);
}

HeldSignals::~HeldSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

void HeldSignals::check() const {
  sigset_t pending;
  sigpending(&pending);
  for (const int signal : kEndingSignals) {
    if (sigismember(&pending, signal) == 1 && sigismember(&before_, signal) == 0) throw Error("interrupted");
  }
}

TemporaryFile::TemporaryFile(const std::function<void(const std::string&)>& while_named) {
  const HeldSignals held;
  std::string name = name_pattern();
  file_ = Descriptor(mkostemp(name.data(), O_CLOEXEC));
  if (!file_) refuse_temporary_space(errno);
  try {
    if (while_named) while_named(name);
  } catch (...) {
    unlink(name.c_str());
    throw;
  }
  unlink(name.c_str());
}

void TemporaryFile::append(std::string_view bytes) {
  if (const int error = write_all(file_.get(), bytes)) refuse_temporary_space(error);
  size_ += bytes.size();
}

void TemporaryFile::read(uint64_t offset, void* target, size_t size) const {
  if (pread(file_.get(), target, size, static_cast<off_t>(offset)) != static_cast<ssize_t>(size)) {
    throw Error("cannot read a temporary file in {} again: {}", temporary_root(), errno_text(errno));
  }
}

std::string TemporaryFile::path() const { return fmt::format("/proc/self/fd/{}", file_.get()); }

PrivateFolder::PrivateFolder(Path path) : path_(name_pattern()) {
  const bool is_plain = path_.starts_with('/') && path_.size() < 81 && path_.find_first_of(" :\"'$\\") == path_.npos;
  if (path == Path::kPlain && !is_plain) path_ = "/tmp/warpglass-XXXXXX";
  if (mkdtemp(path_.data()) == nullptr) refuse_temporary_space(errno);
}

PrivateFolder::~PrivateFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace warpglass
