#include "cli/render/short_names.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <vector>

#include "base/demangle.h"
#include "base/hash.h"
#include "cli/render/cell_text.h"

namespace warpglass::cli {
namespace {

constexpr size_t kMostRemembered = 100'000;

bool is_word_character(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

// Only a template's name has a return type, which ends at the last space outside all brackets.
std::string_view without_return_type(std::string_view name) {
  if (name.starts_with("void ")) return name.substr(5);
  if (!name.ends_with('>')) return name;
  int parentheses = 0;
  int angles = 0;
  for (size_t at = name.size(); at-- > 0;) {
    if (name[at] == ')' || name[at] == '(') parentheses += name[at] == ')' ? 1 : -1;
    if (parentheses != 0) continue;
    if (name[at] == '>' || name[at] == '<') angles += name[at] == '>' ? 1 : -1;
    if (name[at] == ' ' && angles == 0) return name.substr(at + 1);
  }
  return name;
}

// A name as its stem, which it shares with its family, and the distinct words after that. The stem is the function
// of a template, or else the first words of a name such as "sm90_xmma_gemm_tn_tilesize128x64_kernel".
struct NameParts {
  explicit NameParts(std::string_view symbol) {
    constexpr size_t kLongestPlainStem = 16;
    size_t at = symbol.find('<');
    is_template = at != std::string_view::npos;
    if (!is_template) at = std::min(symbol.rfind('_', kLongestPlainStem), symbol.find('_', kLongestPlainStem));
    stem = symbol.substr(0, at);
    std::set<std::string_view> seen = {"const", "lambda", "operator"};
    for (at = stem.size(); at < symbol.size(); ++at) {
      const size_t begin = at;
      while (at < symbol.size() && is_word_character(symbol[at]) && (is_template || symbol[at] != '_')) ++at;
      const std::string_view word = symbol.substr(begin, at - begin);
      if (!word.empty() && seen.insert(word).second) words.push_back(word);
    }
  }

  bool is_template;
  std::string_view stem;
  std::vector<std::string_view> words;
};

}  // namespace

std::string bare_symbol(std::string_view name) {
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  const std::string_view function = without_parameters(name);
  const bool is_declaration = function.size() < name.size() || name.starts_with("void ");
  if (is_declaration) name = without_return_type(function);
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
    const NameParts parts(bare);
    Family& family = families_[std::string(parts.stem)];
    ++family.instances;
    for (const std::string_view word : parts.words) ++family.words[std::string(word)];
  }
}

// As many words as fit `width`, the rarest in the family first, but in their own order.
std::string ShortNames::Family::telling_words(std::span<const std::string_view> all, size_t width) const {
  std::vector<std::pair<size_t, size_t>> ranked;  // how many have it, and its place
  for (size_t place = 0; place < all.size(); ++place) {
    const auto found = words.find(all[place]);
    const size_t count = found == words.end() ? 0 : found->second;
    const bool is_number = std::isdigit(static_cast<unsigned char>(all[place][0])) != 0;  // says least, so comes last
    if (count < instances) ranked.emplace_back(count + (is_number ? instances : 0), place);
  }
  std::ranges::sort(ranked);
  std::set<size_t> chosen;
  size_t used = 0;
  for (const auto& [count, place] : ranked) {
    if (!chosen.empty() && used + all[place].size() > width) continue;
    chosen.insert(place);
    used += all[place].size() + 1;
  }
  std::string text;
  for (const size_t place : chosen) (text += text.empty() ? "" : " ") += all[place];
  return text;
}

// What tells the kernels of a family apart is often deep in their names, so the words that they share go first.
std::string ShortNames::fit_symbol(const std::string& name) const {
  const std::string bare = bare_symbol(name);
  if (display_width(bare) <= width_) return bare.empty() ? cut_end(name, width_) : bare;
  const NameParts parts(bare);
  const auto room_beside = [&](size_t taken) { return width_ - std::min(width_, taken + (parts.is_template ? 3 : 1)); };
  const auto family = families_.find(parts.stem);
  const size_t least_stem = std::min(display_width(parts.stem), width_ / 3);
  const size_t room = room_beside(std::min(display_width(parts.stem), width_ / 2));
  const std::string telling = family == families_.end() ? "" : family->second.telling_words(parts.words, room);
  if (telling.empty()) return parts.is_template ? cut_end(bare, width_) : cut_middle(bare, width_);
  const std::string stem = cut_end(parts.stem, std::max(least_stem, room_beside(telling.size())));
  if (parts.is_template) return cut_end(fmt::format("{}<…{}>", stem, telling), width_);
  return cut_end(stem + (stem.ends_with("…") ? "" : "…") + telling, width_);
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
