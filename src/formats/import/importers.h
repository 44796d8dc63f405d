// One function for each kind of file. It adds the file to the run and sets the input's `format`, or returns false,
// having added nothing, if the file is something else. Errors do not name the file: the caller does.
#pragma once

#include "base/error.h"
#include "formats/import/io/byte_stream.h"
#include "formats/import/run/run_builder.h"

namespace warpglass::importer {

// For a file that is known, and of a kind that holds nothing to import. In a folder it is only left out.
class NothingToImport : public Error {
 public:
  using Error::Error;
};

bool import_chrome_trace(ByteStream& stream, RunBuilder& run);
// Of Nsight Systems or nvprof.
bool import_database(ByteStream& stream, RunBuilder& run);
// The tables that Nsight Compute and nvprof print, among any other lines.
bool import_text(ByteStream& stream, RunBuilder& run);
// `stream` is the anchor file.
bool import_otf2(ByteStream& stream, RunBuilder& run);
bool import_otf2_in_tar(ByteStream& stream, RunBuilder& run);

}  // namespace warpglass::importer
