#include "cli/open_runs.h"

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "base/error.h"
#include "cli/open_report.h"

namespace warpglass::cli {
namespace {

namespace fs = std::filesystem;
using analysis::Span;
using analysis::compare::Run;
using report::kNull;

// A file or folder by itself, or several that turned out to be one run.
struct Piece {
  Piece(const std::string& path, bool is_folder) : paths{path}, report(open_report(paths)), is_whole(is_folder) {
    for (const report::RunFile& file : report->files()) {
      commands.insert(file.run);
      if (file.origin_unix_ns == kNull) continue;
      const Span own{file.origin_unix_ns, report::wrapping_add(file.origin_unix_ns, std::max<int64_t>(file.end_ns, 0))};
      dates = dates ? dates->joined(own) : own;
    }
    for (const report::Processes::Row& process : report->rows<report::Processes>()) {
      if (process.rank != kNull) ranks.insert(process.rank);
    }
  }

  bool shares_command_with(const Piece& other) const {
    return std::ranges::any_of(commands, [&](const std::string& command) { return other.commands.contains(command); });
  }

  // Runs on different machines may overlap in time too, but then they repeat a rank or have none.
  bool shares_job_with(const Piece& other) const {
    const bool at_once =
        !dates || !other.dates || (dates->start <= other.dates->end && other.dates->start <= dates->end);
    return at_once && !ranks.empty() && !other.ranks.empty() &&
           std::ranges::none_of(ranks, [&](int64_t rank) { return other.ranks.contains(rank); });
  }

  void absorb(const Piece& other) {
    paths.insert(paths.end(), other.paths.begin(), other.paths.end());
    commands.insert(other.commands.begin(), other.commands.end());
    ranks.insert(other.ranks.begin(), other.ranks.end());
    if (other.dates) dates = dates ? dates->joined(*other.dates) : other.dates;
    report.reset();
  }

  std::vector<std::string> paths;
  std::shared_ptr<const report::Report> report;
  bool is_whole;
  std::set<std::string> commands;  // of `record`
  std::set<int64_t> ranks;
  std::optional<Span> dates;
};

bool is_report(const fs::path& path) {
  return path.string().ends_with(".wgr") || path.string().ends_with(".wgr.partial");
}

// These come with a trace, and only the importers know which belong together.
bool is_part_of_a_trace(const fs::path& path) { return path.extension() == ".otf2" || path.extension() == ".pb"; }

// In the order in which people count: run2 before run10.
std::vector<fs::path> entries_of(const std::string& folder) {
  std::error_code error;
  std::vector<fs::path> entries;
  for (const auto& entry : fs::directory_iterator(folder, error)) {
    if (!entry.path().filename().string().starts_with('.')) entries.push_back(entry.path());
  }
  if (error) throw Error("cannot read the folder {}: {}", folder, error.message());
  std::ranges::sort(entries, [](const auto& a, const auto& b) { return strverscmp(a.c_str(), b.c_str()) < 0; });
  return entries;
}

void add_folder(const std::string& folder, std::vector<Piece>& pieces, std::vector<report::Warning>& warnings) {
  const std::vector<fs::path> entries = entries_of(folder);
  const bool has_reports = std::ranges::any_of(entries, is_report);
  const size_t before = pieces.size();
  std::vector<report::Warning> left_out;
  if (has_reports || std::ranges::none_of(entries, is_part_of_a_trace)) {
    for (const fs::path& entry : entries) {
      std::error_code ignored;
      const bool is_folder = fs::is_directory(entry, ignored);
      if (has_reports && !is_folder && !is_report(entry)) continue;
      try {
        pieces.emplace_back(entry, is_folder);
      } catch (const Error& error) {
        if (is_report(entry)) throw;
        left_out.push_back({"not_a_run", fmt::format("{} is left out: {}", entry.string(), error.what())});
      }
    }
  }
  if (pieces.size() == before) pieces.emplace_back(folder, true);  // one run, or else the reader has the words
  warnings.insert(warnings.end(), left_out.begin(), left_out.end());
}

std::vector<Piece> join(std::vector<Piece> pieces, bool (Piece::*belongs)(const Piece&) const) {
  std::vector<Piece> joined;
  for (Piece& piece : pieces) {
    const auto found = std::ranges::find_if(
        joined, [&](const Piece& other) { return !piece.is_whole && !other.is_whole && (piece.*belongs)(other); });
    if (found == joined.end()) {
      joined.push_back(std::move(piece));
    } else {
      found->absorb(piece);
    }
  }
  return joined;
}

}  // namespace

std::vector<Run> open_runs(std::span<const std::string> paths, std::vector<report::Warning>& warnings) {
  std::vector<Piece> pieces;
  for (const std::string& path : paths) {
    std::error_code ignored;
    if (fs::is_directory(path, ignored)) {
      add_folder(path, pieces, warnings);
    } else {
      pieces.emplace_back(path, false);
    }
  }
  if (std::ranges::all_of(pieces, [](const Piece& piece) { return piece.dates.has_value(); }))
    std::ranges::stable_sort(pieces, {},
                             [](const Piece& piece) { return std::pair(piece.dates->start, piece.dates->end); });

  std::vector<Run> runs;
  for (const Piece& piece : join(join(std::move(pieces), &Piece::shares_command_with), &Piece::shares_job_with)) {
    const size_t more = piece.paths.size() - 1;
    runs.push_back({more == 0 ? piece.paths[0] : fmt::format("{} and {} more", piece.paths[0], more),
                    more == 0 ? piece.report : open_report(piece.paths)});
  }
  return runs;
}

}  // namespace warpglass::cli
