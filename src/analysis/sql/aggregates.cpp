#include "analysis/sql/aggregates.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "analysis/sql/database.h"

namespace warpglass::analysis::sql {
namespace {

// A group's state, which starts as zeros. Null if memory ran out.
template <class State>
State* state_of(sqlite3_context* context) {
  auto* state = static_cast<State*>(sqlite3_aggregate_context(context, sizeof(State)));
  if (state == nullptr) sqlite3_result_error_nomem(context);
  return state;
}

// Nothing for NULL, which aggregates skip, or after an error.
std::optional<double> number_of(sqlite3_context* context, sqlite3_value* value) {
  const int type = sqlite3_value_numeric_type(value);
  if (type == SQLITE_INTEGER || type == SQLITE_FLOAT) return sqlite3_value_double(value);
  if (type != SQLITE_NULL) sqlite3_result_error(context, "median, percentile and stddev take numbers, not text", -1);
  return std::nullopt;
}

struct Samples {
  double* values;  // from SQLite's heap, so that its limit covers them
  size_t count;
  size_t capacity;
  double percent;

  bool add(double value) {
    if (count == capacity) {
      const size_t larger = 16 + capacity + capacity / 4;
      void* moved = sqlite3_realloc64(values, larger * sizeof(double));
      if (moved == nullptr) return false;
      values = static_cast<double*>(moved);
      capacity = larger;
    }
    values[count++] = value;
    return true;
  }
};

void add_sample(sqlite3_context* context, int count, sqlite3_value** arguments) {
  const double percent = count == 1 ? 50 : number_of(context, arguments[1]).value_or(-1);
  auto* samples = state_of<Samples>(context);
  if (samples == nullptr) return;
  if (percent < 0 || percent > 100 || (samples->count > 0 && percent != samples->percent)) {
    sqlite3_result_error(context, "percentile(X, P) needs one P from 0 to 100 for all rows", -1);
    return;
  }
  samples->percent = percent;
  const std::optional<double> value = number_of(context, arguments[0]);
  if (value && !samples->add(*value)) sqlite3_result_error_nomem(context);
}

void finish_percentile(sqlite3_context* context) {
  const auto* samples = state_of<Samples>(context);
  if (samples == nullptr || samples->count == 0) return;
  const double rank = samples->percent * static_cast<double>(samples->count - 1) / 100;
  const double fraction = rank - std::floor(rank);
  double* const below = samples->values + static_cast<size_t>(rank);
  double* const end = samples->values + samples->count;
  std::nth_element(samples->values, below, end);
  sqlite3_result_double(context,
                        fraction == 0 ? *below : std::lerp(*below, *std::min_element(below + 1, end), fraction));
  sqlite3_free(samples->values);
}

// Welford's method, which stays accurate where the values are large and their spread is small.
struct Moments {
  double count;
  double mean;
  double squares;
};

void add_moment(sqlite3_context* context, int /*count*/, sqlite3_value** arguments) {
  auto* moments = state_of<Moments>(context);
  const std::optional<double> value = number_of(context, arguments[0]);
  if (moments == nullptr || !value) return;
  const double difference = *value - moments->mean;
  moments->mean += difference / ++moments->count;
  moments->squares += difference * (*value - moments->mean);
}

void finish_deviation(sqlite3_context* context) {
  const auto* moments = state_of<Moments>(context);
  if (moments == nullptr || moments->count < 2) return;
  sqlite3_result_double(context, std::sqrt(moments->squares / (moments->count - 1)));
}

}  // namespace

void add_aggregates(sqlite3* database) {
  const auto add = [&](const char* name, int arguments, auto* add_row, auto* finish) {
    const int code = sqlite3_create_function(database, name, arguments, SQLITE_UTF8 | SQLITE_DETERMINISTIC, nullptr,
                                             nullptr, add_row, finish);
    if (code != SQLITE_OK) throw SqliteError(database);
  };
  add("median", 1, add_sample, finish_percentile);
  add("percentile", 2, add_sample, finish_percentile);
  add("stddev", 1, add_moment, finish_deviation);
}

}  // namespace warpglass::analysis::sql
