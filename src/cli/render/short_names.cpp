#include "cli/render/short_names.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <vector>

#include "base/hash.h"
#include "cli/render/cell_text.h"

namespace warpglass::cli {
namespace {

constexpr size_t kMostRemembered = 100'000;

bool is_word_character(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

std::string_view without_parameters(std::string_view name) {
  if (!name.ends_with(')')) return name;
  int depth = 0;
  for (size_t at = name.size(); at-- > 1;) {
    if (name[at] == ')') ++depth;
    if (name[at] == '(' && --depth == 0) return name[at - 1] == ' ' ? name : name.substr(0, at);
  }
  return name;
}

std::string_view function_of(std::string_view symbol) { return symbol.substr(0, symbol.find('<')); }

// The distinct words in a symbol's template arguments, in order.
std::vector<std::string_view> argument_words(std::string_view symbol) {
  std::vector<std::string_view> words;
  std::set<std::string_view> seen = {"const", "lambda", "operator"};
  for (size_t at = function_of(symbol).size(); at < symbol.size(); ++at) {
    const size_t begin = at;
    while (at < symbol.size() && is_word_character(symbol[at])) ++at;
    const std::string_view word = symbol.substr(begin, at - begin);
    if (!word.empty() && seen.insert(word).second) words.push_back(word);
  }
  return words;
}

}  // namespace

std::string bare_symbol(std::string_view name) {
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  name = without_parameters(name);
  if (name.starts_with("void ")) name.remove_prefix(5);
  std::string bare;
  while (!name.empty()) {
    if (name.starts_with(kAnonymous)) {
      name.remove_prefix(kAnonymous.size());
    } else if (name.starts_with("::") && !bare.empty() && is_word_character(bare.back())) {
      while (!bare.empty() && is_word_character(bare.back())) bare.pop_back();
      name.remove_prefix(2);
    } else {
      if (!name.starts_with(" >")) bare += name.front();
      name.remove_prefix(1);
    }
  }
  return bare;
}

ShortNames::ShortNames(std::span<const std::string> names, size_t width, bool symbols)
    : width_(width), symbols_(symbols) {
  if (!symbols) return;
  for (const std::string_view name : std::set<std::string_view>(names.begin(), names.end())) {
    const std::string bare = bare_symbol(name);
    Family& family = families_[std::string(function_of(bare))];
    ++family.instances;
    for (const std::string_view word : argument_words(bare)) ++family.words[std::string(word)];
  }
}

// What tells instances of a template apart is often deep in its arguments, so the words that all share go first.
std::string ShortNames::fit_symbol(const std::string& name) const {
  const std::string bare = bare_symbol(name);
  const std::string_view function = function_of(bare);
  if (display_width(bare) <= width_ || function.size() == bare.size()) return cut_middle(bare, width_);

  std::string telling;
  if (const auto found = families_.find(function); found != families_.end()) {
    const Family& family = found->second;
    for (const std::string_view word : argument_words(bare)) {
      const auto count = family.words.find(word);
      const bool shared = count != family.words.end() && count->second == family.instances;
      if (!shared && std::isdigit(static_cast<unsigned char>(word[0])) == 0) {
        telling += fmt::format("{}{}", telling.empty() ? "" : " ", word);
      }
    }
  }
  if (telling.empty()) return cut_end(bare, width_);
  const size_t function_width = std::max(width_ / 3, width_ - std::min(width_, display_width(telling) + 3));
  return cut_end(fmt::format("{}<…{}>", cut_end(function, function_width), telling), width_);
}

std::string ShortNames::shorten(const std::string& name) {
  if (!symbols_ && display_width(name) <= width_) return name;
  const uint64_t hash = hash_bytes(name);
  if (const auto known = shortened_.find(hash); known != shortened_.end()) return known->second;

  std::string text = symbols_ ? fit_symbol(name) : cut_middle(name, width_);
  const bool can_remember = shortened_.size() < kMostRemembered;
  if (!can_remember || !taken_.insert(text).second) {
    const std::string tag = fmt::format(" #{:04x}", hash & 0xffff);
    text = cut_end(text, width_ - std::min(width_, tag.size())) + tag;
  }
  if (can_remember) shortened_.emplace(hash, text);
  return text;
}

}  // namespace warpglass::cli
