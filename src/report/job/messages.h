#pragma once

#include "report/report.h"

namespace warpglass::report {

struct MatchedMessages {
  std::vector<FrameInfo> frames;  // of `messages`
  std::vector<Warning> warnings;
};

MatchedMessages match_messages(const Report& report);

}  // namespace warpglass::report
