#include "record/drain/region_sites.h"

#include <fmt/core.h>

#include <cstring>

#include "base/units.h"
#include "record/drain/fields.h"
#include "record/drain/troubles.h"
#include "report/region_tables.h"

namespace warpglass::record {
namespace {

using spool::Paradigm;

std::string_view kind_of(Paradigm paradigm) {
  constexpr std::array<std::string_view, spool::kParadigms> kKinds = {"function", "mpi", "openmp", "openacc"};
  return kKinds[static_cast<size_t>(paradigm) % kKinds.size()];
}

// A directive has no name of its own, so its place tells it from the others.
std::string place_suffix(const SourcePlace& place) {
  if (!place.file.empty() && place.line > 0)
    return fmt::format(" @{}:{}", place.file.substr(place.file.rfind('/') + 1), place.line);
  return place.function.empty() ? "" : " @" + place.function;
}

}  // namespace

SourcePlace RegionSites::place_of_directive(const std::string& binary, uint64_t address, std::string_view category) {
  CodePlaces& places = context_.run.code_places;
  const SourcePlace whole = places.find(binary, address, true);
  const bool in_gccs_body = whole.function.find("._omp_fn.") != std::string::npos;
  using enum DirectiveLines::From;
  auto from = in_gccs_body || whole.function.find(".omp_outlined") != std::string::npos ? kCallInBody : kCall;
  if (in_gccs_body && places.find(binary, address - 1, true).function != whole.function) from = kBody;
  SourcePlace place = from == kBody ? whole : places.find(binary, address, false);
  if (place.line > 0) place.line = directives_.find(binary, place.file, place.line, category, from);
  return place;
}

void RegionSites::define(uint64_t number, std::string_view text) {
  spool::SiteHead head{};
  if (number >= spool::kMaxSites || text.size() < sizeof head) return note_corruption(context_, 1);
  if (find(number) != nullptr) return;
  std::memcpy(&head, text.data(), sizeof head);
  text.remove_prefix(sizeof head);
  Known site{std::string(take_field(text)), std::string(take_field(text))};
  SourcePlace place{"", std::string(take_field(text)), head.line};
  const bool is_function = head.paradigm == Paradigm::kFunction;
  if (const std::string binary(take_field(text)); !binary.empty()) {
    CodePlaces& places = context_.run.code_places;
    if (is_function && !places.has_time()) {
      context_.router.note(report::kNull, {"lines_skipped",
                                           "some functions have no file and line: reading their debug information "
                                           "would have held the program up",
                                           false});
    } else if (head.paradigm == Paradigm::kOpenMp) {
      place = place_of_directive(binary, head.address, site.category);
    } else {
      place = places.find(binary, head.address, is_function);
    }
  }
  if (!is_function) site.name += place_suffix(place);
  site.origin = {std::move(place.file), place.line > 0 ? place.line : report::kNull};
  if (sites_.size() <= number) sites_.resize(number + 1);
  sites_[number] = std::make_unique<const Known>(std::move(site));
}

Annotation RegionSites::resolve(const spool::Enter& entered, int32_t thread) {
  const std::string_view kind = kind_of(entered.paradigm);
  Annotation annotation{.name = "(other)", .domain = kind, .process = context_.process, .thread = thread, .kind = kind};
  if (const Known* site = find(entered.site)) {
    annotation.name = site->name;
    if (!site->category.empty()) annotation.category = site->category;
    annotation.origin = &site->origin;
  } else if (entered.site == spool::kOtherSites) {
    context_.router.note(
        context_.process,
        {"too_many_sites", "functions and directives past the first 100,000 are named (other)", false});
  }
  return annotation;
}

void RegionSites::note_muted(uint32_t number) {
  constexpr size_t kLongestList = 2000;
  constexpr size_t kLongestName = 200;
  const Known* site = find(number);
  const std::string_view name = site == nullptr ? "(other)" : std::string_view(site->name);
  context_.router.define(report::MutedFunctions::Row{context_.process, name});
  if (muted_names_.size() < kLongestList) {
    muted_names_ += fmt::format("{}{}", muted_names_.empty() ? "" : ", ", name.substr(0, kLongestName));
    if (muted_names_.size() >= kLongestList) muted_names_ += " (all are in the table muted_functions)";
  }
  context_.router.note(
      context_.process,
      {"functions_muted",
       fmt::format("functions that averaged under {} over 10,000 calls were muted, so their later "
                   "calls count as their callers' time; `--mute-below 0` keeps them. Muted: {}",
                   format_duration(static_cast<double>(context_.run.options.regions.mute_below_ns)), muted_names_),
       false});
}

}  // namespace warpglass::record
