// Other profilers' files, and what they are packed in.
#include <lzma.h>
#include <sqlite3.h>
#include <zlib.h>
#include <zstd.h>

#include <filesystem>

#include "base/file.h"
#include "formats/export/export.h"
#include "formats/import/io/tar.h"
#include "fuzz/target.h"
#include "support/halo_run.h"
#include "support/hostile_import.h"

namespace warpglass::fuzz {
namespace {

namespace fs = std::filesystem;

void import_file(std::string_view input) {
  if (!testing::import_anything(input)) throw Error("refused");
}

Seeds chrome_seeds() {
  return source_files({"tests/foreign/kineto.json", "tests/foreign/phases.json", "tests/foreign/xla.json"});
}

Seeds table_seeds() {
  return source_files({"tests/foreign/ncu-details.csv", "tests/foreign/ncu-raw.csv", "tests/foreign/nvprof-metrics.csv",
                       "tests/foreign/nvprof-metrics.log", "tests/foreign/nvprof-summary.log",
                       "tests/foreign/nvprof-trace.csv"});
}

// As many of the statements as work.
std::string database_from(std::string_view statements) {
  sqlite3* database = nullptr;
  sqlite3_open(":memory:", &database);
  sqlite3_limit(database, SQLITE_LIMIT_ATTACHED, 0);
  sqlite3_limit(database, SQLITE_LIMIT_LENGTH, 1 << 16);
  sqlite3_exec(database, "PRAGMA page_size = 512", nullptr, nullptr, nullptr);
  sqlite3_set_authorizer(
      database, [](void*, int action, auto...) { return action == SQLITE_PRAGMA ? SQLITE_DENY : SQLITE_OK; }, nullptr);
  sqlite3_progress_handler(database, 10'000, [](void*) { return 1; }, nullptr);
  for (Input in(statements); !in.empty();) sqlite3_exec(database, in.until(";").c_str(), nullptr, nullptr, nullptr);
  sqlite3_set_authorizer(database, nullptr, nullptr);
  sqlite3_int64 size = 0;
  unsigned char* image = sqlite3_serialize(database, "main", &size, 0);
  std::string bytes(image, image + (image == nullptr ? 0 : size));
  sqlite3_free(image);
  sqlite3_close(database);
  return bytes;
}

// A database, or the SQL that makes one: changes to that reach the importer more often.
void import_database(std::string_view input) {
  import_file(input.starts_with("SQLite format") ? std::string(input) : database_from(input));
}

Seeds database_seeds() {
  Seeds seeds = source_files({"tests/foreign/nsys.sql", "tests/foreign/nvprof.sql"});
  for (size_t i = 0; i < 2; ++i) seeds.push_back(database_from(seeds[i]));
  return seeds;
}

// Each file's name, and then its content.
void import_otf2(std::string_view input) {
  fs::remove_all("archive");
  fs::create_directories("archive/traces");
  for (Input in(input); !in.empty();) {
    const std::string name = without_slashes(in.until("\n"));
    written((name.starts_with("traces") ? "archive/" : "archive/traces/") + name, in.sized());
  }
  testing::check_promises(*formats::open_run(std::vector<std::string>{"archive/traces.otf2"}, {.memory_bytes = 2048}));
}

Seeds otf2_seeds() {
  Seeds seeds;
  std::string two_ranks = report::file_header();
  report::Writer writer([&](const report::Frame& frame) { two_ranks += report::encode_frame(frame); });
  testing::HaloRun{2, 2, [](int64_t rank, int64_t) { return 1000 + rank; }}.write(writer);
  writer.flush();
  two_ranks += report::encode_end_frame();
  for (const std::string& run : {source_path("tests/foreign/kineto.json"), written("two-ranks.wgr", two_ranks)}) {
    formats::export_report(*formats::open_run(std::vector{run}),
                           {.format = "otf2", .output = "exported", .force = true});
    std::string& seed = seeds.emplace_back();
    for (const auto& file : fs::recursive_directory_iterator("exported")) {
      if (file.is_regular_file()) seed += file.path().filename().string() + '\n' + sized(*read_file(file.path()));
    }
  }
  return seeds;
}

void unpack(std::string_view input) {
  constexpr uint64_t kMostBytes = 1 << 20;
  importer::ByteStream::open(written("packed", input)).copy(kMostBytes, [](std::string_view) {});
}

template <class Pack>
std::string packed_by(Pack pack) {
  std::string packed(1 << 10, '\0');
  packed.resize(pack(reinterpret_cast<uint8_t*>(packed.data()), packed.size()));
  return packed;
}

Seeds packed_seeds() {
  std::string text = "\xff\xfe" + bytes_of(u"Name,Time\r\n\u00b5s,\U0001F600\r\n");
  auto* bytes = reinterpret_cast<uint8_t*>(text.data());
  const std::string gzip = packed_by([&](uint8_t* out, size_t room) {
    z_stream stream{.next_in = bytes, .avail_in = uInt(text.size()), .next_out = out, .avail_out = uInt(room)};
    deflateInit2(&stream, 1, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY);
    deflate(&stream, Z_FINISH);
    deflateEnd(&stream);
    return stream.total_out;
  });
  const std::string zstd =
      packed_by([&](uint8_t* out, size_t room) { return ZSTD_compress(out, room, bytes, text.size(), 1); });
  const std::string xz = packed_by([&](uint8_t* out, size_t room) {
    size_t size = 0;
    const lzma_ret result = lzma_easy_buffer_encode(0, LZMA_CHECK_NONE, nullptr, bytes, text.size(), out, &size, room);
    return result == LZMA_OK ? size : 0;
  });
  return {text, "\xef\xbb\xbfName", gzip, gzip + gzip, zstd, zstd + zstd, xz, xz + xz};
}

void read_tar(std::string_view input) {
  importer::ByteStream stream = importer::ByteStream::open(written("packed", input));
  for (importer::TarReader tar(stream); tar.next();) tar.copy([](std::string_view) {});
}

std::string tar_entry(char type, std::string content) {
  constexpr size_t kBlock = 512;
  std::string header(kBlock, '\0');
  header.replace(0, 5, "a.def").replace(124, 11, fmt::format("{:011o}", content.size())).replace(257, 5, "ustar");
  header[156] = type;
  content.resize((content.size() + kBlock - 1) / kBlock * kBlock);
  return header + content;
}

Seeds tar_seeds() {
  const std::string file = tar_entry('0', "text");
  return {file, tar_entry('L', "long/name") + file, tar_entry('x', "14 path=b.evt\n10 size=4\n") + file};
}

}  // namespace

Targets import_targets() {
  Targets targets = {{"chrome", import_file, chrome_seeds},
                     {"csv", import_file, table_seeds},
                     {"database", import_database, database_seeds},
                     {"compression", unpack, packed_seeds},
                     {"tar", read_tar, tar_seeds}};
  if (WARPGLASS_HAVE_OTF2 != 0) targets.push_back({"otf2", import_otf2, otf2_seeds});
  return targets;
}

}  // namespace warpglass::fuzz
