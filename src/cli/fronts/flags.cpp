#include "cli/fronts/flags.h"

#include <algorithm>
#include <charconv>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "base/version.h"
#include "base/words.h"
#include "metrics/names.h"

namespace warpglass::fronts {
namespace {

using Treatment = Flag::Treatment;

std::optional<bool> truth_of(std::string_view word) {
  const std::string lower = lower_case(word);
  if (lower == "true" || lower == "on" || lower == "yes" || lower == "1") return true;
  if (lower == "false" || lower == "off" || lower == "no" || lower == "0") return false;
  return std::nullopt;
}

bool takes_any(const Flag& row) {
  return !row.values.empty() && row.values != lower_case(row.values) &&
         std::ranges::none_of(row.values, [](char c) { return c >= 'a' && c <= 'z'; });
}

bool is_boolean(const Flag* row) {
  return std::ranges::all_of(split(row->values, '|'), [](const std::string& choice) {
    return truth_of(choice).has_value() && choice.size() > 1;
  });
}

std::optional<std::string> choice_for(const Flag& row, const std::string& value) {
  if (row.values.empty() || takes_any(row)) return value;
  for (const std::string& choice : split(row.values, '|')) {
    const bool same_truth = choice.size() > 1 && truth_of(choice) && truth_of(choice) == truth_of(value);
    if (same_truth || lower_case(choice) == lower_case(value)) return choice;
  }
  return std::nullopt;
}

void print_help(const Tool& tool) {
  fmt::print(
      "Usage: warpglass {} [FLAGS] {}\nIts flags are translated to Warpglass's own commands; reports are .wgr files.\n",
      tool.name, tool.operands);
  const auto print = [&](std::string_view heading, std::initializer_list<Treatment> treatments) {
    fmt::print("\n{}:\n", heading);
    for (const Flag& row : tool.flags) {
      if (std::ranges::count(treatments, row.treatment) == 0) continue;
      std::string text = row.words.empty() ? "" : fmt::format("as `record {}`", row.words);
      if (const size_t at = text.find("{}"); at != std::string::npos) text.replace(at, 2, row.values);
      text += fmt::format("{}{}", text.empty() || row.text.empty() ? "" : "; ", row.text);
      for (const std::string& flag : split(row.names, ' '))
        fmt::print("  {:<46}  {}\n", fmt::format("{} {}", flag, row.values), text.empty() ? "is so anyway" : text);
    }
  };
  print("Honoured", {Treatment::kRead, Treatment::kTranslated});
  print("Ignored, with a warning", {Treatment::kIgnored});
  print("Refused", {Treatment::kRefused});
}

}  // namespace

Words split(std::string_view text, char separator) {
  Words parts(1);
  for (const char c : text) {
    if (c == separator) parts.emplace_back();
    if (c != separator) parts.back() += c;
  }
  return parts;
}

std::string joined(const Words& words, std::string_view separator) {
  std::string text;
  for (const std::string& word : words) (text += &word == words.data() ? "" : separator) += word;
  return text;
}

int64_t whole_number(std::string_view text, std::string_view flag, int64_t least) {
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end() || number < least)
    throw Error("{}: '{}' is not a whole number of at least {}", flag, text, least);
  return number;
}

void warn(std::string_view message) { tell(fmt::format("warning: {}", message)); }

CommandLine::CommandLine(const Tool& tool, const Words& words) : tool_(tool) {
  bool flags_ended = false;
  for (size_t at = 0; at < words.size(); ++at) {
    const std::string& word = words[at];
    if (!flags_ended && word == "--") {
      flags_ended = true;
    } else if (!flags_ended && word.size() > 1 && word[0] == '-') {
      read_flag(words, at);
    } else if (!flags_ended && tool.runs_program && word.starts_with('@')) {
      throw Error("{} is refused: flags are not read from files; put them on the command line", word);
    } else {
      operands_.push_back(word);
      flags_ended |= tool.runs_program;
    }
  }
}

// A long flag may be cut short, as long as only one fits.
std::string CommandLine::flag_meant(std::string_view spelled) const {
  std::set<std::string> fitting;
  Words all;
  for (const Flag& row : tool_.flags) {
    for (const std::string& flag : split(row.names, ' ')) {
      const Words spellings = split(flag, ',');
      for (const std::string& spelling : spellings) {
        if (spelling == spelled) return spellings[0];
        if (spelled.starts_with("--") && spelling.starts_with(spelled)) fitting.insert(spellings[0]);
        if (spelling.starts_with("--") && spelled.starts_with("--")) all.push_back(spelling);
      }
    }
  }
  if (fitting.size() == 1) return *fitting.begin();
  if (!fitting.empty()) throw Error("{} could be {}", spelled, listed(Words(fitting.begin(), fitting.end()), "or"));
  throw Error("{} is not a flag of `{}` that Warpglass knows{}", spelled, tool_.name,
              metrics::suggestion(metrics::near_matches(spelled, all),
                                  fmt::format("`warpglass {} --help` lists them", tool_.name)));
}

std::vector<const Flag*> CommandLine::rows_of(std::string_view flag) const {
  std::vector<const Flag*> rows;
  for (const Flag& row : tool_.flags) {
    for (const std::string& spellings : split(row.names, ' ')) {
      if (spellings.substr(0, spellings.find(',')) == flag) rows.push_back(&row);
    }
  }
  if (rows.empty()) throw std::logic_error(fmt::format("the table of {} lacks {}", tool_.name, flag));
  return rows;
}

void CommandLine::read_flag(const Words& words, size_t& at) {
  const std::string& word = words[at];
  if (word.starts_with("--")) {
    const size_t equals = word.find('=');
    return add(word.substr(0, equals),
               equals == std::string::npos ? std::nullopt : std::optional(word.substr(equals + 1)), words, at);
  }
  // As in -fo NAME, -c1 and -t=cuda.
  for (size_t letter = 1; letter < word.size(); ++letter) {
    const std::string spelled = {'-', word[letter]};
    const bool has_rest = letter + 1 < word.size();
    if (has_rest && !rows_of(flag_meant(spelled))[0]->values.empty())
      return add(spelled, word.substr(letter + (word[letter + 1] == '=' ? 2 : 1)), words, at);
    add(spelled, std::nullopt, words, at);
  }
}

void CommandLine::add(const std::string& spelled, std::optional<std::string> value, const Words& words, size_t& at) {
  const std::string flag = flag_meant(spelled);
  const std::vector<const Flag*> rows = rows_of(flag);
  const bool takes_value = !rows[0]->values.empty();
  const bool has_next = at + 1 < words.size();
  if (value && !takes_value) throw Error("{} takes no value", spelled);
  if (takes_value && !value) {
    const bool is_bare = std::ranges::all_of(rows, is_boolean) && !(has_next && truth_of(words[at + 1]));
    if (!is_bare && !has_next) throw Error("{} needs a value", spelled);
    value = is_bare ? "true" : words[++at];
  }

  Words choices;
  for (const Flag* row : rows) {
    if (const auto choice = choice_for(*row, value.value_or(""))) {
      const std::string whole = takes_value ? spelled + ' ' + *choice : spelled;
      if (row->treatment == Treatment::kRefused) throw Error("{} is refused: {}", whole, row->text);
      given_.push_back({flag, whole, *choice, row});
      return;
    }
    for (const std::string& choice : split(row->values, '|')) choices.push_back(choice);
  }
  throw Error("{} is {}, not '{}'", spelled, listed(choices, "or"), *value);
}

bool CommandLine::answer_about_tool() {
  if (has("--help")) {
    print_help(tool_);
  } else if (has("--version")) {
    fmt::print("warpglass {}, with the command line of {}\n", version(), split(tool_.name, ' ')[0]);
  } else {
    return false;
  }
  return true;
}

Words CommandLine::values(std::string_view flag) {
  rows_of(flag);
  Words found;
  for (Given& given : given_) {
    if (given.flag != flag) continue;
    given.used = true;
    found.push_back(given.value);
  }
  return found;
}

std::optional<std::string> CommandLine::value(std::string_view flag) {
  const Words all = values(flag);
  return all.empty() ? std::nullopt : std::optional(all.back());
}

bool CommandLine::is_on(std::string_view flag, bool otherwise) {
  return truth_of(value(flag).value_or("")).value_or(otherwise);
}

std::optional<int64_t> CommandLine::number(std::string_view flag, int64_t least) {
  const auto text = value(flag);
  return text ? std::optional(whole_number(*text, flag, least)) : std::nullopt;
}

Words CommandLine::record_words() {
  Words words;
  for (auto given = given_.begin(); given != given_.end(); ++given) {
    if (given->row->treatment != Treatment::kTranslated) continue;
    given->used = true;
    const bool is_last =
        std::none_of(given + 1, given_.end(), [&](const Given& later) { return later.flag == given->flag; });
    if (!is_last || given->row->words.empty()) continue;
    for (std::string& word : split(given->row->words, ' ')) {
      if (const size_t at = word.find("{}"); at != std::string::npos) word.replace(at, 2, given->value);
      if (std::ranges::count(words, word) == 0) words.push_back(std::move(word));
    }
  }
  return words;
}

void CommandLine::warn_of_the_rest() {
  for (const Given& given : given_) {
    const Flag& row = *given.row;
    const bool is_usual = row.treatment == Treatment::kTranslated && row.words.empty();
    if (row.treatment == Treatment::kIgnored) {
      warn(fmt::format("{} is ignored: {}", given.spelled, row.text));
    } else if (!given.used && !is_usual) {
      warn(fmt::format("{} has no effect with these other flags", given.spelled));
    } else if (row.treatment == Treatment::kTranslated && !row.text.empty()) {
      warn(fmt::format("{}: {}", given.spelled, row.text));
    }
  }
}

}  // namespace warpglass::fronts
