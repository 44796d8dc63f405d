#include "record/output/definitions.h"

#include <cstring>

namespace warpglass::record {

void Definitions::set(const report::Table& table, const void* row, size_t size) {
  auto stored = std::make_shared<Stored>(Stored{&table, std::vector<int64_t>(size / sizeof(int64_t)), {}});
  std::memcpy(stored->row.data(), row, size);
  stored->texts.reserve(table.columns.size());  // the row will point into them
  Key key{report::kNull, std::string(table.name)};
  for (size_t position = 0; position < table.columns.size(); ++position) {
    const report::Column& column = table.columns[position];
    int64_t* field = &stored->row[column.offset / sizeof(int64_t)];
    const bool in_key = position < table.key_columns;
    if (!report::is_text(column.type)) {
      if (in_key && column.type == report::Type::kProcess) key.first = *field;
      if (in_key) key.second += ' ' + std::to_string(*field);
      continue;
    }
    std::string_view text;
    std::memcpy(static_cast<void*>(&text), field, sizeof text);
    if (!report::is_null(text)) text = stored->texts.emplace_back(text);
    std::memcpy(field, &text, sizeof text);
    if (in_key) (key.second += ' ') += text;
  }
  entries_[key] = {std::move(stored), false};
}

void Definitions::forget_process(int64_t process) {
  entries_.erase(entries_.lower_bound({process, ""}), entries_.lower_bound({process + 1, ""}));
}

void Definitions::write_changes(report::Writer& writer) {
  for (auto& [key, entry] : entries_) {
    if (!std::exchange(entry.written, true)) writer.add_definition(*entry.stored->table, entry.stored->row.data());
  }
}

void Definitions::write_all(report::Writer& writer) {
  for (auto& [key, entry] : entries_) entry.written = false;
  write_changes(writer);
}

}  // namespace warpglass::record
