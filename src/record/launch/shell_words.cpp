#include "record/launch/shell_words.h"

#include <sstream>

#include "base/error.h"
#include "base/file.h"

namespace warpglass::record {

std::vector<std::string> split_shell_words(std::string_view text, std::string_view source) {
  std::vector<std::string> words;
  bool in_word = false;
  char quote = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (quote == 0 && (c == ' ' || c == '\t' || c == '\n' || c == '\r')) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    const bool escapes = c == '\\' && at + 1 < text.size() && quote != '\'' &&
                         (quote == 0 || std::string_view("\"\\$`").find(text[at + 1]) != std::string_view::npos);
    if (escapes) {
      words.back() += text[++at];
    } else if (quote == 0 ? c == '\'' || c == '"' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else {
      words.back() += c;
    }
  }
  if (quote != 0)
    throw Error("{}: a {} is never closed; put a backslash before it to mean the character", source, quote);
  return words;
}

std::vector<std::string> command_line_of(const std::string& process) {
  std::vector<std::string> words;
  std::istringstream line(read_file("/proc/" + process + "/cmdline").value_or(""));
  for (std::string word; std::getline(line, word, '\0');) words.push_back(word);
  return words;
}

}  // namespace warpglass::record
