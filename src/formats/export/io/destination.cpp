#include "formats/export/io/destination.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>

#include "analysis/filter.h"
#include "base/error.h"

namespace warpglass::exporter {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kStagingPrefix = ".warpglass-export-";

fs::path without_last_slash(const fs::path& path) { return path.has_filename() ? path : path.parent_path(); }

// A link is followed, as writing to it would.
fs::path place_of(const fs::path& path) {
  std::error_code error;
  const fs::path place = fs::weakly_canonical(fs::absolute(path), error);
  if (error) throw Error("cannot create {}: {}", path.string(), error.message());
  return without_last_slash(place);
}

// A folder that exists is filled, not replaced: it may be a mount point, or a shell's working folder.
fs::path folder_written_in(const fs::path& place) { return fs::is_directory(place) ? place : place.parent_path(); }

std::vector<fs::path> entries_of(const fs::path& folder) {
  std::vector<fs::path> entries;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (!entry.path().filename().string().starts_with(kStagingPrefix)) entries.push_back(entry.path());
  }
  return entries;
}

void move_entries(const fs::path& from, const fs::path& to) {
  for (const fs::path& entry : entries_of(from)) fs::rename(entry, to / entry.filename());
}

void check_is_no_input(const fs::path& output, const fs::path& input) {
  std::error_code absent;
  for (fs::path path = fs::canonical(input, absent); path.has_relative_path(); path = path.parent_path()) {
    if (fs::equivalent(path, output, absent)) {
      throw Error("{} is an input, or holds one: choose another name with -o", output.string());
    }
  }
}

void check_holds_only_an_export(const OutputPart& part) {
  const analysis::Pattern ours("^(" + part.contents + ")$", "-o");
  const fs::path place = place_of(part.path);
  for (std::vector<fs::path> left = entries_of(place); !left.empty();) {
    const fs::path entry = std::move(left.back());
    left.pop_back();
    if (fs::is_directory(fs::symlink_status(entry))) {
      std::ranges::move(entries_of(entry), std::back_inserter(left));
    } else if (const std::string name = entry.lexically_relative(place); !ours.matches(name)) {
      throw Error("{} holds {}, which is no part of such an export, so even -f does not replace it: name a new folder",
                  part.path.string(), name);
    }
  }
}

void check_kind(const OutputPart& part, fs::file_status found) {
  const std::string name = part.path;
  if (part.is_folder()) {
    if (!fs::exists(found) || fs::is_directory(found)) return;
    throw Error("{} is a file, where this export needs a folder: choose another name with -o", name);
  }
  if (fs::is_directory(found) || !part.path.has_filename())
    throw Error("{} is a folder: give -o the name of a file", name);
  if (fs::exists(found) && !fs::is_regular_file(found)) {
    throw Error("{} is a device, pipe or socket: give -o the name of a file", name);
  }
}

}  // namespace

void check_writable(const OutputPart& part, const formats::ExportOptions& options) {
  const std::string name = part.path;
  const fs::path place = place_of(part.path);
  const fs::file_status found = fs::status(without_last_slash(part.path));
  check_kind(part, found);
  if (access((folder_written_in(place) / "").c_str(), W_OK) != 0) {
    throw Error("cannot create {}: {}", name, errno_text(errno));
  }
  if (!fs::exists(found) || (part.is_folder() && entries_of(place).empty())) return;

  for (const std::string& input : options.inputs) check_is_no_input(part.path, input);
  if (part.is_folder()) check_holds_only_an_export(part);
  if (!options.force) throw Error("{} exists: choose another name with -o, or replace it with -f", name);
}

Destination::Destination(std::vector<OutputPart> parts, formats::ExportOptions options)
    : parts_(std::move(parts)), options_(std::move(options)) {
  for (const OutputPart& part : parts_) check_writable(part, options_);
  std::string name = folder_written_in(place_of(parts_.back().path)) / fmt::format("{}XXXXXX", kStagingPrefix);
  if (mkdtemp(name.data()) == nullptr) throw Error("cannot create {}: {}", options_.output, errno_text(errno));
  staging_ = name;
  fs::create_directory(staging_ / "new");
  fs::create_directory(staging_ / "old");
}

Destination::~Destination() {
  std::error_code ignored;
  fs::remove_all(staging_, ignored);
}

fs::path Destination::staged(const OutputPart& part) const {
  return staging_ / "new" / without_last_slash(fs::absolute(part.path).lexically_normal()).filename();
}

void Destination::commit() const {
  check_signals();
  for (const OutputPart& part : parts_) check_writable(part, options_);  // something may have come meanwhile
  for (const OutputPart& part : parts_) {
    const fs::path place = place_of(part.path);
    if (fs::is_directory(place)) {
      move_entries(place, staging_ / "old");
      move_entries(staged(part), place);
    } else {
      fs::rename(staged(part), place);
    }
  }
}

}  // namespace warpglass::exporter
