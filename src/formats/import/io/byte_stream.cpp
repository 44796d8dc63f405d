#include "formats/import/io/byte_stream.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/error.h"

namespace warpglass::importer {
namespace {

constexpr size_t kBlockBytes = size_t{64} << 10;
constexpr size_t kLongestSignature = 8;
constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

}  // namespace

ByteStream ByteStream::open(const std::string& path, std::function<void()> on_read) {
  ByteStream stream;
  stream.file_ = Descriptor(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!stream.file_) throw Error("cannot open it: {}", errno_text(errno));
  stream.on_read_ = std::move(on_read);
  stream.decode_with(decompressor_for(stream.peek(kLongestSignature)));
  stream.decode_with(text_decoder_for(stream.peek(kLongestSignature)));
  if (stream.peek(kLongestSignature).starts_with(kByteOrderMark)) stream.skip(kByteOrderMark.size());
  return stream;
}

void ByteStream::decode_with(std::unique_ptr<Codec> codec) {
  if (!codec) return;
  auto inner = std::make_unique<ByteStream>(std::exchange(*this, ByteStream()));
  inner_ = std::move(inner);
  codec_ = std::move(codec);
}

size_t ByteStream::read_file(std::span<char> target) {
  if (on_read_) on_read_();
  for (;;) {
    const ssize_t got = ::read(file_.get(), target.data(), target.size());
    if (got >= 0) return got;
    if (errno != EINTR) throw Error("cannot read it: {}", errno_text(errno));
  }
}

// `target` has room for a block, so a codec that makes no progress has nothing more to give.
size_t ByteStream::produce(std::span<char> target) {
  if (ended_) return 0;
  std::span<char> room = target;
  if (!codec_) room = room.subspan(read_file(target));
  while (codec_ && room.size() == target.size()) {
    std::string_view input = inner_->peek(kLongestSignature);
    const size_t offered = input.size();
    codec_->decode(input, room);
    inner_->skip(offered - input.size());
    if (input.size() == offered) break;
  }
  ended_ = room.size() == target.size();
  cut_ = ended_ && codec_ && !codec_->at_end();
  return target.size() - room.size();
}

std::string_view ByteStream::peek(size_t size) {
  while (ahead_.size() - taken_ < size && !ended_) {
    ahead_.erase(0, std::exchange(taken_, 0));
    const size_t filled = ahead_.size();
    ahead_.resize(std::max(size, filled + kBlockBytes));
    ahead_.resize(filled + produce(std::span(ahead_).subspan(filled)));
  }
  return std::string_view(ahead_).substr(taken_);
}

size_t ByteStream::read(std::span<char> target) {
  std::span<char> room = target;
  while (!room.empty()) {
    size_t got = 0;
    if (taken_ == ahead_.size() && room.size() >= kBlockBytes) {
      got = produce(room);
    } else {
      got = peek(1).copy(room.data(), room.size());
      skip(got);
    }
    if (got == 0) break;
    room = room.subspan(got);
  }
  return target.size() - room.size();
}

bool ByteStream::copy(uint64_t size, const std::function<void(std::string_view)>& take) {
  while (size > 0) {
    const std::string_view piece = peek(1).substr(0, size);
    if (piece.empty()) return false;
    take(piece);
    skip(piece.size());
    size -= piece.size();
  }
  return true;
}

}  // namespace warpglass::importer
