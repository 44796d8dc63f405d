#pragma once

#include <sqlite3.h>

namespace warpglass::analysis::sql {

// Adds the function behind `TEXT REGEXP PATTERN`, with RE2's syntax.
void add_regexp(sqlite3* database);

}  // namespace warpglass::analysis::sql
