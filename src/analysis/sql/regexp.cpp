#include "analysis/sql/regexp.h"

#include <new>

#include "analysis/filter.h"
#include "analysis/sql/database.h"
#include "base/error.h"

namespace warpglass::analysis::sql {
namespace {

std::string_view text_of(sqlite3_value* value) {
  const auto* text = reinterpret_cast<const char*>(sqlite3_value_text(value));
  if (text == nullptr) throw std::bad_alloc();
  return {text, static_cast<size_t>(sqlite3_value_bytes(value))};
}

// SQLite keeps the compiled pattern for as long as that argument stays the same.
void regexp(sqlite3_context* context, int /*count*/, sqlite3_value** arguments) try {
  if (sqlite3_value_type(arguments[0]) == SQLITE_NULL || sqlite3_value_type(arguments[1]) == SQLITE_NULL) return;
  const auto answer = [&](const Pattern& pattern) {
    sqlite3_result_int(context, pattern.matches(text_of(arguments[1])) ? 1 : 0);
  };
  if (const void* kept = sqlite3_get_auxdata(context, 0)) return answer(*static_cast<const Pattern*>(kept));
  auto pattern = std::make_unique<Pattern>(std::string(text_of(arguments[0])), "REGEXP");
  answer(*pattern);
  sqlite3_set_auxdata(context, 0, pattern.release(), [](void* kept) { delete static_cast<Pattern*>(kept); });
} catch (const Error& error) {
  sqlite3_result_error(context, error.what(), -1);
} catch (const std::bad_alloc&) {
  sqlite3_result_error_nomem(context);
}

}  // namespace

void add_regexp(sqlite3* database) {
  const int code = sqlite3_create_function(database, "regexp", 2, SQLITE_UTF8 | SQLITE_DETERMINISTIC, nullptr, regexp,
                                           nullptr, nullptr);
  if (code != SQLITE_OK) throw SqliteError(database);
}

}  // namespace warpglass::analysis::sql
