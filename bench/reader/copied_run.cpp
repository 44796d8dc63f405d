#include "copied_run.h"

#include <fstream>

#include "base/error.h"
#include "base/hash.h"
#include "report/frame_codec.h"

namespace warpglass::bench {
namespace {

using namespace report;

int64_t shift_of(const Column& column, int64_t process) {
  if (column.type == Type::kId) return process << 28;
  const bool numbered = column.type == Type::kProcess || column.type == Type::kDevice;
  return numbered || column.name == "rank" || column.name == "pid" ? process : 0;
}

// Values are stored as differences from their column's minimum, so only the head changes.
std::string head_for(const FrameHead& head, int64_t process) {
  std::string bytes(sizeof head.prefix, '\0');
  for (const size_t count : {head.rows, head.shape_count, head.bounds.size()}) put_varint(bytes, count);
  for (size_t position = 0; position < head.bounds.size(); ++position) {
    const auto [min, max] = head.bounds[position];
    put_varint(bytes, min == kNull ? 0 : max - min + 1);
    if (min != kNull)
      put_varint(bytes, zigzag(min + shift_of(find_table(head.prefix.table)->columns[position], process)));
  }
  FramePrefix prefix = head.prefix;
  prefix.directory_size = static_cast<uint16_t>(bytes.size() - sizeof prefix);
  std::memcpy(bytes.data(), &prefix, sizeof prefix);
  prefix.head_checksum = static_cast<uint32_t>(hash_bytes(std::string_view(bytes).substr(kHeadChecksumEnd)));
  std::memcpy(bytes.data(), &prefix, sizeof prefix);
  return bytes;
}

}  // namespace

int64_t write_copied_run(const RunSize& size, const std::string& path) {
  std::vector<std::string> frames;
  Writer writer([&](const Frame& frame) { frames.push_back(encode_frame(frame)); });
  const int64_t events = write_training_run({.launches = size.launches / size.processes, .seed = size.seed}, writer);
  writer.flush();

  std::ofstream file(path, std::ios::binary);
  file << file_header();
  for (int64_t process = 0; process < size.processes; ++process) {
    for (const std::string_view frame : frames) {
      const std::optional<FrameHead> head = decode_head(frame);
      if (head && (process == 0 || head->prefix.table != Recordings::kTable.id))
        file << head_for(*head, process) << frame.substr(head->head_size());
    }
  }
  if (!(file << encode_end_frame()).flush()) throw Error("cannot write {}", path);
  return events * size.processes;
}

}  // namespace warpglass::bench
