#include "analysis/source/entry_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace warpglass::analysis::source {

std::string short_place(const Place& place) {
  return place.known() ? fmt::format("{}:{}", place.file.substr(place.file.rfind('/') + 1), place.line) : "";
}

std::string inlined_at(const Entry& entry) {
  const Instruction* hottest = entry.hottest();
  if (hottest == nullptr) return "";
  std::string text;
  for (const InlinedCall* call : entry.function->calls_of(*hottest)) {
    std::string callee = brief_name(call->callee);
    // The compiler wraps a file's own functions in a namespace with a long, made-up name.
    if (callee.starts_with("_INTERNAL_")) callee = brief_name(call->callee.substr(call->callee.find("::") + 2));
    text += fmt::format("{}{}{}{}", text.empty() ? "" : " < ", callee, callee.empty() ? "" : " at ",
                        short_place(call->place));
  }
  const auto elsewhere = [&](const Instruction* other) {
    return other->inlined_call != hottest->inlined_call && other->tally.samples() > 0;
  };
  return !text.empty() && std::ranges::any_of(entry.instructions, elsewhere) ? text + ", and elsewhere" : text;
}

std::string addresses(const Entry& entry) {
  constexpr size_t kMost = 2;
  std::string text;
  for (size_t i = 0; i < std::min(entry.instructions.size(), kMost); ++i) {
    text += fmt::format("{}{:#06x}", i == 0 ? "" : " ", entry.instructions[i]->pc);
  }
  return entry.instructions.size() > kMost ? fmt::format("{} +{}", text, entry.instructions.size() - kMost) : text;
}

std::string_view waste_name(Waste::Kind kind) {
  constexpr auto kNames =
      std::to_array<std::string_view>({"divergence", "uncoalesced", "bank_conflicts", "spills", "local_memory"});
  return kNames[kind];
}

std::string waste_text(const Waste& waste) {
  switch (waste.kind) {
    case Waste::kDivergence:
      return fmt::format("divergence: {:.1f} of {:.0f} threads", waste.actual, waste.ideal);
    case Waste::kUncoalesced:
      return fmt::format("uncoalesced: {:.1f}x the sectors", waste.actual / waste.ideal);
    case Waste::kBankConflicts:
      return fmt::format("bank conflicts: {:.1f}x the passes", waste.actual / waste.ideal);
    case Waste::kSpills:
      return "registers spill to local memory";
    case Waste::kLocalMemory:
      break;
  }
  return "local memory: an array, or spills";
}

std::string brief_name(std::string_view name) {
  constexpr size_t kLongest = 60;
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  if (name.starts_with("void ")) name.remove_prefix(name.find(' ') + 1);
  std::string brief(name);
  for (size_t at = 0; (at = brief.find(kAnonymous, at)) != std::string::npos;) brief.erase(at, kAnonymous.size());
  brief.resize(std::min(brief.find_first_of("<("), brief.size()));
  return brief.size() > kLongest ? brief.substr(0, kLongest) + "..." : brief;
}

std::string squeezed(std::string_view code) {
  std::string text;
  for (const char c : code) {
    if (c != ' ' && c != '\t') {
      text += c;
    } else if (!text.empty() && text.back() != ' ') {
      text += ' ';
    }
  }
  if (text.ends_with(' ')) text.pop_back();
  return text;
}

std::string without_tabs(std::string_view code) {
  constexpr size_t kTabWidth = 4;
  std::string text;
  for (const char c : code) text.append(c == '\t' ? kTabWidth - text.size() % kTabWidth : 1, c == '\t' ? ' ' : c);
  return text;
}

}  // namespace warpglass::analysis::source
