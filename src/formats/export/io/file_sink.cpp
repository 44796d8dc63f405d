#include "formats/export/io/file_sink.h"

#include <zlib.h>

#include <cerrno>

#include "base/error.h"

namespace warpglass::exporter {
namespace {

constexpr const char* kFastGzip = "wbe1";
constexpr const char* kUncompressed = "wbeT";
constexpr unsigned kBufferBytes = 1 << 18;

[[noreturn]] void fail() { throw Error("{}", errno_text(errno)); }

}  // namespace

FileSink::FileSink(const std::filesystem::path& path)
    : file_(gzopen(path.c_str(), path.extension() == ".gz" ? kFastGzip : kUncompressed), gzclose) {
  if (!file_) fail();
  gzbuffer(file_.get(), kBufferBytes);
}

void FileSink::write(std::string_view bytes) {
  if (gzfwrite(bytes.data(), 1, bytes.size(), file_.get()) != bytes.size()) fail();
  written_ += std::ssize(bytes);
}

void FileSink::close() {
  if (gzclose(file_.release()) != Z_OK) fail();
}

}  // namespace warpglass::exporter
