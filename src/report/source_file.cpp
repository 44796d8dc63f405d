#include "report/source_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <climits>
#include <filesystem>

#include "base/file.h"
#include "base/hash.h"
#include "base/text.h"
#include "base/units.h"

namespace warpglass::report {
namespace {

namespace fs = std::filesystem;

constexpr off_t kMaxSourceBytes = off_t{16} << 20;

// Longest first.
std::vector<fs::path> tails_of(std::string_view path) {
  if (path.size() >= PATH_MAX || path.find('\0') != std::string_view::npos) return {};
  const fs::path normal = fs::path(path).lexically_normal().relative_path();
  std::vector<fs::path> tails;
  for (auto part = normal.end(); part != normal.begin() && *--part != "..";) {
    tails.push_back(tails.empty() ? *part : *part / tails.back());
  }
  std::ranges::reverse(tails);
  return tails;
}

std::optional<SourceFile> read_below(const fs::path& root, const fs::path& tail) {
  std::error_code error;
  const fs::path real_root = fs::canonical(root, error);
  if (error) return std::nullopt;
  const fs::path real = fs::canonical(real_root / tail, error);
  if (error || std::mismatch(real_root.begin(), real_root.end(), real.begin(), real.end()).first != real_root.end())
    return std::nullopt;
  return read_source_file(real);
}

}  // namespace

std::string_view SourceFile::state(const FileStamp& compiled) const {
  if (compiled.bytes == kNull) return "unchecked";
  if (compiled.bytes != static_cast<int64_t>(bytes.size())) return "differs";
  return compiled.unix_ns == unix_ns ? "same" : "touched";
}

int64_t SourceFile::hash() const { return static_cast<int64_t>(hash_bytes(bytes) >> 16); }

bool SourceFile::is_utf8() const { return valid_utf8(bytes) == bytes; }

std::vector<std::string> SourceFile::lines() const {
  constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
  std::string_view rest = bytes;
  if (rest.starts_with(kByteOrderMark)) rest.remove_prefix(kByteOrderMark.size());
  std::vector<std::string> found;
  while (!rest.empty()) {
    const std::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
    found.push_back(valid_utf8(line));
    rest.remove_prefix(line.size());
    if (rest.starts_with('\r')) rest.remove_prefix(1);
    if (rest.starts_with('\n')) rest.remove_prefix(1);
  }
  return found;
}

std::optional<SourceFile> read_source_file(const std::string& path) {
  struct stat status{};
  // Before opening it, which a device or a pipe could notice.
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > kMaxSourceBytes)
    return std::nullopt;
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file) return std::nullopt;
  return SourceFile{path, read_at(file.get(), 0, status.st_size), status.st_mtime * kSecond};
}

std::optional<SourceFile> find_source_file(std::string_view path, const FileStamp& compiled,
                                           std::span<const std::string> roots) {
  std::optional<SourceFile> first;
  for (const fs::path& tail : tails_of(path)) {
    for (const std::string& root : roots) {
      std::optional<SourceFile> file = read_below(root, tail);
      if (file && file->state(compiled) != "differs") return file;
      if (!first) first = std::move(file);
    }
  }
  return first;
}

}  // namespace warpglass::report
