#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "report/writer.h"

namespace warpglass::record {

// The current rows of the definition tables, with their text. Copies share the rows.
class Definitions {
 public:
  // Replaces any row with the same key.
  template <class Row>
  void set(const Row& row) {
    set(Row::Owner::kTable, &row, sizeof row);
  }

  void forget_process(int64_t process);

  // Writes the rows set since the last call; or all again, so that one damaged frame cannot lose any.
  void write_changes(report::Writer& writer);
  void write_all(report::Writer& writer);

 private:
  struct Stored {
    const report::Table* table;
    std::vector<int64_t> row;  // the table's Row
    std::vector<std::string> texts;
  };
  struct Entry {
    std::shared_ptr<const Stored> stored;
    bool written;
  };
  using Key = std::pair<int64_t, std::string>;  // the process or kNull, then the table and the rest of its key

  void set(const report::Table& table, const void* row, size_t size);

  std::map<Key, Entry> entries_;
};

}  // namespace warpglass::record
