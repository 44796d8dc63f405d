#pragma once

#include <memory>
#include <vector>

#include "formats/export/io/file_sink.h"
#include "formats/export/parquet/thrift.h"
#include "report/frame.h"

namespace warpglass::exporter {

// Rows of one table as a Parquet file, in which every column is optional and compressed with zstd. Throws Error.
class ParquetFile {
 public:
  // The column at `left_out`, unless that is Table::kNoColumn, is not stored.
  ParquetFile(const std::filesystem::path& path, const report::Table& table, size_t left_out);

  void add(const std::shared_ptr<const report::Frame>& frame);
  // Whether it has as many rows as a reader should have to hold at once.
  bool full() const;
  void close();

 private:
  void write_row_group();
  Thrift write_column(size_t column, int64_t& plain_bytes);
  // Returns its size without compression.
  int64_t write_page(int type, int details_field, const Thrift& details, std::string_view contents);

  FileSink file_;
  const report::Table& table_;
  std::vector<size_t> columns_;
  std::vector<std::shared_ptr<const report::Frame>> waiting_;  // for the next row group
  int64_t waiting_rows_ = 0;
  size_t waiting_bytes_ = 0;
  std::vector<Thrift> row_groups_;
  int64_t rows_ = 0;
};

}  // namespace warpglass::exporter
