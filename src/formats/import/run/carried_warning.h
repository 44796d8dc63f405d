#pragma once

#include <string_view>

#include "formats/import/run/run_builder.h"

namespace warpglass::importer {

// For a warning that the file itself holds, as our own exports do. One that several files have counts once.
void carry_warning(RunBuilder& run, std::string_view code, std::string_view message, bool incomplete);

}  // namespace warpglass::importer
