#include "report/report_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "base/error.h"
#include "base/file.h"

namespace warpglass::report {
namespace {

// Smaller files have every checksum tested at once, so that any command warns of any damage.
constexpr uint64_t kVerifyAtOpenBytes = uint64_t{64} << 20;
constexpr size_t kLargestHead = 2048;  // a prefix and the bounds of 64 columns

class FrameLister {
 public:
  FrameLister(int fd, uint64_t size) : fd_(fd), size_(size) {}

  bool has_frame_at(uint64_t offset) const {
    try {
      return decode_head(read_at(fd_, offset, kLargestHead)).has_value();
    } catch (const Malformed&) {
      return false;
    }
  }

  FileContents list() const {
    FileContents contents;
    for (uint64_t offset = kFileHeaderSize; offset < size_;) {
      contents.finished = false;
      try {
        const std::string bytes = read_at(fd_, offset, kLargestHead);
        std::optional<FrameHead> head = decode_head(bytes);
        const bool cut = head ? offset + head->frame_size() > size_ : is_cut_head(bytes);
        if (cut && next_frame_after(offset) == size_) break;
        if (cut) throw Malformed("it ends early");
        if (!head) throw Malformed("its header is unreadable");
        if (size_ <= kVerifyAtOpenBytes) {
          verify_body(*head, read_at(fd_, offset + head->head_size(), head->prefix.body_size));
        }
        const uint64_t next = offset + head->frame_size();
        contents.finished = head->prefix.table == kEndTable;
        if (!contents.finished) contents.frames.push_back({offset, std::move(*head)});
        offset = next;
      } catch (const Malformed& malformed) {
        contents.damage.push_back({offset, malformed.what()});
        offset = next_frame_after(offset);
      }
    }
    return contents;
  }

 private:
  // Whether `bytes`, which hold no valid head, are the start of one at the end of the file.
  static bool is_cut_head(std::string_view bytes) {
    FramePrefix prefix{};
    if (bytes.size() < sizeof prefix) return true;
    std::memcpy(&prefix, bytes.data(), sizeof prefix);
    return prefix.magic == kFrameMagic && bytes.size() < sizeof prefix + prefix.directory_size &&
           bytes.size() < kLargestHead;
  }

  static std::string_view magic() { return {reinterpret_cast<const char*>(&kFrameMagic), sizeof kFrameMagic}; }

  uint64_t next_frame_after(uint64_t offset) const {
    constexpr size_t kStep = size_t{64} << 10;
    for (++offset; offset < size_; offset += kStep) {
      const std::string bytes = read_at(fd_, offset, kStep + magic().size() - 1);
      for (size_t at = bytes.find(magic()); at != std::string::npos; at = bytes.find(magic(), at + 1)) {
        if (has_frame_at(offset + at)) return offset + at;
      }
    }
    return size_;
  }

  int fd_;
  uint64_t size_;
};

void refuse_newer_version(const std::string& path, std::string_view header) {
  std::array<uint32_t, 2> words{};
  if (header.size() < kFileHeaderSize || !header.starts_with(kFileMagic)) return;
  std::memcpy(words.data(), header.data() + kFileMagic.size(), sizeof words);
  if (words[0] == ~words[1] && words[0] > kFormatVersion) {
    throw Error("{} has report format {}, and this Warpglass reads up to {}: use a newer Warpglass", path, words[0],
                kFormatVersion);
  }
}

}  // namespace

FileContents list_frames(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));  // a pipe must not make us wait
  struct stat status{};
  if (!file || fstat(file.get(), &status) != 0) {
    const std::string cause = errno_text(errno);
    const bool lacks_ending = access((path + ".wgr").c_str(), F_OK) == 0;
    throw Error("cannot open {}: {}{}", path, cause, lacks_ending ? "; did you mean " + path + ".wgr?" : "");
  }
  if (!S_ISREG(status.st_mode)) throw Error("{} is not a regular file: save the report to one first", path);
  // `record` claims the name before its first window, and may be killed at any time after.
  if (status.st_size == 0 && path.ends_with(".partial")) return {};
  if (status.st_size == 0) throw Error("{} is empty, so it is not a Warpglass report", path);

  const std::string header = read_at(file.get(), 0, kFileHeaderSize);
  refuse_newer_version(path, header);
  const FrameLister lister(file.get(), status.st_size);
  bool header_intact = false;
  for (uint32_t version = 1; version <= kFormatVersion; ++version)
    header_intact |= file_header(version).starts_with(header);
  if (!header_intact && !header.starts_with(kFileMagic) && !lister.has_frame_at(kFileHeaderSize)) {
    throw Error("{} is not a Warpglass report: give a .wgr file made by `warpglass record`", path);
  }
  FileContents contents = lister.list();
  if (!header_intact) contents.damage.insert(contents.damage.begin(), {0, "the file header is wrong"});
  return contents;
}

std::string read_body(const std::string& path, uint64_t offset, const FrameHead& head) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) throw Error("cannot open {}: {}", path, errno_text(errno));
  return read_at(file.get(), offset + head.head_size(), head.prefix.body_size);
}

Frame read_frame(const std::string& path, const StoredFrame& stored, const Table& table, ColumnSet wanted) {
  return decode_frame(table, stored.head, read_body(path, stored.offset, stored.head), wanted);
}

}  // namespace warpglass::report
