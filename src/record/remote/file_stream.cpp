#include "record/remote/file_stream.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <charconv>
#include <functional>

#include "base/error.h"
#include "base/file.h"
#include "base/hash.h"

namespace warpglass::record {
namespace {

constexpr size_t kBlockBytes = 1 << 20;
constexpr std::string_view kEnd = "end";

void send_bytes(int stream, std::string_view bytes) {
  if (const int error = write_all(stream, bytes)) throw Error("the copy broke off: {}", errno_text(error));
}

// Returns their hash.
uint64_t read_blocks(const std::string& path, uint64_t hash, const std::function<void(uint64_t)>& on_size,
                     const std::function<void(std::string_view)>& on_block) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0) throw Error("cannot read {}: {}", path, errno_text(errno));
  const auto size = static_cast<uint64_t>(status.st_size);
  on_size(size);
  for (uint64_t offset = 0; offset < size; offset += kBlockBytes) {
    const size_t wanted = std::min<uint64_t>(kBlockBytes, size - offset);
    const std::string block = read_at(file.get(), offset, wanted);
    if (block.size() != wanted) throw Error("cannot read all of {}", path);
    hash = hash_bytes(block, hash);
    on_block(block);
  }
  return hash;
}

}  // namespace

void send_line(int stream, std::string_view line) { send_bytes(stream, std::string(line) + '\n'); }

void send_file(int stream, const std::string& path, const std::string& name) {
  const uint64_t hash = read_blocks(
      path, 0, [&](uint64_t size) { send_line(stream, fmt::format("{} {}", size, name)); },
      [&](std::string_view block) { send_bytes(stream, block); });
  send_line(stream, std::to_string(hash));
}

void send_end(int stream) { send_line(stream, kEnd); }

uint64_t hash_of_file(const std::string& path, uint64_t seed) {
  return read_blocks(path, seed, [](uint64_t) {}, [](std::string_view) {});
}

void StreamReader::fill() {
  std::array<char, 64 << 10> block;
  const ssize_t got = read(stream_, block.data(), block.size());
  if (got <= 0) throw Error("the copy broke off");
  buffer_.append(block.data(), got);
}

std::string StreamReader::line() {
  size_t end = 0;
  while ((end = buffer_.find('\n')) == std::string::npos) {
    if (buffer_.size() > kBlockBytes) throw Error("the copy is damaged");
    fill();
  }
  std::string text = buffer_.substr(0, end);
  buffer_.erase(0, end + 1);
  return text;
}

void StreamReader::skip_to_greeting() {
  while (!line().ends_with(kGreeting)) {
  }
}

std::optional<std::string> StreamReader::next_file() {
  const std::string head = line();
  if (head == kEnd) return std::nullopt;
  const auto [after, error] = std::from_chars(head.data(), head.data() + head.size(), left_);
  if (error != std::errc() || *after != ' ') throw Error("the copy is damaged");
  hash_ = 0;
  return head.substr(after + 1 - head.data());
}

std::string StreamReader::next_block() {
  if (left_ == 0) {
    if (line() != std::to_string(hash_)) throw Error("the copy is damaged");
    return "";
  }
  const size_t size = std::min<uint64_t>(kBlockBytes, left_);
  while (buffer_.size() < size) fill();
  std::string block = buffer_.substr(0, size);
  buffer_.erase(0, size);
  left_ -= size;
  hash_ = hash_bytes(block, hash_);
  return block;
}

}  // namespace warpglass::record
