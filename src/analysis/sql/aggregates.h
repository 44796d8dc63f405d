#pragma once

#include <sqlite3.h>

namespace warpglass::analysis::sql {

// Adds median(X), percentile(X, P) and stddev(X).
void add_aggregates(sqlite3* database);

}  // namespace warpglass::analysis::sql
