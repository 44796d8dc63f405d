#include "record/cpu/stack_writer.h"

#include <fmt/core.h>

#include <filesystem>
#include <set>

#include "record/cpu/python_lines.h"
#include "report/code_owner.h"
#include "report/cpu_tables.h"

namespace warpglass::record {
namespace {

using report::kNull;
using report::Locations;

// Past this, stacks are written again under new ids.
constexpr size_t kMostStacksKept = 1'000'000;
constexpr size_t kMostNamesInANote = 4;

using report::or_null;

// Missing names are worth a word only in the user's own binaries.
class Shortcomings {
 public:
  void add(Binary& binary) {
    const Binary::Names names = binary.names();
    if (binary.role() != Binary::Role::kOther || report::is_library_path(binary.path())) return;
    binaries_[names].insert(std::filesystem::path(binary.path()).filename());
  }

  void write(report::Writer& writer, std::string_view recording) {
    const auto note = [&](Binary::Names names, std::string_view code, std::string_view effect, std::string_view fix) {
      if (!binaries_.contains(names)) return;
      const std::string message = fmt::format("call stacks {} in {}: {}", effect, list(binaries_[names]), fix);
      writer.add(report::Notes::Row{kNull, code, recording, message, 0});
    };
    note(Binary::Names::kUnreadable, "binary_unreadable", "have only addresses",
         "the file was deleted or changed, or is out of the reach of `warpglass record`");
    note(Binary::Names::kExportedOnly, "binary_stripped", "have addresses in place of most names",
         "it is stripped; build it with -g, and do not strip it");
    note(Binary::Names::kFunctions, "no_debug_info", "have no source lines", "build it with -g");
    const std::string cause = DwarfReader::why_unavailable();
    note(Binary::Names::kLinesUnread, "debug_info_unread", "have no source lines",
         cause.empty() ? "its debug information cannot be read"
                       : fmt::format("install binutils' addr2line, or elfutils' libdw ({})", cause));
  }

 private:
  static std::string list(const std::set<std::string>& names) {
    std::string text;
    size_t count = 0;
    for (const std::string& name : names) {
      if (++count > kMostNamesInANote) return text + fmt::format(" and {} more", names.size() - kMostNamesInANote);
      text += (count == 1 ? "" : ", ") + name;
    }
    return text;
  }

  std::map<Binary::Names, std::set<std::string>> binaries_;
};

}  // namespace

struct StackWriter::Unnamed {
  std::string recording;
  struct InBinary {
    std::vector<int64_t> ids;
    std::vector<uint64_t> addresses;
  };
  std::map<std::shared_ptr<Binary>, InBinary> locations;

  void write(report::Writer& writer) const {
    Shortcomings shortcomings;
    for (const auto& [binary, own] : locations) {
      const std::vector<std::vector<SourcePlace>> places = binary->places(own.addresses);
      shortcomings.add(*binary);
      for (size_t i = 0; i < places.size(); ++i) {
        int64_t depth = 0;
        for (const SourcePlace& place : places[i]) {
          writer.add(Locations::Row{own.ids[i], depth++, "native", or_null(place.function), or_null(place.file),
                                    place.line > 0 ? place.line : kNull, binary->path(),
                                    static_cast<int64_t>(own.addresses[i])});
        }
      }
    }
    shortcomings.write(writer, recording);
  }
};

StackWriter::StackWriter(Recording& recording, int64_t& last_id)
    : recording_(recording),
      last_id_(last_id),
      unnamed_(std::make_shared<Unnamed>(Unnamed{std::string(recording.facts().recording), {}})) {
  recording.add_finisher([unnamed = unnamed_](report::Writer& writer) { unnamed->write(writer); });
}

int64_t StackWriter::write(const Stack& stack) {
  if (stacks_.size() >= kMostStacksKept) stacks_.clear();
  int64_t id = kNull;
  for (const StackFrame& frame : stack) {
    const int64_t location = location_of(frame);
    const auto [entry, is_new] = stacks_.try_emplace({id, location});
    if (is_new) recording_.add(report::Stacks::Row{entry->second = ++last_id_, id, location});
    id = entry->second;
  }
  return id;
}

int64_t StackWriter::location_of(const StackFrame& frame) {
  const auto [entry, is_new] = locations_.try_emplace({reinterpret_cast<uintptr_t>(frame.code), frame.offset});
  if (is_new) entry->second = write_location(*frame.code, frame.offset);
  return entry->second;
}

int64_t StackWriter::write_location(const Code& code, uint64_t offset) {
  Locations::Row row{++last_id_, 0, "native", or_null(code.name)};
  if (code.role() == Binary::Role::kProfiler) {
    row.kind = "profiler";
  } else if (code.binary) {
    Unnamed::InBinary& own = unnamed_->locations[code.binary];
    own.ids.push_back(row.location);
    own.addresses.push_back(offset);
    return row.location;
  } else if (code.is_python()) {
    row.kind = "python";
    row.file = code.detail;
    row.line = python_line(code.kind, code.line_table, code.first_line, offset).value_or(kNull);
  } else if (code.kind != spool::CodeKind::kBinary) {
    row.kind = code.kind == spool::CodeKind::kBlockingCall ? "os" : "operator";
  }
  recording_.add(row);
  return row.location;
}

}  // namespace warpglass::record
