#pragma once

#include <functional>
#include <string>

#include "formats/import/run/run_builder.h"

namespace warpglass::importer {

// `anchor` is its .otf2 file. `check` is called now and then, and may throw. Only in a build with libotf2.
void read_otf2_archive(const std::string& anchor, RunBuilder& run, const std::function<void()>& check);

}  // namespace warpglass::importer
