#include "formats/import/sources.h"

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "base/error.h"
#include "formats/import/importers.h"
#include "formats/import/recognise.h"
#include "formats/import/run/frame_output.h"

namespace warpglass::importer {
namespace {

namespace fs = std::filesystem;

// TensorBoard's layout is LOGDIR/RUN/plugins/profile/DATE.
constexpr int kDeepestFolder = 4;

// In the order in which people count: rank2 before rank10.
std::vector<fs::directory_entry> list_folder(const std::string& folder) {
  std::error_code error;
  std::vector<fs::directory_entry> entries;
  for (const auto& entry : fs::directory_iterator(folder, error)) {
    if (!entry.path().filename().string().starts_with('.')) entries.push_back(entry);
  }
  if (error) throw Error("cannot read the folder {}: {}", folder, error.message());
  std::ranges::sort(entries,
                    [](const auto& a, const auto& b) { return strverscmp(a.path().c_str(), b.path().c_str()) < 0; });
  return entries;
}

bool has_name_ending(std::span<const fs::directory_entry> entries, std::string_view ending) {
  return std::ranges::any_of(entries, [&](const auto& entry) { return entry.path().string().ends_with(ending); });
}

class Gatherer {
 public:
  explicit Gatherer(const formats::ImportOptions& options) : options_(options) {}

  void add(const std::string& path) {
    std::error_code error;
    if (fs::is_directory(path, error)) return add_folder(path);
    // The reader has the words for what is missing, empty or no file.
    if (!fs::is_regular_file(path, error) || fs::file_size(path, error) == 0) return reports_.paths.push_back(path);
    if (!add_file(path)) throw Error("{}", refusal_.value_or(explain_unknown_format(path, head_)));
  }

  Reports finish() && {
    if (run_) {
      run_->finish();
      output_->finish();
    }
    return std::move(reports_);
  }

 private:
  void add_folder(const std::string& folder) {
    const auto entries = list_folder(folder);
    if (has_name_ending(entries, ".wgr") || has_name_ending(entries, ".wgr.partial")) {
      return reports_.paths.push_back(folder);
    }
    first_refusal_.reset();
    if (add_entries(entries, 0)) return;
    if (first_refusal_) throw Error("{}", *first_refusal_);
    throw Error("the folder {} holds no .wgr file, and no file that can be imported", folder);
  }

  // Those of the folders inside count only if it has none itself.
  bool add_entries(std::span<const fs::directory_entry> entries, int depth) {
    std::error_code error;
    std::vector<std::string> left_out;
    bool found = false;
    for (const fs::directory_entry& entry : entries) {
      if (!entry.is_regular_file(error) || is_companion(entry.path(), entries)) continue;
      if (add_file(entry.path())) {
        found = true;
        continue;
      }
      left_out.push_back(entry.path());
      if (!first_refusal_) first_refusal_ = refusal_;
    }
    if (found) {
      for (const std::string& path : left_out)
        run().note("not_imported", path + " is left out: it is in no format that can be imported");
      return true;
    }
    for (const fs::directory_entry& entry : entries) {
      if (depth < kDeepestFolder && entry.is_directory(error))
        found |= add_entries(list_folder(entry.path()), depth + 1);
    }
    return found;
  }

  // Whether it is part of a trace beside it, or the same again in another form.
  static bool is_companion(const fs::path& file, std::span<const fs::directory_entry> entries) {
    const std::string name = file.filename();
    if (name == "perfetto_trace.json.gz" || name.ends_with(".pb")) return has_name_ending(entries, ".trace.json.gz");
    const bool of_score_p = name.ends_with(".def") || name == "scorep.cfg" || name == "MANIFEST.md";
    return of_score_p && has_name_ending(entries, ".otf2");
  }

  bool add_file(const std::string& path) {
    try {
      ByteStream stream = ByteStream::open(path, options_.on_progress);
      head_ = stream.peek(kHeadBytes).substr(0, kHeadBytes);
      refusal_ = explain_closed_format(path, head_);
      const Content content = recognise(head_);
      if (content != Content::kReport) return import_file(path, content, stream);
      add_report(path, stream);
      return true;
    } catch (const NothingToImport& refusal) {
      run().forget_input();
      refusal_ = fmt::format("{}: {}", path, refusal.what());
      return false;
    } catch (const Error& error) {
      throw Error("{}: {}", path, error.what());
    }
  }

  void add_report(const std::string& path, ByteStream& stream) {
    if (stream.is_plain()) return reports_.paths.push_back(path);
    TemporaryFile& unpacked = reports_.temporaries.emplace_back();
    stream.copy(~uint64_t{0}, [&](std::string_view bytes) { unpacked.append(bytes); });
    reports_.paths.push_back(unpacked.path());
  }

  bool import_file(const std::string& path, Content content, ByteStream& stream) {
    if (content == Content::kOther) return false;
    std::error_code error;
    if (!seen_.insert(fs::weakly_canonical(path, error)).second) throw Error("it is given twice: give it once");
    run().begin_input(path);
    const bool imported = import_as(content, stream);
    imported ? run().end_input() : run().forget_input();
    return imported;
  }

  bool import_as(Content content, ByteStream& stream) {
    switch (content) {
      case Content::kJson:
        if (import_chrome_trace(stream, run())) return true;
        // It may be what a program printed above a table.
        stream = ByteStream::open(run().input().path, options_.on_progress);
        return import_text(stream, run());
      case Content::kSqlite:
        return import_database(stream, run());
      case Content::kOtf2:
        return import_otf2(stream, run());
      case Content::kTar:
        return import_otf2_in_tar(stream, run());
      default:
        return import_text(stream, run());
    }
  }

  RunBuilder& run() {
    if (run_) return *run_;
    TemporaryFile& file = reports_.temporaries.emplace_back();
    reports_.paths.push_back(file.path());
    output_.emplace([&file](std::string_view bytes) { file.append(bytes); });
    return run_.emplace([this](report::Frame frame) { output_->add(std::move(frame)); }, options_);
  }

  const formats::ImportOptions& options_;
  Reports reports_;
  std::optional<FrameOutput> output_;
  std::optional<RunBuilder> run_;
  std::set<fs::path> seen_;
  std::string head_;                          // of the latest file
  std::optional<std::string> refusal_;        // of the latest file, if it is of a known kind
  std::optional<std::string> first_refusal_;  // in the latest folder
};

}  // namespace

Reports gather_reports(std::span<const std::string> paths, const formats::ImportOptions& options) {
  Gatherer gatherer(options);
  for (const std::string& path : paths) gatherer.add(path);
  return std::move(gatherer).finish();
}

}  // namespace warpglass::importer
