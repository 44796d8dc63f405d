#pragma once

#include <string>
#include <string_view>

#include "analysis/sql/database.h"
#include "analysis/sql/query.h"

namespace warpglass::analysis::sql {

// Why `statement` failed, and what to do about it.
std::string explain_error(const SqliteError& error, std::string_view statement, const Limits& limits);

}  // namespace warpglass::analysis::sql
