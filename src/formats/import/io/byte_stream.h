#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/file.h"
#include "formats/import/io/codec.h"

namespace warpglass::importer {

// A file's content from front to back: unpacked, and if it is text, in UTF-8 without a byte-order mark. Throws Error.
class ByteStream {
 public:
  // `on_read` is called whenever more of the file is read.
  static ByteStream open(const std::string& path, std::function<void()> on_read = {});

  // The bytes that come next: at least `size` of them unless the content ends, and maybe more.
  std::string_view peek(size_t size);
  // No more than peek() gave.
  void skip(size_t size) { taken_ += size; }
  // Fills `target` unless the content ends, and returns how much that was.
  size_t read(std::span<char> target);
  // Hands over the next `size` bytes, piece by piece. False if there are fewer.
  bool copy(uint64_t size, const std::function<void(std::string_view)>& take);

  // Whether the file holds the content as it is.
  bool is_plain() const { return codec_ == nullptr; }
  // Whether the content ended in the middle of its compressed data.
  bool was_cut() const { return cut_ || (inner_ && inner_->was_cut()); }

 private:
  ByteStream() = default;
  void decode_with(std::unique_ptr<Codec> codec);
  size_t produce(std::span<char> target);
  size_t read_file(std::span<char> target);

  // The source is either the file, or another stream and a codec.
  Descriptor file_;
  std::function<void()> on_read_;
  std::unique_ptr<ByteStream> inner_;
  std::unique_ptr<Codec> codec_;

  std::string ahead_;
  size_t taken_ = 0;
  bool ended_ = false;
  bool cut_ = false;
};

}  // namespace warpglass::importer
