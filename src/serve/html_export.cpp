#include "serve/html_export.h"

#define ZLIB_CONST
#include <zlib.h>

#include <array>

#include "base/error.h"
#include "serve/page_text.h"
#include "serve/reply.h"

namespace warpglass::serve {
namespace {

constexpr std::string_view kPlaceholder = "<!--answers-->";
// The viewer unpacks them into one string, and browsers allow none of 512 MiB.
constexpr size_t kMostBytesOfAnswers = 500'000'000;

class Gzip {
 public:
  Gzip() {
    if (deflateInit2(&stream_, 5, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY) != Z_OK) throw std::bad_alloc();
  }
  Gzip(const Gzip&) = delete;
  Gzip& operator=(const Gzip&) = delete;
  ~Gzip() { deflateEnd(&stream_); }

  size_t bytes_added() const { return stream_.total_in; }
  void add(std::string_view text) { pack(text, Z_NO_FLUSH); }
  std::string finish() {
    pack({}, Z_FINISH);
    return std::move(packed_);
  }

 private:
  void pack(std::string_view text, int flush) {
    std::array<char, 1 << 15> room;
    stream_.next_in = reinterpret_cast<const Bytef*>(text.data());
    stream_.avail_in = text.size();
    do {
      stream_.next_out = reinterpret_cast<Bytef*>(room.data());
      stream_.avail_out = room.size();
      deflate(&stream_, flush);
      packed_.append(room.data(), room.size() - stream_.avail_out);
    } while (stream_.avail_out == 0);
  }

  z_stream stream_{};
  std::string packed_;
};

// Without padding, which browsers do not need. No name in a report can so end the element that holds it.
std::string base64(std::string_view bytes) {
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  uint32_t bits = 0;
  int count = 0;
  for (const char byte : bytes) {
    bits = bits << 8 | static_cast<uint8_t>(byte);
    for (count += 8; count >= 6; count -= 6) text += kDigits[bits >> (count - 6) & 63];
  }
  if (count > 0) text += kDigits[bits << (6 - count) & 63];
  return text;
}

class Answers : public Embedder {
 public:
  Answers(const OpenReports& reports, const Settings& settings, const std::function<void()>& tick)
      : reports_(reports), settings_(settings), tick_(tick) {}

  std::string pack_all() {
    for (index_ = 0; index_ < reports_.size(); ++index_) {
      for (const Page& page : pages()) {
        if (page.embed != nullptr) page.embed(*this);
      }
    }
    index_ = 0;
    ask("session", {});  // last, since it has the warnings, and some damage is found only by reading
    return base64(gzip_.finish());
  }

  const OpenReports& reports() const override { return reports_; }
  size_t index() const override { return index_; }

  size_t ask(std::string_view route, Parameters parameters) override {
    parameters.emplace("report", std::to_string(index_));
    return add(route, parameters,
               reply_to(route, {.reports = reports_, .parameters = parameters, .settings = settings_}));
  }

  void put(std::string_view route, Parameters parameters, std::string json) override {
    parameters.emplace("report", std::to_string(index_));
    add(route, parameters, reply_with(json));
  }

 private:
  size_t add(std::string_view route, const Parameters& parameters, const Reply& reply) {
    tick_();
    if (gzip_.bytes_added() + reply.json.size() > kMostBytesOfAnswers)
      throw Error("a browser could not open so much; export fewer runs at a time, or use `warpglass view`");
    gzip_.add(question_json(route, parameters) + '\n');
    gzip_.add(reply.json);
    gzip_.add("\n");
    return reply.json.size();
  }

  const OpenReports& reports_;
  const Settings& settings_;
  const std::function<void()>& tick_;
  size_t index_ = 0;
  Gzip gzip_;
};

}  // namespace

std::string html_export(const OpenReports& reports, const Settings& settings, const std::function<void()>& tick) {
  std::string page = page_text();
  const size_t at = page.find(kPlaceholder);
  if (at == std::string::npos) throw Error("the viewer's page has no place for answers");
  const std::string answers = Answers(reports, settings, tick).pack_all();
  return page.replace(at, kPlaceholder.size(), R"(<script id="answers" type="text/plain">)" + answers + "</script>");
}

}  // namespace warpglass::serve
