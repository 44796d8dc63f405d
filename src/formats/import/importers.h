// One function for each format. It adds the file to the run and sets the input's `format`, or returns false, having
// added nothing, if the file is something else. Errors do not name the file: the caller does.
#pragma once

#include "formats/import/io/byte_stream.h"
#include "formats/import/run/run_builder.h"

namespace warpglass::importer {

bool import_chrome_trace(ByteStream& stream, RunBuilder& run);

}  // namespace warpglass::importer
