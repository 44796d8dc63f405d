// Another tool's flags as a table, and a command line read by it. No flag is dropped silently: each is used, named in
// a warning, or refused.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace warpglass::fronts {

using Words = std::vector<std::string>;

// A flag has several rows if its values are treated differently; the first that fits counts.
struct Flag {
  enum class Treatment : uint8_t { kRead, kTranslated, kIgnored, kRefused };

  Treatment treatment;
  std::string_view names;   // spaces part flags that are treated alike, and commas the spellings of one
  std::string_view values;  // empty if it takes none; a word in capitals for any; or choices, as in "on|off"
  std::string_view text;    // help, or the reason
  std::string_view words;   // of `record`, with {} for the value
};

// The front's code asks for it.
constexpr Flag read(std::string_view names, std::string_view values, std::string_view help) {
  return {Flag::Treatment::kRead, names, values, help};
}
// `difference` is a warning, if the result is not quite the same.
constexpr Flag becomes(std::string_view names, std::string_view values, std::string_view words,
                       std::string_view difference = {}) {
  return {Flag::Treatment::kTranslated, names, values, difference, words};
}
// It asks for what happens anyway.
constexpr Flag usual(std::string_view names, std::string_view values) { return becomes(names, values, {}); }
constexpr Flag ignored(std::string_view names, std::string_view values, std::string_view why) {
  return {Flag::Treatment::kIgnored, names, values, why};
}
constexpr Flag refused(std::string_view names, std::string_view values, std::string_view why) {
  return {Flag::Treatment::kRefused, names, values, why};
}

struct Tool {
  std::string_view name;  // with its subcommand
  std::string_view operands;
  std::span<const Flag> flags;
  bool runs_program;  // the first operand ends the flags
};

class CommandLine {
 public:
  // Throws Error for a flag that is unknown or refused.
  CommandLine(const Tool& tool, const Words& words);

  // Prints the help or the version, and returns true, if one was asked for.
  bool answer_about_tool();

  // These take a flag's first spelling, and count it as used. A choice comes back as the table spells it.
  bool has(std::string_view flag) { return !values(flag).empty(); }
  Words values(std::string_view flag);
  std::optional<std::string> value(std::string_view flag);
  bool is_on(std::string_view flag, bool otherwise = false);
  std::optional<int64_t> number(std::string_view flag, int64_t least);
  // What the flags that need no code come to.
  Words record_words();

  const Words& operands() const { return operands_; }

  // Warns of each flag that is ignored, or that nothing has used.
  void warn_of_the_rest();

 private:
  struct Given {
    std::string flag;
    std::string spelled;
    std::string value;
    const Flag* row;
    bool used = false;
  };

  std::string flag_meant(std::string_view spelled) const;
  std::vector<const Flag*> rows_of(std::string_view flag) const;
  void read_flag(const Words& words, size_t& at);
  void add(const std::string& spelled, std::optional<std::string> value, const Words& words, size_t& at);

  Tool tool_;
  std::vector<Given> given_;
  Words operands_;
};

// Empty parts are kept.
Words split(std::string_view text, char separator);
std::string joined(const Words& words, std::string_view separator);
// Throws an Error that names `flag`.
int64_t whole_number(std::string_view text, std::string_view flag, int64_t least);
void warn(std::string_view message);

}  // namespace warpglass::fronts
