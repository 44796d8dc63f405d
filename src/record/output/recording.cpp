#include "record/output/recording.h"

#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "report/format.h"
#include "report/frame_codec.h"
#include "spool/clock.h"

namespace warpglass::record {
namespace {

std::string last_frames(const std::vector<Recording::Finisher>& finishers, std::string_view recording) {
  std::string bytes;
  report::Writer writer([&](const report::Frame& frame) { bytes += report::encode_frame(frame); });
  for (const Recording::Finisher& finisher : finishers) {
    try {
      finisher(writer);
    } catch (const std::exception& error) {
      const std::string message = fmt::format("the report's last tables could not be written: {}", error.what());
      writer.add(report::Notes::Row{report::kNull, "tables_unfinished", recording, message, 1});
    }
  }
  writer.flush();
  return bytes + report::encode_end_frame();
}

}  // namespace

std::string random_id() {
  std::random_device source;
  return fmt::format("{:08x}{:08x}", source(), source());
}

Recording::Recording(OutputFile file, Definitions definitions, const report::Recordings::Row& facts,
                     std::shared_ptr<int64_t> next_kernel_id)
    : file_(std::move(file)),
      definitions_(std::move(definitions)),
      facts_(facts),
      writer_([this](report::Frame frame) { store(std::move(frame)); }, std::move(next_kernel_id)) {
  writer_.send_full_frames_to([this](report::FrameBuilder rows) { store(std::move(rows)); });
  facts_.recording = id_;
  definitions_.set(facts_);
  file_.append(report::file_header(), true);
  definitions_.write_all(writer_);
  flush();
}

// Making a full frame takes longer than gathering its rows, so other threads do that, if any can be started.
template <class Encode>
void Recording::queue(const report::Table& table, size_t rows, Encode encode) {
  constexpr size_t kMostEncodings = 6;
  const bool full = rows >= report::kMaxFrameRows / 2;
  const std::launch policy = full ? std::launch::async | std::launch::deferred : std::launch::deferred;
  encodings_.push_back({std::async(policy, encode), static_cast<int64_t>(rows), table.key_columns > 0});
  append_encoded(kMostEncodings);
}

void Recording::store(report::Frame frame) {
  const auto held = std::make_shared<report::Frame>(std::move(frame));
  queue(*held->table, held->rows, [held] { return report::encode_frame(*held); });
}

void Recording::store(report::FrameBuilder rows) {
  const auto held = std::make_shared<report::FrameBuilder>(std::move(rows));
  queue(held->table(), held->rows(), [held] {
    int64_t unused_id = 0;
    return report::encode_frame(held->take(unused_id));
  });
}

void Recording::append_encoded(size_t left_waiting) {
  for (; !encodings_.empty(); encodings_.pop_front()) {
    Encoding& oldest = encodings_.front();
    const bool busy = oldest.bytes.wait_for(std::chrono::seconds(0)) == std::future_status::timeout;
    if (busy && encodings_.size() <= left_waiting) return;
    if (file_.append(oldest.bytes.get(), oldest.essential)) continue;
    count_loss(report::kNull, {"disk_stalled", "the disk stalled or was too slow; choose a faster place with -o"},
               oldest.rows);
  }
}

void Recording::flush() {
  writer_.flush();
  append_encoded(0);
}

void Recording::count_loss(int64_t process, const Note& note, int64_t lost) {
  // Some counts come from the spool, which the program may have written over.
  int64_t& total = losses_[{process, note.code}];
  total += std::clamp<int64_t>(lost, 0, INT64_MAX - total);
  definitions_.set(report::Notes::Row{process, note.code, id_, note.message, note.incomplete ? 1 : 0,
                                      total > 0 ? total : report::kNull});
}

void Recording::checkpoint(int64_t complete) {
  definitions_.write_changes(writer_);
  // Frames are written in the order of their tables, which puts this after the events that it vouches for.
  writer_.add(report::Clocks::Row{spool::now(), spool::clock_ns(CLOCK_REALTIME), complete});
  flush();
}

OutputFile Recording::finish() {
  flush();  // first, since it can add to the losses
  definitions_.set(facts_);
  definitions_.write_all(writer_);
  flush();
  file_.finish([finishers = std::move(finishers_), id = id_] { return last_frames(finishers, id); });
  return file_;
}

}  // namespace warpglass::record
