#include "metrics/scope.h"

#include "base/error.h"
#include "metrics/names.h"

namespace warpglass::metrics {
namespace {

constexpr int kDeepest = 30;

// An error that already says where it is.
class PlacedError : public Error {
 public:
  using Error::Error;
};

}  // namespace

void Scope::define(const Definition& definition) {
  const auto [entry, added] = entries_.try_emplace(definition.name, Entry{definition});
  if (!added) {
    throw Error("{}: '{}' is already defined at {}", definition.place, definition.name, entry->second.definition.place);
  }
}

Formula Scope::formula_of(const std::string& name) {
  for (Scope* scope = this; scope != nullptr; scope = scope->outer_) {
    const auto found = scope->entries_.find(name);
    if (found == scope->entries_.end()) continue;
    Entry& entry = found->second;
    if (entry.formula) return *entry.formula;
    if (!entry.being_parsed) return *(entry.formula = scope->parse(entry));
    if (scope->outer_ == nullptr) break;  // else a figure may be named after the outer name that it shows
  }
  if (entries_.contains(name)) throw Error("'{}' is defined by way of itself", name);
  refuse_unknown(name);
}

Formula Scope::parse(Entry& entry) {
  const Definition& definition = entry.definition;
  const Formula::Resolve resolve = [this](const std::string& name) { return formula_of(name); };
  try {
    if (++depth_ > kDeepest) throw Error("names stand for other names more than {} deep", kDeepest);
    entry.being_parsed = true;
    const Formula formula = Formula::parse(definition.formula, resolve);
    Formula whole =
        definition.fallback.empty() ? formula : formula.with_fallback(Formula::parse(definition.fallback, resolve));
    --depth_;
    return whole;
  } catch (const PlacedError&) {
    throw;
  } catch (const Error& error) {
    throw PlacedError("{}: in the formula of {}: {}", definition.place, definition.name, error.what());
  }
}

void Scope::refuse_unknown(const std::string& name) const {
  std::vector<std::string> known;
  for (const Scope* scope = this; scope != nullptr; scope = scope->outer_) {
    for (const auto& [other, entry] : scope->entries_) known.push_back(other);
  }
  throw Error("'{}' is no metric, figure or term{}", name,
              suggestion(near_matches(name, known), "`warpglass metrics` lists the metrics"));
}

}  // namespace warpglass::metrics
