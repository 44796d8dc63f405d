#include "formats/import/recognise.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/text.h"
#include "report/format.h"

namespace warpglass::importer {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kSpace = " \t\r\n";

bool has_at(std::string_view head, size_t offset, std::string_view bytes) {
  return head.size() >= offset && head.substr(offset).starts_with(bytes);
}

// Even with its header cut or damaged.
bool is_report(std::string_view head) {
  const std::string_view frame(reinterpret_cast<const char*>(&report::kFrameMagic), sizeof report::kFrameMagic);
  return head.starts_with(report::kFileMagic) || (!head.empty() && report::kFileMagic.starts_with(head)) ||
         has_at(head, report::kFileHeaderSize, frame);
}

// A program's output, which may be above a table, can start with a bracket too.
bool is_json(std::string_view head) {
  const size_t first = head.find_first_not_of(kSpace);
  if (first == head.npos) return false;
  const size_t second = head.find_first_not_of(kSpace, first + 1);
  if (head[first] == '{') return true;
  if (head[first] != '[' || second == head.npos) return false;
  if (head[second] == ']') return head.find_first_not_of(kSpace, second + 1) == head.npos;
  return head[second] == '{' && (head.find("\"ph\"") != head.npos || head.size() >= kHeadBytes);
}

bool has_extension(const std::string& path, std::initializer_list<std::string_view> extensions) {
  std::filesystem::path name(path);
  if (name.extension() == ".gz" || name.extension() == ".xz" || name.extension() == ".zst") name = name.stem();
  return std::ranges::count(extensions, name.extension().string()) > 0;
}

std::string quoted_for_shell(const std::string& path) { return shell_join(std::array{path}); }

std::string beside(const std::string& path, const char* extension) {
  return quoted_for_shell(std::filesystem::path(path).replace_extension(extension).string());
}

}  // namespace

Content recognise(std::string_view head) {
  constexpr size_t kTarSignatureOffset = 257;
  head = head.substr(0, kHeadBytes);
  if (is_report(head)) return Content::kReport;
  if (head.starts_with("SQLite format 3\0"sv)) return Content::kSqlite;
  if (has_at(head, 2, "OTF2\0"sv)) return Content::kOtf2;
  if (has_at(head, kTarSignatureOffset, "ustar") && head.find('\0') != head.npos) return Content::kTar;
  if (is_json(head)) return Content::kJson;
  constexpr int kFewNuls = 8;
  return std::ranges::count(head, '\0') < kFewNuls && !head.empty() ? Content::kText : Content::kOther;
}

std::optional<std::string> explain_closed_format(const std::string& path, std::string_view head) {
  const bool from_systems = head.starts_with("NVIDIA Tegra Profiler Report") ||
                            head.starts_with("NVIDIA Nsight Systems") || has_extension(path, {".nsys-rep", ".qdrep"});
  const bool from_compute = head.starts_with("NVR\0"sv) || head.starts_with("NVP\0"sv) ||
                            has_extension(path, {".ncu-rep", ".ncu-repz", ".nsight-cuprof-report"});
  if (from_systems) {
    return fmt::format(
        "{} is in Nsight Systems' closed format. Export it where that is installed, and open the result:\n"
        "  nsys export --type sqlite --output {} {}",
        path, beside(path, ".sqlite"), quoted_for_shell(path));
  }
  if (from_compute) {
    return fmt::format(
        "{} is in Nsight Compute's closed format. Export it where that is installed, and open the result:\n"
        "  ncu --import {} --csv --page raw --print-units base > {}",
        path, quoted_for_shell(path), beside(path, ".csv"));
  }
  if (has_extension(path, {".qdstrm"})) {
    return path +
           " is an unfinished capture of Nsight Systems. Finish it with that tool's QdstrmImporter, and export the "
           "result with `nsys export --type sqlite`";
  }
  return std::nullopt;
}

std::string explain_unknown_format(const std::string& path, std::string_view head) {
  if (head.empty()) return path + " is empty once it is unpacked";
  if (head.starts_with("<?xml") && head.find("<session") != head.npos) {
    return path +
           " is not a SQLite database but a Visual Profiler session, which holds settings and no data: give the file "
           "that `nvprof -o` wrote";
  }
  if (path.ends_with(".xplane.pb")) return path + " is XLA's raw profile: give the .trace.json.gz file beside it";
  if (head.starts_with("PK\x03\x04")) return path + " is a zip archive: unpack it, and give the folder";
  if (head.starts_with("BZh")) return path + " is compressed with bzip2: unpack it, or use gzip, xz or zstd";
  switch (recognise(head)) {
    case Content::kJson:
      return path +
             " is JSON, but not a Chrome trace: it has no `traceEvents`, or is cut short or malformed before them";
    case Content::kSqlite:
      return path + " is a SQLite database, but has none of the tables of Nsight Systems' export or of nvprof";
    case Content::kTar:
      return path + " is a tar archive with no OTF2 trace in it: unpack it, and give the folder";
    default:
      return path +
             " is not a Warpglass report, nor a file that can be imported: a Chrome or PyTorch trace, Nsight Systems' "
             "SQLite export, nvprof's database, CSV or metric log, Nsight Compute's CSV, or an OTF2 archive";
  }
}

}  // namespace warpglass::importer
