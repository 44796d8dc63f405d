#include "record/output/size_keeper.h"

#include <algorithm>
#include <system_error>

#include "report/row_encoder.h"

namespace warpglass::record {
namespace {

using report::kNull;

// In eighths of the size: when a copy begins, what it aims at, and the most that it may come to.
constexpr uint64_t kNearlyFull = 7;
constexpr uint64_t kAim = 5;
constexpr uint64_t kLargestCopy = 6;

constexpr std::string_view kExcessExplanation =
    "the report may be larger than --max-size: most of it is call stacks and the names of threads and processes, which "
    "later events need; give a larger size";

report::StoredBytes followed_by(const report::StoredBytes& first, std::string_view rest) {
  return {first.size + rest.size(), [first, rest](uint64_t offset, size_t count) {
            return offset < first.size ? first.read(offset, count)
                                       : std::string(rest.substr(offset - first.size, count));
          }};
}

}  // namespace

SizeKeeper::SizeKeeper(std::string path, Descriptor& file, uint64_t max_bytes, std::function<void()> on_progress)
    : path_(std::move(path)), file_(file), max_bytes_(max_bytes), on_progress_(std::move(on_progress)) {}

int SizeKeeper::write(std::string_view bytes, bool last) try {
  size_ == 0 ? append(bytes) : write_frames(bytes, last);
  return 0;
} catch (const std::system_error& error) {
  return error.code().value();
} catch (const std::bad_alloc&) {
  return ENOMEM;
} catch (const report::Malformed&) {
  return EIO;  // it does not read back as it was written
}

void SizeKeeper::write_frames(std::string_view frames, bool last) {
  constexpr size_t kRoomForOwnRows = 1024;
  const auto fits = [&](size_t more) { return size_ + more + kRoomForOwnRows <= limit_; };
  if (last && fits(frames.size())) abandon_copy();
  if (copying_.valid() &&
      (!fits(frames.size()) || copying_.wait_for(std::chrono::seconds(0)) != std::future_status::timeout))
    adopt(copying_.get(), copying_until_);

  std::string bytes = as_cut(frames);
  if (!fits(bytes.size()) || (last && has_late_rows_)) {
    abandon_copy();
    adopt(copy_of(followed_by(bytes_of(file_, size_), bytes), !fits(bytes.size())), size_);
    return;
  }
  append(bytes);
  if (last || copying_.valid() || size_ < limit_ / 8 * kNearlyFull) return;
  copying_until_ = size_;
  copying_ = std::async(std::launch::async | std::launch::deferred,
                        [this, source = bytes_of(file_, size_)] { return copy_of(source, true); });
}

// Those who make the rows know nothing of the cut.
std::string SizeKeeper::as_cut(std::string_view frames) {
  std::string result;
  report::walk_frames(followed_by({}, frames), 0, [&](uint64_t offset, const report::FrameHead& head) {
    const std::string_view bytes = frames.substr(offset, head.frame_size());
    const uint16_t table = head.prefix.table;
    lists_windows_ |= table == report::Windows::kTable.id;
    if (table == report::Recordings::kTable.id) end_ = head.bounds[report::Recordings::end_ns].max;
    if (cut_ != kNull && (table == report::Recordings::kTable.id || table == report::Windows::kTable.id)) {
      const std::string_view body = bytes.substr(head.head_size());
      const std::string moved =
          report::frames_starting_at(decode_frame(*report::find_table(table), head, body, report::kAllColumns), cut_);
      // The next copy sees to a window that is wholly before the cut.
      has_late_rows_ |= moved.empty();
      result += moved.empty() ? bytes : moved;
      return;
    }
    if (cut_ != kNull && table == report::kEndTable && !lists_windows_ && end_ >= cut_)
      result += report::frame_of(report::Windows::Row{cut_, end_, kNull, cut_, end_});
    has_late_rows_ |= report::may_end_before(head, cut_);
    result += bytes;
  });
  return result;
}

void SizeKeeper::append(std::string_view bytes) {
  if (const int error = write_all(file_.get(), bytes)) throw std::system_error(error, std::generic_category());
  size_ += bytes.size();
}

SizeKeeper::Copy SizeKeeper::copy_of(const report::StoredBytes& bytes, bool shorten) const {
  report::Trimmer trimmer(bytes);
  const auto progress = [&] {
    if (abandoned_) throw std::system_error(ECANCELED, std::generic_category());
    on_progress_();
  };
  if (!shorten) return std::make_unique<ShorterCopy>(path_, trimmer, kNull, progress);
  const double eighth = static_cast<double>(max_bytes_) / 8;
  const auto bytes_from = [&](int64_t time) { return trimmer.event_bytes_from(time); };
  const double room = kAim * eighth - static_cast<double>(trimmer.lasting_bytes());
  // The estimate is poor for a frame whose rows crowd at its end.
  for (auto budget = static_cast<uint64_t>(std::max(eighth, room));; budget /= 4) {
    const bool hopeless = room < 0 || budget == 0;
    if (hopeless) trimmer.add_note({kNull, "max_size_exceeded", {}, kExcessExplanation, 0});
    const int64_t time = report::earliest_time_within(static_cast<double>(budget), bytes_from);
    Copy copy = std::make_unique<ShorterCopy>(path_, trimmer, time, progress);
    if (hopeless || copy->size() <= max_bytes_ / 8 * kLargestCopy) return copy;
  }
}

void SizeKeeper::adopt(Copy copy, uint64_t copied_until) {
  cut_ = copy->cut();
  has_late_rows_ = false;
  // Copying a report again for every frame would soon hold up the recording.
  limit_ = std::max(max_bytes_, copy->size() / kLargestCopy * 8);
  const report::StoredBytes old = bytes_of(file_, size_);
  report::walk_frames(old, copied_until, [&](uint64_t offset, const report::FrameHead& head) {
    copy->append(as_cut(old.read(offset, head.frame_size())));
    on_progress_();
  });
  file_ = copy->replace_report();
  size_ = copy->size();
}

void SizeKeeper::abandon_copy() {
  abandoned_ = true;
  if (copying_.valid()) copying_.wait();
  copying_ = {};
  abandoned_ = false;
}

}  // namespace warpglass::record
