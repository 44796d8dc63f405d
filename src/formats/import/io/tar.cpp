#include "formats/import/io/tar.h"

#include <array>
#include <charconv>

#include "base/error.h"

namespace warpglass::importer {
namespace {

constexpr size_t kBlockBytes = 512;

struct Header {
  std::array<char, kBlockBytes> bytes{};

  std::string_view field(size_t offset, size_t size) const {
    const std::string_view whole(bytes.data() + offset, size);
    return whole.substr(0, whole.find('\0'));
  }
  char type() const { return bytes[156]; }
  std::string path() const {
    const std::string_view folder = field(257, 6) == "ustar" ? field(345, 155) : "";
    return folder.empty() ? std::string(field(0, 100)) : fmt::format("{}/{}", folder, field(0, 100));
  }
  uint64_t size() const {
    std::string_view digits = field(124, 12);
    digits.remove_prefix(std::min(digits.find_first_not_of(' '), digits.size()));
    uint64_t value = 0;
    if (std::from_chars(digits.data(), digits.data() + digits.size(), value, 8).ec != std::errc()) {
      throw Error("its tar archive is damaged, or has a file of over 8 GiB: unpack it, and give the folder");
    }
    return value;
  }
};

// From lines such as "30 path=traces/traces.otf2".
std::string path_in_extended_header(std::string_view records) {
  constexpr std::string_view kKey = " path=";
  const size_t key = records.find(kKey);
  if (key == records.npos) return "";
  records.remove_prefix(key + kKey.size());
  return std::string(records.substr(0, records.find('\n')));
}

}  // namespace

void TarReader::copy(const std::function<void(std::string_view)>& take) {
  if (!stream_.copy(std::exchange(unread_, 0), take)) throw Error("its tar archive is cut short: copy it again");
}

std::string TarReader::read_small() {
  constexpr size_t kLargest = size_t{1} << 20;
  if (unread_ > kLargest) throw Error("its tar archive is damaged: copy it again");
  std::string content;
  copy([&](std::string_view bytes) { content += bytes; });
  return content;
}

std::optional<std::string> TarReader::next() {
  for (std::string long_path;;) {
    unread_ += std::exchange(padding_, 0);
    copy([](std::string_view) {});
    Header header;
    if (stream_.read(header.bytes) < kBlockBytes || header.bytes[0] == '\0') return std::nullopt;
    unread_ = header.size();
    padding_ = -unread_ % kBlockBytes;
    if (header.type() == '0' || header.type() == '\0') return long_path.empty() ? header.path() : long_path;
    long_path.clear();
    if (header.type() == 'L') long_path = read_small();
    if (header.type() == 'x') long_path = path_in_extended_header(read_small());
    long_path.resize(std::min(long_path.find('\0'), long_path.size()));
  }
}

}  // namespace warpglass::importer
