#include "report/writer.h"

#include <fcntl.h>

#include <cerrno>

#include "base/error.h"
#include "report/frame_codec.h"

namespace warpglass::report {

void Writer::add(const Table& table, const Key& key, const void* row) {
  FrameBuilder& builder = builders_.try_emplace(key, table).first->second;
  builder.add(row);
  if (builder.full()) sink_(builder.take(*next_id_));
}

void Writer::flush() {
  for (auto& [key, builder] : builders_) {
    if (builder.rows() > 0) sink_(builder.take(*next_id_));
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
