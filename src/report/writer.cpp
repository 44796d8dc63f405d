#include "report/writer.h"

#include <fcntl.h>

#include <algorithm>
#include <atomic>
#include <cerrno>

#include "base/error.h"
#include "report/frame_codec.h"

namespace warpglass::report {

void Writer::add(const Table& table, const Key& key, const void* row) {
  FrameBuilder& builder = builder_of(table, key);
  builder.add(row);
  if (builder.full()) hand_over(builder);
}

FrameBuilder& Writer::builder_of(const Table& table, const Key& key) {
  auto& recent = recent_[table.id % recent_.size()];
  if (recent.second == nullptr || recent.first != key) recent = {key, &builders_.try_emplace(key, table).first->second};
  return *recent.second;
}

uint64_t Writer::next_generation() {
  static std::atomic<uint64_t> last = 0;
  return ++last;
}

void Writer::hand_over(FrameBuilder& builder) {
  generation_ = next_generation();
  const bool takes_ids = std::ranges::count(builder.table().columns, Storage::kSerial, &Column::storage) > 0;
  full_sink_&& builder.full() && !takes_ids ? full_sink_(builder.split_off()) : sink_(builder.take(*next_id_));
}

void Writer::flush() {
  for (auto& [key, builder] : builders_) {
    if (builder.rows() > 0) hand_over(builder);
  }
  builders_.clear();
  recent_ = {};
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
