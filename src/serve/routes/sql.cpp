// The SQL page, which the HTML export lacks.
#include <chrono>
#include <cmath>

#include "analysis/sql/query.h"
#include "base/csv_text.h"
#include "base/error.h"
#include "base/units.h"
#include "serve/json.h"
#include "serve/route.h"

namespace warpglass::serve {
namespace {

using analysis::Cell;
using Clock = std::chrono::steady_clock;

constexpr size_t kMostRowsShown = 10'000;
constexpr size_t kMostBytesShown = 16'000'000;
constexpr size_t kMostBytesOfCsv = 64'000'000;
constexpr int64_t kLargestExactInJavaScript = int64_t{1} << 53;
constexpr std::chrono::milliseconds kBetweenLooksAtTheClient(50);

void run(const Request& request, analysis::TableSink& sink) {
  const Clock::time_point start = Clock::now();
  Clock::time_point looked = start;
  bool too_long = false;
  const auto must_stop = [&] {
    const Clock::time_point now = Clock::now();
    too_long = (now - start) / std::chrono::nanoseconds(1) > request.settings.sql_limit_ns;
    if (too_long || now - looked < kBetweenLooksAtTheClient) return too_long;
    looked = now;
    return request.cancelled();
  };
  try {
    analysis::sql::run_stoppable_query(request.report(), request.text("sql"), sink, must_stop);
  } catch (const Error&) {
    if (!too_long) throw;
    throw Error("the query was stopped after {}; narrow it, or start the viewer with a longer `--sql-limit`",
                format_duration(static_cast<double>(request.settings.sql_limit_ns)));
  }
}

class FirstRows : public analysis::TableSink {
 public:
  struct Full {};

  explicit FirstRows(Json& json) : json_(json) {}

  void begin(const analysis::TableHead& head) override {
    json_.key("columns").begin_array();
    for (const analysis::ResultColumn& column : head.columns) json_.value(column.name);
    json_.end_array().key("rows").begin_array();
  }
  void row(std::span<const Cell> cells) override {
    if (++rows_ > kMostRowsShown) throw Full();
    check_size(cells);
    json_.begin_array();
    for (const Cell& cell : cells) {
      const auto* integer = std::get_if<int64_t>(&cell);
      const bool inexact =
          integer != nullptr && (*integer > kLargestExactInJavaScript || *integer < -kLargestExactInJavaScript);
      inexact ? json_.value(std::to_string(*integer)) : json_.cell(cell);
    }
    json_.end_array();
  }
  void end(std::span<const std::string> /*notes*/) override {}

 private:
  void check_size(std::span<const Cell> cells) const {
    size_t bytes = json_.size();
    for (const Cell& cell : cells)
      bytes += std::holds_alternative<std::string_view>(cell) ? std::get<std::string_view>(cell).size() : 0;
    if (bytes > kMostBytesShown) throw Full();
  }

  Json& json_;
  size_t rows_ = 0;
};

class Csv : public analysis::TableSink {
 public:
  void begin(const analysis::TableHead& head) override {
    std::vector<Cell> names;
    for (const analysis::ResultColumn& column : head.columns) names.emplace_back(column.name);
    row(names);
  }
  void row(std::span<const Cell> cells) override {
    const size_t begin = text.size();
    for (const Cell& cell : cells) {
      if (&cell != cells.data()) text += ',';
      append(cell);
      if (text.size() > kMostBytesOfCsv)
        throw Error("the CSV would pass {}; `warpglass query --format csv` has no limit",
                    format_bytes(kMostBytesOfCsv));
    }
    text += text.size() == begin ? "\"\"\n" : "\n";  // readers skip a blank line
  }
  void end(std::span<const std::string> /*notes*/) override {}

  std::string text;

 private:
  void append(const Cell& cell) {
    if (const auto* words = std::get_if<std::string_view>(&cell)) append_csv_text(text, *words, false, false);
    if (const auto* integer = std::get_if<int64_t>(&cell)) text += std::to_string(*integer);
    if (const auto* real = std::get_if<double>(&cell); real != nullptr && std::isfinite(*real))
      text += fmt::format("{}", *real);
  }
};

std::string sql(const Request& request) {
  Json json;
  FirstRows sink(json.begin_object());
  bool whole = true;
  try {
    run(request, sink);
  } catch (const FirstRows::Full&) {
    whole = false;
  }
  return json.end_array()
      .field("whole", whole)
      .key("warnings")
      .warnings(request.report().warnings())
      .end_object()
      .take();
}

std::string sql_csv(const Request& request) {
  Csv sink;
  run(request, sink);
  return Json().value(sink.text).take();
}

std::string sql_schema(const Request& /*request*/) {
  Json json;
  json.begin_array();
  for (const report::Table* table : report::all_tables()) {
    json.begin_object().field("name", table->name).field("meaning", table->meaning).key("columns").begin_array();
    for (const report::Column& column : table->columns)
      json.begin_object().field("name", column.name).field("meaning", column.meaning).end_object();
    json.end_array().end_object();
  }
  return json.end_array().take();
}

}  // namespace

Page sql_page() { return {{{"sql", sql}, {"sql_csv", sql_csv}, {"sql_schema", sql_schema}}}; }

}  // namespace warpglass::serve
