#include "formats/import/io/codec.h"

#define ZLIB_CONST
#include <iconv.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#include <cerrno>

#include "base/error.h"

namespace warpglass::importer {
namespace {

using namespace std::string_view_literals;

constexpr uint64_t kMostDecoderBytes = uint64_t{1} << 30;

class Gzip : public Codec {
 public:
  Gzip() {
    if (inflateInit2(&stream_, MAX_WBITS + 16) != Z_OK) throw std::bad_alloc();
  }
  ~Gzip() override { inflateEnd(&stream_); }

  void decode(std::string_view& input, std::span<char>& output) override {
    if (at_end()) {
      if (!input.starts_with('\x1f')) return;  // as gzip does, ignore padding after the last member
      inflateReset(&stream_);
    }
    stream_.next_in = reinterpret_cast<const Bytef*>(input.data());
    stream_.avail_in = input.size();
    stream_.next_out = reinterpret_cast<Bytef*>(output.data());
    stream_.avail_out = output.size();
    const int status = inflate(&stream_, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR) {
      throw Error("its gzip data is damaged ({}): copy it again", stream_.msg != nullptr ? stream_.msg : "unknown");
    }
    input.remove_prefix(input.size() - stream_.avail_in);
    output = output.last(stream_.avail_out);
    set_at_end(status == Z_STREAM_END);
  }

 private:
  z_stream stream_{};
};

class Xz : public Codec {
 public:
  Xz() {
    if (lzma_stream_decoder(&stream_, kMostDecoderBytes, LZMA_CONCATENATED) != LZMA_OK) throw std::bad_alloc();
  }
  ~Xz() override { lzma_end(&stream_); }

  void decode(std::string_view& input, std::span<char>& output) override {
    if (at_end()) return;
    stream_.next_in = reinterpret_cast<const uint8_t*>(input.data());
    stream_.avail_in = input.size();
    stream_.next_out = reinterpret_cast<uint8_t*>(output.data());
    stream_.avail_out = output.size();
    const lzma_ret status = lzma_code(&stream_, input.empty() ? LZMA_FINISH : LZMA_RUN);
    if (status == LZMA_MEMLIMIT_ERROR) throw Error("unpacking it is past the limit of 1 GiB of memory: use `xz -d`");
    if (status != LZMA_OK && status != LZMA_STREAM_END && status != LZMA_BUF_ERROR) {
      throw Error("its xz data is damaged: copy it again");
    }
    input.remove_prefix(input.size() - stream_.avail_in);
    output = output.last(stream_.avail_out);
    set_at_end(status == LZMA_STREAM_END);
  }

 private:
  lzma_stream stream_{};
};

class Zstd : public Codec {
 public:
  Zstd() {
    if (context_ == nullptr) throw std::bad_alloc();
  }
  ~Zstd() override { ZSTD_freeDCtx(context_); }

  void decode(std::string_view& input, std::span<char>& output) override {
    if (at_end() && input.empty()) return;
    ZSTD_inBuffer in{input.data(), input.size(), 0};
    ZSTD_outBuffer out{output.data(), output.size(), 0};
    const size_t status = ZSTD_decompressStream(context_, &out, &in);
    if (ZSTD_isError(status) != 0) {
      throw Error("its zstd data is damaged, or needs `zstd -d --long` ({})", ZSTD_getErrorName(status));
    }
    input.remove_prefix(in.pos);
    output = output.subspan(out.pos);
    set_at_end(status == 0);
  }

 private:
  ZSTD_DCtx* context_ = ZSTD_createDCtx();
};

class Utf16 : public Codec {
 public:
  Utf16() {
    if (reinterpret_cast<intptr_t>(converter_) == -1) throw Error("it is UTF-16 text: save it as UTF-8");
  }
  ~Utf16() override { iconv_close(converter_); }

  void decode(std::string_view& input, std::span<char>& output) override {
    if (input.empty()) return;
    char* in = const_cast<char*>(input.data());
    size_t in_left = input.size();
    char* out = output.data();
    size_t out_left = output.size();
    if (iconv(converter_, &in, &in_left, &out, &out_left) == static_cast<size_t>(-1) && errno == EILSEQ) {
      throw Error("it is not valid UTF-16 text, though it starts as such: save it as UTF-8");
    }
    input.remove_prefix(input.size() - in_left);
    output = output.last(out_left);
    set_at_end(in_left == 0);
  }

 private:
  iconv_t converter_ = iconv_open("UTF-8", "UTF-16");
};

}  // namespace

std::unique_ptr<Codec> decompressor_for(std::string_view head) {
  if (head.starts_with("\x1f\x8b")) return std::make_unique<Gzip>();
  if (head.starts_with("\xfd\x37zXZ\0"sv)) return std::make_unique<Xz>();
  // pzstd starts with a frame that decoders skip.
  if (head.starts_with("\x28\xb5\x2f\xfd") || head.starts_with("\x50\x2a\x4d\x18")) return std::make_unique<Zstd>();
  return nullptr;
}

std::unique_ptr<Codec> text_decoder_for(std::string_view head) {
  return head.starts_with("\xff\xfe") || head.starts_with("\xfe\xff") ? std::make_unique<Utf16>() : nullptr;
}

}  // namespace warpglass::importer
