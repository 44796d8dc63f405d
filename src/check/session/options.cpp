#include "check/session/options.h"

#include <re2/re2.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/words.h"

namespace warpglass::check {

ToolSet parse_tools(const std::vector<std::string>& lists) {
  const std::map<std::string, ToolSet> names = {{"memory", kMemory},  {"memcheck", kMemory}, {"race", kRace},
                                                {"racecheck", kRace}, {"init", kInit},       {"initcheck", kInit},
                                                {"sync", kSync},      {"synccheck", kSync},  {"all", kAllTools}};
  ToolSet tools = 0;
  for (const std::string& name : split_lists(lists)) {
    const auto known = names.find(lower_case(name));
    if (known == names.end())
      throw Error("--tool: `{}` is no tool; choose from memory, race, init, sync and all", name);
    tools |= known->second;
  }
  return tools == 0 ? kMemory : tools;
}

KernelFilter::KernelFilter(const std::vector<std::string>& wanted, const std::vector<std::string>& skipped) {
  const auto compiled = [](const char* option, const std::string& pattern) {
    auto expression = std::make_shared<const RE2>(pattern, RE2::Quiet);
    if (!expression->ok())
      throw Error("{}: `{}` is no regular expression ({}); put \\ before a special character", option, pattern,
                  expression->error());
    return expression;
  };
  for (const std::string& pattern : wanted) wanted_.push_back(compiled("--kernel", pattern));
  for (const std::string& pattern : skipped) skipped_.push_back(compiled("--skip-kernel", pattern));
}

bool KernelFilter::passes(const std::string& name) const {
  const auto matches = [&](const std::shared_ptr<const RE2>& expression) {
    return RE2::PartialMatch(name, *expression);
  };
  return (wanted_.empty() || std::ranges::any_of(wanted_, matches)) && std::ranges::none_of(skipped_, matches);
}

}  // namespace warpglass::check
