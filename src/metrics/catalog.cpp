#include "metrics/catalog.h"

#include <fnmatch.h>
#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/words.h"
#include "metrics/names.h"
#include "metrics/scope.h"

namespace warpglass::metrics {
namespace {

// A figure that is shown again may have another label and meaning.
Figure repeat(const WrittenSection::Entry& entry, const Catalog& catalog) {
  const Figure* original = catalog.figure(entry.text.id);
  if (original == nullptr) throw Error("{}: no earlier section has a figure '{}'", entry.place, entry.text.id);
  Figure figure = *original;
  figure.place = {};
  if (!entry.text.label.empty()) figure.label = entry.text.label;
  if (!entry.text.meaning.empty()) figure.meaning = entry.text.meaning;
  return figure;
}

Section compile(const WrittenSection& written, Scope& scope, const Catalog& catalog) {
  Section section{written.text};
  for (const Definition& definition : written.definitions) scope.formula_of(definition.name);  // also unused terms
  for (const WrittenSection::Entry& entry : written.figures) {
    section.figures.push_back(entry.repeats ? repeat(entry, catalog)
                                            : Figure{entry.text, scope.formula_of(entry.text.id)});
  }
  return section;
}

std::vector<std::string> names_of(const Section& section) {
  std::vector<std::string> names = {lower_case(section.name)};
  for (const std::string& alias : section.aliases) names.push_back(lower_case(alias));
  return names;
}

std::vector<const Section*> matching(const std::vector<Section>& sections, std::string_view pattern) {
  constexpr std::string_view kPrefix = "regex:";
  const std::string text(pattern.starts_with(kPrefix) ? pattern.substr(kPrefix.size()) : pattern);
  const std::string lower = lower_case(text);
  const RE2 expression("(?i)" + text, RE2::Quiet);
  const std::array<std::function<bool(const std::string&)>, 3> tests = {
      [&](const std::string& name) { return name == lower; },
      [&](const std::string& name) { return fnmatch(lower.c_str(), name.c_str(), 0) == 0; },
      [&](const std::string& name) { return !text.empty() && RE2::PartialMatch(name, expression); }};
  std::vector<const Section*> found;
  for (const auto& test : tests) {
    for (const Section& section : sections) {
      if (std::ranges::any_of(names_of(section), test)) found.push_back(&section);
    }
    if (!found.empty()) break;
  }
  return found;
}

}  // namespace

Catalog::Catalog(std::span<const std::string> section_files) {
  Scope nvprof;
  const std::vector<WrittenName> names = read_nvprof_names(built_in_nvprof_file());
  for (const WrittenName& name : names) {
    if (name.nearest.empty()) nvprof.define(name.definition);
  }
  for (const auto& [definition, unit, nearest] : names) {
    nvprof_names_.push_back(
        nearest.empty() ? NvprofName{definition.name, unit, nvprof.formula_of(definition.name)}
                        : NvprofName{.name = definition.name,
                                     .unavailable = "no GPU since Turing counts it; the nearest is " + nearest});
  }

  Scope built_in(&nvprof);
  std::vector<WrittenSection> written;
  for (const TomlFile& file : built_in_section_files()) {
    for (const Definition& definition : written.emplace_back(read_section(file)).definitions)
      built_in.define(definition);
  }
  for (const WrittenSection& section : written) sections_.push_back(compile(section, built_in, *this));

  for (const std::string& path : section_files) {
    const WrittenSection section = read_section(read_toml_file(path, "--section-file"));
    if (std::ranges::count(sections_, section.text.name, [](const Section& other) { return other.name; }) > 0) {
      throw Error("{}: there is already a section '{}'; give this one another name", path, section.text.name);
    }
    Scope own(&built_in);
    for (const Definition& definition : section.definitions) own.define(definition);
    sections_.push_back(compile(section, own, *this));
    sections_.back().file = path;
  }
}

std::vector<const Section*> Catalog::select(std::span<const std::string> patterns) const {
  std::set<const Section*> chosen;  // by address, which is their order
  for (const std::string& pattern : split_lists(patterns)) {
    const std::vector<const Section*> found = matching(sections_, pattern);
    if (found.empty()) {
      std::vector<std::string> names;
      for (const Section& section : sections_) names.push_back(section.name);
      throw Error("--section: there is no section '{}'{}", pattern,
                  suggestion(near_matches(pattern, names), "there are " + listed(names, "and")));
    }
    chosen.insert(found.begin(), found.end());
  }
  return {chosen.begin(), chosen.end()};
}

const Figure* Catalog::figure(std::string_view id) const {
  for (const Section& section : sections_) {
    for (const Figure& figure : section.figures) {
      if (figure.id == id) return &figure;
    }
  }
  return nullptr;
}

const NvprofName* Catalog::nvprof_name(std::string_view name) const {
  const auto found = std::ranges::find(nvprof_names_, name, &NvprofName::name);
  return found == nvprof_names_.end() ? nullptr : &*found;
}

std::string_view Catalog::nvprof_name_for(std::string_view metric) const {
  for (const NvprofName& old : nvprof_names_) {
    if (!old.formula) continue;
    const std::string text = old.formula->text();
    if (std::string_view(text).substr(0, text.find(" | ")) == metric) return old.name;
  }
  return {};
}

}  // namespace warpglass::metrics
