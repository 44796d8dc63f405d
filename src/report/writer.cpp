#include "report/writer.h"

#include <fcntl.h>

#include <atomic>
#include <cerrno>

#include "base/error.h"
#include "report/frame_codec.h"

namespace warpglass::report {

void Writer::add(const Table& table, const Key& key, const void* row) {
  FrameBuilder& builder = builders_.try_emplace(key, table).first->second;
  builder.add(row);
  if (builder.full()) hand_over(builder);
}

void Writer::add(const Table& table, int64_t process, const void* row, Hint& hint) {
  if (hint.generation == generation_) [[likely]] {
    hint.builder->add_with_shape(row, hint.shape);
  } else {
    FrameBuilder& builder = builders_.try_emplace({table.id, process, false}, table).first->second;
    builder.add(row);
    hint = {generation_, &builder, builder.latest_shape()};
  }
  if (hint.builder->full()) hand_over(*hint.builder);
}

uint64_t Writer::next_generation() {
  static std::atomic<uint64_t> last = 0;
  return ++last;
}

void Writer::hand_over(FrameBuilder& builder) {
  generation_ = next_generation();
  sink_(builder.take(*next_id_));
}

void Writer::flush() {
  for (auto& [key, builder] : builders_) {
    if (builder.rows() > 0) hand_over(builder);
  }
  builders_.clear();
}

FileWriter::FileWriter(std::string path)
    : Writer([this](const Frame& frame) { write(encode_frame(frame)); }),
      path_(std::move(path)),
      file_(open(path_.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)) {
  if (!file_) throw Error("cannot create {}: {}", path_, errno_text(errno));
  write(file_header());
}

void FileWriter::finish() {
  flush();
  write(encode_end_frame());
}

void FileWriter::write(std::string_view bytes) {
  if (const int error = write_all(file_.get(), bytes)) throw Error("cannot write {}: {}", path_, errno_text(error));
}

}  // namespace warpglass::report
