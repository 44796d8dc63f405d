#include "serve/route.h"

#include <charconv>
#include <cmath>

#include "base/error.h"

namespace warpglass::serve {
namespace {

template <class Number>
Number number_in(const Request& request, std::string_view name, std::optional<Number> usual) {
  if (usual && !request.has(name)) return *usual;
  const std::string text = request.text(name);
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(static_cast<double>(value))) {
    throw Error("the address has '{}' for {}, which must be a number", text, name);
  }
  return value;
}

}  // namespace

void* OpenReport::keep(const void* key, const std::function<std::shared_ptr<void>()>& make) {
  std::unique_lock finding(mutex_);
  Kept& kept = kept_[key];
  finding.unlock();
  const std::lock_guard making(kept.making);
  if (!kept.value) kept.value = make();
  return kept.value.get();
}

OpenReport& Request::open(std::string_view parameter) const {
  const int64_t index = integer(parameter, 0);
  if (index < 0 || index >= std::ssize(reports)) {
    throw Error("the address names report {}, but only {} are open, counted from 0", index, reports.size());
  }
  return *reports[index];
}

std::string Request::text(std::string_view name, std::optional<std::string_view> usual) const {
  if (const auto found = parameters.find(name); found != parameters.end()) return found->second;
  if (!usual) throw Error("the address lacks the parameter {}", name);
  return std::string(*usual);
}

int64_t Request::integer(std::string_view name, std::optional<int64_t> usual) const {
  return number_in(*this, name, usual);
}

double Request::real(std::string_view name, std::optional<double> usual) const { return number_in(*this, name, usual); }

const Route& find_route(std::string_view name) {
  for (const Page& page : pages()) {
    for (const Route& route : page.routes) {
      if (route.name == name) return route;
    }
  }
  throw Error("there is no route named '{}'", name);
}

}  // namespace warpglass::serve
