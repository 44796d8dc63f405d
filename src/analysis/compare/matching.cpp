#include "analysis/compare/matching.h"

#include <algorithm>
#include <cctype>
#include <set>
#include <tuple>

#include "analysis/kernel/choose.h"
#include "base/error.h"
#include "base/text.h"

namespace warpglass::analysis::compare {
namespace {

constexpr size_t kMostCandidates = 250'000;  // pairs that are tried in one family
constexpr size_t kLeastNumbered = 3;

enum class Numbers : uint8_t { kAll, kEndingWords };

// With "#" for each number. That in "c10d" ends no word.
std::string without_numbers(std::string_view name, Numbers which = Numbers::kAll) {
  std::string text;
  for (size_t at = 0; at < name.size();) {
    const size_t begin = at;
    while (at < name.size() && is_digit(name[at])) ++at;
    if (at == begin) {
      text += name[at++];
    } else if (which == Numbers::kEndingWords && at < name.size() &&
               std::isalpha(static_cast<unsigned char>(name[at])) != 0) {
      text += name.substr(begin, at - begin);
    } else {
      text += '#';
    }
  }
  return text;
}

// Each word with how many of its like came before, so that <4, 4> and <4, 8> differ.
using Words = std::set<std::pair<std::string, size_t>>;

Words words_of(std::string_view name) {
  Words words;
  std::map<std::string_view, size_t> seen;
  for (size_t at = 0; at < name.size(); ++at) {
    const size_t begin = at;
    while (at < name.size() && std::isalnum(static_cast<unsigned char>(name[at])) != 0) ++at;
    const std::string_view word = name.substr(begin, at - begin);
    if (!word.empty()) words.emplace(word, seen[word]++);
  }
  return words;
}

struct Instance {
  explicit Instance(const Launches::value_type& kernel)
      : name(kernel.first), launches(kernel.second), pattern(without_numbers(name)), words(words_of(name)) {}

  double likeness(const Instance& other) const {
    const auto shared = std::ranges::count_if(words, [&](const auto& word) { return other.words.contains(word); });
    return static_cast<double>(shared) / static_cast<double>(std::max<size_t>({words.size(), other.words.size(), 1}));
  }

  std::string name;
  double launches;
  std::string pattern;
  Words words;
};

// The instances of one function.
struct Family {
  std::vector<Instance> gone;
  std::vector<Instance> added;
  bool has_others = false;
};

// A library's one template serves many unrelated operations, so sharing it is not evidence enough.
void pair_up(const Family& family, std::map<std::string, std::string>& renamed) {
  if (family.gone.size() * family.added.size() > kMostCandidates) return;
  const bool is_alone = !family.has_others && family.gone.size() == 1 && family.added.size() == 1;
  using Merit = std::tuple<bool, double, bool>;
  std::vector<std::tuple<Merit, const Instance*, const Instance*>> candidates;
  for (const Instance& gone : family.gone) {
    for (const Instance& added : family.added) {
      const bool only_numbers_differ = gone.pattern == added.pattern;
      const bool as_often = gone.launches == added.launches;
      if (is_alone || only_numbers_differ || as_often)
        candidates.emplace_back(Merit(only_numbers_differ, gone.likeness(added), as_often), &gone, &added);
    }
  }
  std::ranges::stable_sort(candidates, std::greater(), [](const auto& candidate) { return std::get<0>(candidate); });
  std::set<const Instance*> taken;
  for (const auto& [merit, gone, added] : candidates) {
    if (!taken.contains(gone) && renamed.emplace(added->name, gone->name).second) taken.insert(gone);
  }
}

std::string one_named(const Launches& kernels, const std::string& name, std::string_view whose) {
  std::vector<std::string_view> names;
  for (const auto& [whole, launches] : kernels) names.push_back(whole);
  const std::set<std::string_view> meant = names_meant(names, name);
  if (meant.size() == 1) return std::string(*meant.begin());
  throw Error(
      "--match: '{}' names {} kernels of {}, and must name one; `warpglass stats --format csv` lists whole names", name,
      meant.size(), whose);
}

std::map<std::string, Matched::Side> gather(std::span<const Profile> profiles, Kind kind) {
  std::map<std::string, Matched::Side> sides;
  for (size_t run = 0; run < profiles.size(); ++run) {
    for (const auto& [name, item] : profiles[run].items[kind]) {
      Matched::Side& side = sides[name];
      if (side.runs.empty()) side = {name, std::vector<Tally>(profiles.size())};
      side.runs[run] = item.tally;
      side.shape = item.shape;
    }
  }
  return sides;
}

Launches launches_of(const std::map<std::string, Matched::Side>& sides) {
  Launches launches;
  for (const auto& [name, side] : sides) launches[name] = side.mean_of(&Tally::count);
  return launches;
}

// Events that were alone under their names now vary among each other.
Matched::Side joined(const std::string& name, std::span<Matched* const> members, Matched::Side Matched::* which) {
  Matched::Side sum{name, std::vector<Tally>((members[0]->*which).runs.size())};
  for (size_t run = 0; run < sum.runs.size(); ++run) {
    Tally& total = sum.runs[run];
    double squares = 0;
    for (const Matched* member : members) {
      const Tally& tally = (member->*which).runs[run];
      total.add(tally);
      if (tally.count > 0) squares += tally.total_ns * tally.total_ns / tally.count;
    }
    if (total.count > 0) total.variance += std::max(0.0, squares - total.total_ns * total.total_ns / total.count);
  }
  return sum;
}

}  // namespace

std::map<std::string, std::string> find_renamed(const Launches& before, const Launches& after,
                                                std::span<const NamedPair> given) {
  std::map<std::string, std::string> renamed;
  std::set<std::string> taken;
  for (const NamedPair& pair : given) {
    const std::string old_name = one_named(before, pair.before, "the baseline");
    if (!taken.insert(old_name).second ||
        !renamed.emplace(one_named(after, pair.after, "the new run"), old_name).second)
      throw Error("--match: a kernel of '{}={}' is in another pair too", pair.before, pair.after);
  }
  std::map<std::string, Family> families;
  const auto family_of = [&](const std::string& name) -> Family& {
    return families[without_numbers(function_name(name))];
  };
  for (const auto& kernel : before) {
    if (after.contains(kernel.first)) family_of(kernel.first).has_others = true;
    if (!after.contains(kernel.first) && !taken.contains(kernel.first))
      family_of(kernel.first).gone.emplace_back(kernel);
  }
  for (const auto& kernel : after) {
    if (!before.contains(kernel.first) && !renamed.contains(kernel.first))
      family_of(kernel.first).added.emplace_back(kernel);
  }
  for (const auto& [function, family] : families) pair_up(family, renamed);
  return renamed;
}

size_t Matched::Side::occurrences() const {
  return std::ranges::count_if(runs, [](const Tally& tally) { return tally.count > 0; });
}

double Matched::Side::mean_of(double Tally::* field) const {
  double sum = 0;
  for (const Tally& tally : runs) sum += tally.*field;
  return sum / static_cast<double>(runs.size());
}

std::vector<Sample> Matched::Side::totals() const {
  std::vector<Sample> samples;
  for (const Tally& tally : runs) samples.push_back(tally.total());
  return samples;
}

std::vector<Sample> Matched::Side::means() const {
  std::vector<Sample> samples;
  for (const Tally& tally : runs) {
    if (tally.count > 0) samples.push_back(tally.mean());
  }
  return samples;
}

std::vector<Matched> match(const Sides& sides, Kind kind, std::span<const NamedPair> given) {
  auto before = gather(sides.before, kind);
  auto after = gather(sides.after, kind);
  std::map<std::string, std::string> renamed;
  if (kind == kKernels) renamed = find_renamed(launches_of(before), launches_of(after), given);

  std::vector<Matched> all;
  const auto take = [&](const std::string& old_name, Matched::Side& side) {
    auto old = before.extract(old_name);
    all.push_back({old ? std::move(old.mapped()) : Matched::Side{side.name, std::vector<Tally>(sides.before.size())},
                   std::move(side)});
  };
  for (const auto& [name, old_name] : renamed) take(old_name, after.extract(name).mapped());
  for (auto& [name, side] : after) take(name, side);
  for (auto& [name, side] : before) all.push_back({std::move(side), {name, std::vector<Tally>(sides.after.size())}});
  return all;
}

std::vector<Matched> join_numbered(std::vector<Matched> all, size_t processes) {
  std::map<std::string, std::vector<Matched*>> families;
  for (Matched& one : all) families[without_numbers(one.after.name, Numbers::kEndingWords)].push_back(&one);
  const auto occurs_once = [&](const Matched* one) {
    return std::max(one->before.mean_of(&Tally::count), one->after.mean_of(&Tally::count)) <=
           static_cast<double>(processes);
  };
  std::vector<Matched> result;
  for (const auto& [pattern, members] : families) {
    if (members.size() >= kLeastNumbered && std::ranges::all_of(members, occurs_once)) {
      result.push_back({joined(pattern, members, &Matched::before), joined(pattern, members, &Matched::after)});
    } else {
      for (Matched* one : members) result.push_back(std::move(*one));
    }
  }
  return result;
}

}  // namespace warpglass::analysis::compare
