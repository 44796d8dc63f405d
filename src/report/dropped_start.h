// What a reader says of files whose oldest data `record --max-size` has dropped.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "report/run_files.h"

namespace warpglass::report {

// The code of their note. `recordings.start_ns` is then where the file was cut.
constexpr std::string_view kOldestDropped = "oldest_dropped";

// Adds that time to the note's warning, if there is only one.
void say_where_report_starts(std::span<const RunFile> files, std::span<Warning> warnings);

// If one `record` has dropped a time that another still has, in which its processes would seem idle.
std::optional<Warning> uneven_starts_warning(std::span<const RunFile> files, std::span<const Notes::Row> notes);

}  // namespace warpglass::report
