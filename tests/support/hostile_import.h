// What the importers' fuzzer and mutation test share.
#pragma once

#include "base/error.h"
#include "formats/import/import.h"
#include "report/import_tables.h"
#include "support/hostile_report.h"
#include "support/scratch_folder.h"

namespace warpglass::testing {

// Any bytes are refused with a message, or give a sound report. Returns false for a refusal.
inline bool import_anything(std::string_view bytes) {
  static const ScratchFolder folder;  // SQLite opens only a file that has a name
  try {
    // So little memory that the temporary files are used too.
    const auto report = formats::open_run(std::vector{folder.write("input", bytes)}, {.memory_bytes = 2048});
    check_promises(*report);
    const bool imported = !report->frames(report::Imports::kTable).empty();
    for (const report::Warning& warning : report->warnings()) {
      insist(!imported || warning.code != "damaged", "an importer writes only what the reader accepts");
    }
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace warpglass::testing
