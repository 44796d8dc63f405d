// Decompressors, and UTF-16, behind one interface.
#pragma once

#include <memory>
#include <span>
#include <string_view>

namespace warpglass::importer {

class Codec {
 public:
  Codec() = default;
  Codec(const Codec&) = delete;
  Codec& operator=(const Codec&) = delete;
  virtual ~Codec() = default;

  // Takes from the front of `input`, which is empty at the file's end, and fills `output` from its front. Throws Error.
  virtual void decode(std::string_view& input, std::span<char>& output) = 0;

  // Whether a whole file could end with what has been decoded.
  bool at_end() const { return at_end_; }

 protected:
  void set_at_end(bool at_end) { at_end_ = at_end; }

 private:
  bool at_end_ = false;
};

// For a file that starts with `head`; null if it is not compressed.
std::unique_ptr<Codec> decompressor_for(std::string_view head);
// From UTF-16, as PowerShell saves a program's output, to UTF-8; null if `head` has no such byte-order mark.
std::unique_ptr<Codec> text_decoder_for(std::string_view head);

}  // namespace warpglass::importer
