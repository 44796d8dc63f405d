// What a page of the viewer needs from C++: routes, which the server answers, and the answers for the HTML export.
// Each page has one file in routes/, and one line in pages.cpp.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "report/report.h"

namespace warpglass::serve {

// One FILE of the command line, and what routes have worked out from it. Used by several threads at once.
class OpenReport {
 public:
  OpenReport(std::string name, std::shared_ptr<const report::Report> report)
      : name_(std::move(name)), report_(std::move(report)) {}

  const std::string& name() const { return name_; }
  const report::Report& report() const { return *report_; }
  const std::shared_ptr<const report::Report>& shared() const { return report_; }

  // The one T of this report, made as T(report()) by the first caller while the others wait.
  template <class T>
  T& kept() {
    static const char key = 0;
    return *static_cast<T*>(keep(&key, [&] { return std::shared_ptr<void>(std::make_shared<T>(report())); }));
  }

 private:
  struct Kept {
    std::mutex making;
    std::shared_ptr<void> value;
  };

  void* keep(const void* key, const std::function<std::shared_ptr<void>()>& make);

  std::string name_;
  std::shared_ptr<const report::Report> report_;
  std::mutex mutex_;
  std::map<const void*, Kept> kept_;
};

using OpenReports = std::vector<std::unique_ptr<OpenReport>>;
using Parameters = std::map<std::string, std::string, std::less<>>;

// What the command line chose.
struct Settings {
  std::vector<std::string> source_roots;
  int64_t sql_limit_ns = 30'000'000'000;
};

// Its methods throw Error for a parameter that is malformed, or is missing and has no `usual` value.
struct Request {
  const OpenReports& reports;
  Parameters parameters;
  std::function<bool()> cancelled = [] { return false; };  // true once nobody waits for the answer
  Settings settings;

  // The report whose number is in that parameter, or the first.
  OpenReport& open(std::string_view parameter = "report") const;
  const report::Report& report() const { return open().report(); }

  bool has(std::string_view name) const { return parameters.contains(name); }
  std::string text(std::string_view name, std::optional<std::string_view> usual = {}) const;
  int64_t integer(std::string_view name, std::optional<int64_t> usual = {}) const;
  double real(std::string_view name, std::optional<double> usual = {}) const;
};

struct Route {
  std::string_view name;
  // Returns JSON: see json.h. Runs on several threads at once. The viewer shows the message of an Error.
  std::string (*answer)(const Request&);
  // The answer depends on the parameters alone and is slow to make, so the server remembers it.
  bool remembered = false;
};

// Takes the answers of one report for the HTML export. The viewer finds one by its route and exact parameters.
class Embedder {
 public:
  virtual ~Embedder() = default;
  virtual const OpenReports& reports() const = 0;
  virtual size_t index() const = 0;  // of this report; added to the parameters as `report`
  OpenReport& open() const { return *reports()[index()]; }
  // Whether that report is offered as this one's baseline: any other of a few, and only the first of many.
  bool compares_with(size_t other) const { return other != index() && (other == 0 || reports().size() <= 4); }

  // Embeds what the server would answer, or its Error. Returns the size of the JSON.
  virtual size_t ask(std::string_view route, Parameters parameters = {}) = 0;
  // Embeds JSON that no route gives, such as all events at once.
  virtual void put(std::string_view route, Parameters parameters, std::string json) = 0;
};

struct Page {
  std::vector<Route> routes;
  void (*embed)(Embedder&) = nullptr;  // called once for each report
};

const std::vector<Page>& pages();

// Throws Error for an unknown name.
const Route& find_route(std::string_view name);

}  // namespace warpglass::serve
