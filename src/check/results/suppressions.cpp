#include "check/results/suppressions.h"

#include <re2/re2.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/words.h"
#include "check/results/names.h"
#include "check/results/wording.h"
#include "metrics/toml_fields.h"

namespace warpglass::check {
namespace {

using metrics::TomlFields;

bool allows(const Suppression::Pattern& pattern, const std::string& text) {
  return !pattern || RE2::PartialMatch(text, *pattern);
}

// An empty condition would hide everything, and is more likely an unset variable than meant.
std::string condition(const TomlFields& fields, std::string_view key) {
  std::string text = fields.text(key);
  if (text.empty()) throw Error("{}: {} is empty; fill it in, or leave it out", fields.place(key), key);
  return text;
}

Suppression::Pattern read_pattern(const TomlFields& fields, std::string_view key) {
  if (!fields.has(key)) return nullptr;
  auto pattern = std::make_shared<const RE2>(condition(fields, key), RE2::Quiet);
  if (!pattern->ok()) {
    throw Error(
        "{}: {} is not a regular expression ({}); for plain text, write '\\Q' before it, as in '\\Qscale(float*'",
        fields.place(key), key, pattern->error());
  }
  return pattern;
}

std::vector<Kind> read_kinds(const TomlFields& fields) {
  if (!fields.has("kind")) return {};
  const std::string name = condition(fields, "kind");
  std::vector<Kind> kinds;
  std::vector<std::string> names;
  for (const KindName& kind : all_kinds()) {
    names.emplace_back(kind.name);
    if (name == kind.name || name == tool_names(kind.tool).front()) kinds.push_back(kind.kind);
  }
  if (kinds.empty()) {
    throw Error("{}: there is no kind '{}'; write {}; or for all of a tool's, {}", fields.place("kind"), name,
                listed(names, "or"), listed(tool_names(kAllTools), "or"));
  }
  return kinds;
}

int64_t read_line(const TomlFields& fields) {
  if (!fields.has("line")) return 0;
  const double line = fields.number("line").value_or(0);
  if (!(line >= 1 && line <= INT32_MAX) || line != std::floor(line))
    throw Error("{}: line must be a whole number from 1, without quotes", fields.place("line"));
  if (!fields.has("file")) throw Error("{}: line needs a file, as in file = 'kernels.cu'", fields.place("line"));
  return static_cast<int64_t>(line);
}

// Where the fault itself is: in the kernel if that is known, else anywhere in the stack that is to blame.
Stack places_of_fault(const Finding& finding) {
  if (!finding.use) return blamed_stack(finding);
  Stack places = {finding.use->place};
  if (finding.other) places.push_back(finding.other->place);
  return places;
}

}  // namespace

bool Suppression::matches(const Finding& finding) const {
  if (!kinds.empty() && std::ranges::count(kinds, finding.kind) == 0) return false;
  if (kernel && finding.kernel.empty()) return false;
  if (!allows(kernel, finding.kernel) || !allows(detail, finding.detail)) return false;
  const auto is_the_line = [&](const Place& at) { return allows(file, at.file) && (line == 0 || at.line == line); };
  if (file && std::ranges::none_of(places_of_fault(finding), is_the_line)) return false;

  Stack all = places_of_fault(finding);
  if (finding.use) all.insert(all.end(), finding.stack.begin(), finding.stack.end());
  const auto is_in_any = [&](const Pattern& pattern, std::string Place::* field) {
    return !pattern || std::ranges::any_of(all, [&](const Place& at) { return allows(pattern, at.*field); });
  };
  return is_in_any(function, &Place::function) && is_in_any(binary, &Place::binary);
}

std::vector<Suppression> read_suppressions(const std::string& path) {
  const std::vector<std::string> conditions = {"kind", "kernel", "file", "line", "function", "binary", "detail"};
  std::vector<std::string> keys = conditions;
  keys.emplace_back("reason");
  const TomlFields top(metrics::read_toml_file(path, "--suppress"), {"suppress"});
  std::vector<Suppression> rules;
  for (const TomlFields& fields : top.tables("suppress", keys)) {
    if (std::ranges::none_of(conditions, [&](const std::string& key) { return fields.has(key); })) {
      throw Error("{}: the rule would hide every finding; add {}", fields.place(), listed(conditions, "or"));
    }
    rules.push_back({.place = fields.place(),
                     .reason = fields.text("reason"),
                     .kinds = read_kinds(fields),
                     .kernel = read_pattern(fields, "kernel"),
                     .file = read_pattern(fields, "file"),
                     .function = read_pattern(fields, "function"),
                     .binary = read_pattern(fields, "binary"),
                     .detail = read_pattern(fields, "detail"),
                     .line = read_line(fields)});
  }
  return rules;
}

}  // namespace warpglass::check
