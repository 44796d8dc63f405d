// `limit_report KIND SIZE OUT` writes a report of one kernel, and of one thing that has that size, legal or not.
#include <fstream>
#include <map>

#include "report/frame_codec.h"
#include "report/writer.h"

namespace warpglass::report {
namespace {

std::string bytes = file_header();  // NOLINT(cert-err58-cpp)

void store(const Frame& frame) { bytes += encode_frame(frame); }

Kernels::Row kernel(int64_t device = 0) {
  return {.start_ns = 10'000,
          .end_ns = 11'000,
          .name = "plain",
          .class_ = 1,
          .process = 0,
          .device = device,
          .stream = 7,
          .correlation = 1 + device};
}

// The writer would cut them, so they are put into a frame that it has made. The first is a kernel's name.
void store_strings(int64_t total, int64_t longest) {
  Writer writer([&](Frame frame) {
    frame.string_bytes.assign(total, 'x');
    frame.string_ends.clear();
    for (int64_t end = 0; end < total;) frame.string_ends.push_back(end = std::min(total, end + longest));
    store(frame);
  });
  Kernels::Row row = kernel();
  row.id = row.class_ = row.correlation = 1000;
  writer.add(row);
  writer.flush();
}

void store_marks(size_t rows, size_t column_count) {
  std::vector<Column> described(std::begin(Marks::kColumns), std::end(Marks::kColumns));
  described.resize(column_count, Clocks::kColumns[Clocks::unix_ns]);
  Table table = Marks::kTable;
  table.columns = described;
  Frame frame{&table, rows, 1, std::vector<uint32_t>(rows)};
  for (const Column& column : described)
    frame.values.emplace_back(column.storage == Storage::kShape ? 1 : rows, is_text(column.type) ? kNull : 0);
  store(frame);
}

void add_sized(Writer& writer, const std::string& kind, int64_t size) {
  const auto each = [&](auto add) {
    return [&, add] {
      for (int64_t i = 0; i < size; ++i) add(i);
    };
  };
  const auto range = [](int64_t id, int64_t start, int64_t end) {
    return Ranges::Row{id, kNull, start, end, "level", "nvtx", 0, 1, {}, {}, kNull, {}, "push_pop", 0};
  };
  const std::map<std::string, std::function<void()>> kinds = {
      {"name", [&] { store_strings(size, size); }},
      {"text", [&] { store_strings(size, kMaxTextBytes); }},
      {"rows", [&] { store_marks(size, std::size(Marks::kColumns)); }},
      {"columns", [&] { store_marks(1, size); }},
      {"columns_of_most_rows", [&] { store_marks(kMaxFrameRows, size); }},
      {"time", [&] { writer.add(range(2, 0, size)); }},
      {"id", [&] { writer.add(range(size, 0, 1)); }},
      {"depth", each([&](int64_t depth) {
         Ranges::Row row = range(2 + depth, depth, 9000 - depth);
         row.parent = depth == 0 ? kNull : row.id - 1;
         row.depth = depth;
         writer.add(row);
       })},
      {"devices", each([&](int64_t device) {
         if (device > 0) writer.add(kernel(device));
       })},
      {"windows", each([&](int64_t index) { writer.add(Windows::Row{10 * index, 10 * index + 5}); })},
      {"tracks", each([&](int64_t thread) {
         if (thread > 0) writer.add(Overhead::Row{0, 1, "setup", 0, thread, 1});  // the GPU is one too
       })},
  };
  kinds.at(kind)();
}

}  // namespace
}  // namespace warpglass::report

int main(int argc, char** argv) {
  using namespace warpglass::report;  // NOLINT(google-build-using-namespace)
  if (argc != 4) return 2;
  Writer writer(store);
  writer.add(Recordings::Row{.recording = "r", .run = "r", .start_ns = 0, .end_ns = 20'000, .sources = "cuda,nvtx"});
  writer.add(Processes::Row{.process = 0, .pid = 100, .ending = "exit"});
  writer.add(kernel());
  add_sized(writer, argv[1], std::stoll(argv[2]));
  writer.flush();
  return (std::ofstream(argv[3], std::ios::binary) << bytes << encode_end_frame()).flush() ? 0 : 1;
}
