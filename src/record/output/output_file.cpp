#include "record/output/output_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <condition_variable>
#include <deque>
#include <filesystem>
#include <mutex>
#include <thread>

#include "base/error.h"
#include "base/file.h"
#include "base/units.h"
#include "record/output/size_keeper.h"
#include "spool/clock.h"

namespace warpglass::record {
namespace {

namespace fs = std::filesystem;

constexpr size_t kMaxWaitingBytes = size_t{64} << 20;
constexpr int64_t kStallPatienceNs = 10 * kSecond;

}  // namespace

bool is_being_written(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  return file && flock(file.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

void refuse_unwritable(const std::string& path, int error) {
  throw Error("cannot write {}: {}; choose another place with -o", path, errno_text(error));
}

void refuse_taken_name(const std::string& path, bool force) {
  if (fs::exists(fs::symlink_status(path)) && !force)
    throw Error("{} exists; replace it with -f, or choose another name with -o", path);
  throw Error(
      "{}.partial exists: another recording is writing it{}; choose another name with -o, for example with %p in it",
      path, force ? "" : ", or was killed and -f will replace it");
}

struct OutputFile::Shared {
  std::string path;
  std::string target;   // `path`, or what it links to
  std::string partial;  // empty when writing straight to a device or a pipe
  bool replace = false;
  Descriptor file;
  std::optional<SizeKeeper> size_keeper;

  std::mutex mutex;
  std::condition_variable changed;
  std::deque<std::string> waiting;
  size_t waiting_bytes = 0;
  int write_error = 0;
  bool started = false;
  std::function<std::string()> ending;
  bool making_ending = false;
  int64_t last_progress = 0;
  std::optional<Result> result;

  // With the mutex held. The thread starts late because `record` must fork its children first.
  static void wake(const std::shared_ptr<Shared>& self) {
    if (!std::exchange(self->started, true)) std::thread([self] { self->run(); }).detach();
    self->changed.notify_one();
  }

  void queue_ending(std::unique_lock<std::mutex>& lock) {
    making_ending = true;
    lock.unlock();
    std::string bytes = std::exchange(ending, {})();
    lock.lock();
    making_ending = false;
    last_progress = spool::now();
    waiting_bytes += bytes.size();
    waiting.push_back(std::move(bytes));
  }

  void run() {
    int error = 0;
    std::unique_lock lock(mutex);
    for (bool last = false; !last;) {
      changed.wait(lock, [&] { return ending || !waiting.empty(); });
      last = waiting.empty();
      if (last) queue_ending(lock);
      const std::string bytes = std::move(waiting.front());
      waiting.pop_front();
      lock.unlock();
      if (error == 0) error = size_keeper ? size_keeper->write(bytes, last) : write_all(file.get(), bytes);
      lock.lock();
      write_error = error;
      waiting_bytes -= bytes.size();
      last_progress = spool::now();
    }
    lock.unlock();
    size_keeper.reset();
    // Network file systems report a full disk only on close, of any copy of the descriptor.
    if (error == 0 && close(dup(file.get())) != 0) error = errno;
    Result outcome = put_in_place(error);
    file = {};
    lock.lock();
    result = std::move(outcome);
  }

  Result put_in_place(int failure) const {
    Result outcome{path, ""};
    std::error_code error;
    // A report that is cut short replaces nothing.
    const bool blocked = fs::exists(target, error) && (!replace || failure != 0);
    if (!partial.empty() && !blocked) fs::rename(partial, target, error);
    if (!partial.empty() && (blocked || error)) {
      outcome = {partial, fmt::format("could not move the report from {} to {}: {}", partial, path,
                                      blocked ? "another file has appeared there" : error.message())};
    }
    if (failure != 0) {
      outcome.problem = fmt::format(
          "could not write {}: {}. The program ran on, and the report is cut short; make room, or choose another "
          "place with -o",
          outcome.path, errno_text(failure));
    }
    return outcome;
  }
};

std::optional<OutputFile> OutputFile::create(const std::string& path, bool replace, std::optional<int64_t> max_bytes) {
  auto shared = std::make_shared<Shared>();
  shared->path = shared->target = path;
  shared->replace = replace;
  std::error_code error;
  const fs::file_status existing = fs::status(path, error);
  if (fs::is_other(existing)) {
    if (max_bytes) throw Error("--max-size needs a regular file, which {} is not; choose another name with -o", path);
    // Without O_NONBLOCK a pipe with no reader would hang here.
    shared->file = Descriptor(open(path.c_str(), O_WRONLY | O_CLOEXEC | O_NONBLOCK));
    if (!shared->file) refuse_unwritable(path, errno);
    fcntl(shared->file.get(), F_SETFL, 0);
    return OutputFile(shared);
  }
  if (fs::exists(fs::symlink_status(path, error)) && !replace) return std::nullopt;
  if (fs::is_directory(existing)) refuse_unwritable(path, EISDIR);
  if (fs::exists(existing) && access(path.c_str(), W_OK) != 0) refuse_unwritable(path, errno);
  if (fs::exists(existing) && fs::is_symlink(path, error)) shared->target = fs::canonical(path);

  shared->partial = shared->target + ".partial";
  if (replace && !is_being_written(shared->partial)) unlink(shared->partial.c_str());
  shared->file = Descriptor(open(shared->partial.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!shared->file && errno == EEXIST) return std::nullopt;
  if (!shared->file) refuse_unwritable(path, errno);
  flock(shared->file.get(), LOCK_EX | LOCK_NB);
  unlink(shorter_copy_path(shared->partial).c_str());  // of a run that was killed
  if (max_bytes) {
    shared->size_keeper.emplace(shared->partial, shared->file, *max_bytes, [self = shared.get()] {
      const std::lock_guard lock(self->mutex);
      self->last_progress = spool::now();
    });
  }
  OutputFile output(shared);
  // Another `record` may have finished under this name since we looked.
  if (replace || !fs::exists(path, error)) return output;
  output.discard();
  return std::nullopt;
}

bool OutputFile::append(std::string bytes, bool essential) {
  const std::lock_guard lock(shared_->mutex);
  if (!essential && shared_->waiting_bytes > kMaxWaitingBytes) return false;
  shared_->waiting_bytes += bytes.size();
  shared_->waiting.push_back(std::move(bytes));
  Shared::wake(shared_);
  return true;
}

int OutputFile::write_error() const {
  const std::lock_guard lock(shared_->mutex);
  return shared_->write_error;
}

void OutputFile::finish(std::function<std::string()> ending) {
  const std::lock_guard lock(shared_->mutex);
  shared_->ending = std::move(ending);
  shared_->last_progress = spool::now();
  Shared::wake(shared_);
}

void OutputFile::discard() {
  if (!shared_->partial.empty()) unlink(shared_->partial.c_str());
}

std::optional<OutputFile::Result> OutputFile::result() const {
  const std::lock_guard lock(shared_->mutex);
  if (shared_->result || shared_->making_ending || spool::now() - shared_->last_progress < kStallPatienceNs)
    return shared_->result;
  const std::string& path = shared_->partial.empty() ? shared_->path : shared_->partial;
  return Result{"", fmt::format("the disk has stalled: {} took no data for {}. The program ran on, and the report is "
                                "cut short; choose another place with -o",
                                path, format_duration(kStallPatienceNs))};
}

}  // namespace warpglass::record
