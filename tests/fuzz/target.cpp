#include "fuzz/target.h"

#include <sqlite3.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <stdexcept>

#include "base/file.h"

namespace warpglass::fuzz {

std::string without_slashes(std::string_view input) {
  std::string changed(input);
  std::ranges::replace(changed, '/', '_');
  return changed;
}

std::string written(const std::string& name, std::string_view bytes) {
  unlink(name.c_str());  // truncating instead makes ext4 write the file out
  std::ofstream(name, std::ios::binary) << bytes;
  return name;
}

std::string source_path(const std::string& path) { return WARPGLASS_SOURCE_DIR "/" + path; }

Seeds source_files(std::initializer_list<std::string> paths) {
  Seeds seeds;
  for (const std::string& path : paths) seeds.push_back(read_file(source_path(path)).value());
  return seeds;
}

void insist_on_json(std::string_view text) {
  static sqlite3_stmt* const query = [] {
    sqlite3* database = nullptr;
    sqlite3_stmt* made = nullptr;
    sqlite3_open(":memory:", &database);
    sqlite3_prepare_v2(database, "SELECT json_valid(?1)", -1, &made, nullptr);
    return made;
  }();
  sqlite3_bind_text64(query, 1, text.data(), text.size(), SQLITE_STATIC, SQLITE_UTF8);
  const bool valid = sqlite3_step(query) == SQLITE_ROW && sqlite3_column_int(query, 0) == 1;
  sqlite3_reset(query);
  if (!valid) throw std::logic_error("this is not JSON: " + std::string(text.substr(0, 1000)));
}

}  // namespace warpglass::fuzz
