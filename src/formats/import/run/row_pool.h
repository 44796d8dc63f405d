#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/temporary.h"
#include "report/interner.h"
#include "report/schema.h"

namespace warpglass::importer {

// Throws Error if a name is past the format's limit.
void check_name_length(std::string_view name);

// Keeps rows of any table, with their text: each distinct one once, until its memory is full, and later ones in a file.
class RowPool {
 public:
  explicit RowPool(size_t memory_bytes) : memory_bytes_(memory_bytes) {}

  template <class Row>
  uint64_t add(const Row& row) {
    return add(Row::Owner::kTable, &row);
  }

  // Its text lasts until the pool's next use.
  template <class Row>
  Row get(uint64_t reference) {
    Row row;
    get(Row::Owner::kTable, reference, &row);
    return row;
  }

 private:
  uint64_t add(const report::Table& table, const void* row);
  void get(const report::Table& table, uint64_t reference, void* row);
  std::string_view encode(const report::Table& table, const char* row);
  std::string_view stored(uint64_t reference);

  size_t memory_bytes_;
  report::Interner distinct_;
  std::optional<TemporaryFile> overflow_;
  std::string unwritten_;  // the end of `overflow_`
  std::string scratch_;
};

}  // namespace warpglass::importer
