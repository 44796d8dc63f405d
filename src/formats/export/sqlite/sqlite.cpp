// The tables of `warpglass query`, in a database of their own.
#include "analysis/sql/virtual_tables.h"
#include "analysis/typed_cell.h"
#include "formats/export/sqlite/new_database.h"
#include "formats/export/tables.h"

namespace warpglass::exporter {

void write_sqlite(const Job& job, const std::filesystem::path& file) {
  NewDatabase database(file);
  for_each_table(job, [&](const report::Table& table, const Frames& frames) {
    Inserter rows = database.create(table.name, analysis::sql::column_definitions(table));
    read_frames(job, frames, [&](const auto& frame) {
      for (size_t row = 0; row < frame->rows; ++row) {
        for (size_t column = 0; column < table.columns.size(); ++column) {
          rows.bind({analysis::typed_cell(*frame, column, row)});
        }
        rows.insert();
      }
    });
  });
  database.commit();
}

}  // namespace warpglass::exporter
