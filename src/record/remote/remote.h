// `record --host`. See docs/remote.md.
#pragma once

#include <string>
#include <vector>

#include "record/away/run_folder.h"
#include "record/record.h"

namespace warpglass::record {

// Runs `record` with `words`, which gave `options`, at [USER@]HOST[:DIR], and brings its reports here. Throws Error
// before the program starts. If they cannot be brought, they stay there and a message says where.
Outcome record_on_host(const std::string& where, const Options& options, const std::vector<std::string>& words);

// The far side of bringing them: the ending and the reports, on standard output.
void send_reports(const RunFolder& folder);

}  // namespace warpglass::record
