// What the viewer is sent for a question: {"answer": ..} or {"error": ".."}. See viewer/src/data/source.ts.
#pragma once

#include <string>
#include <string_view>

#include "serve/route.h"

namespace warpglass::serve {

struct Reply {
  std::string json;
  bool failed = false;
};

Reply reply_with(std::string_view answer);
Reply reply_to(std::string_view route, const Request& request);

// ["route", {parameters}], the same for the same question.
std::string question_json(std::string_view route, const Parameters& parameters);

}  // namespace warpglass::serve
