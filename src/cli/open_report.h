#pragma once

#include <memory>
#include <span>
#include <string>

#include "formats/import/import.h"
#include "report/report.h"

namespace warpglass::cli {

// How every command opens its FILE arguments: reports, other profilers' files and folders of either, as one run.
// Shows progress while it imports. Throws Error.
std::shared_ptr<const report::Report> open_report(std::span<const std::string> paths,
                                                  formats::ImportOptions options = {});

// Whether a word is a FILE, where it could be a NAME.
// A kernel is often named like its program, which may lie here too; so a file needs a dot or a slash.
bool is_file(const std::string& word);

}  // namespace warpglass::cli
