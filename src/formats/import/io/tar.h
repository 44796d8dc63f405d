#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "formats/import/io/byte_stream.h"

namespace warpglass::importer {

// The regular files in a tar archive, one after another.
class TarReader {
 public:
  explicit TarReader(ByteStream& stream) : stream_(stream) {}

  // The next file's path, which may be anything; nothing at the end. Throws Error.
  std::optional<std::string> next();
  // Hands over that file's content.
  void copy(const std::function<void(std::string_view)>& take);

 private:
  std::string read_small();

  ByteStream& stream_;
  uint64_t unread_ = 0;
  uint64_t padding_ = 0;
};

}  // namespace warpglass::importer
