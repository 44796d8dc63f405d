// `record`, for commands that run it on the user's behalf.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command_line.h"
#include "record/record.h"

namespace warpglass::cli {

// What `warpglass record WORDS` asks for. Throws Error.
record::Options record_options(const std::vector<std::string>& words);

struct RecordRequest {
  record::Options options;
  std::vector<std::string> words;  // those that gave the options, without the program
  std::optional<std::string> host;
  bool quiet = false;
  bool html = false;
};
// The same, with the flags that are not for the recording itself.
RecordRequest record_request(const std::vector<std::string>& words);

// Declares the flags of `record`. The result reads them after parsing, and gives nothing if they asked only for a list.
std::function<std::optional<RecordRequest>()> declare_record_flags(Arguments& arguments);
// The same for `container`.
std::function<RecordRequest()> declare_record_in_container(Arguments& arguments);

// The summary or the warnings, and the HTML file if that was asked for.
void present(const record::Outcome& outcome, const RecordRequest& request);

// Returns the program's exit status, or dies of the signal that ended it.
int end_as_program(const record::Outcome& outcome);

}  // namespace warpglass::cli
