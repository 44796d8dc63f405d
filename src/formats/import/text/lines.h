#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>

#include "base/text.h"
#include "formats/import/io/byte_stream.h"
#include "report/schema.h"

namespace warpglass::importer {

// What the profiler has said so far, in lines that start as "==PROF==" or "==1234==" do.
struct Remarks {
  int64_t pid = report::kNull;
  std::string command;
  bool in_api_calls = false;  // nvprof before CUDA 9 gave those a table of their own
  bool in_ranges = false;     // nvprof lists the same work again under each NVTX range
  bool is_sample = false;     // Warpglass printed it, and had measured only some launches
  std::string first;
  std::string first_error;
};

// The lines of a profiler's output, without its remarks. Any of LF, CRLF and CR ends a line.
class Lines {
 public:
  explicit Lines(ByteStream& stream) : stream_(stream) { advance(); }

  bool at_end() const { return at_end_; }
  void advance();

  const std::string& text() const { return text_; }
  int64_t number() const { return number_; }
  // Whether the file ends in this line, with no line end.
  bool is_open() const { return is_open_; }
  const Remarks& remarks() const { return remarks_; }
  // The remarks that warn, other than of a sample.
  const std::set<std::string>& warnings() const { return warnings_; }

 private:
  bool read_line();
  bool take_remark();
  void keep_warning(std::string_view message);

  ByteStream& stream_;
  std::string text_;
  int64_t number_ = 0;
  bool is_open_ = false;
  bool at_end_ = false;
  Remarks remarks_;
  std::set<std::string> warnings_;
};

}  // namespace warpglass::importer
