// The numbers of fields and constants are those of the format's parquet.thrift.
#include "formats/export/parquet/parquet_file.h"

#include <zstd.h>

#include <array>

#include "base/error.h"
#include "base/version.h"
#include "formats/export/parquet/pages.h"

namespace warpglass::exporter {
namespace {

using namespace report;

constexpr std::string_view kMagic = "PAR1";
constexpr int64_t kRowGroupRows = 1 << 17;
constexpr size_t kRowGroupBytes = size_t{64} << 20;
constexpr size_t kRowGroupsInAFile = 16;

enum PhysicalType : uint8_t { kInt64 = 2, kDouble = 5, kByteArray = 6 };
enum Encoding : uint8_t { kPlain = 0, kHybrid = 3, kByDictionary = 8 };
enum PageType : uint8_t { kDataPage = 0, kDictionaryPage = 2 };
constexpr int kZstd = 6;

// clang-format off
struct FileField { enum : uint8_t { kVersion = 1, kSchema = 2, kRows = 3, kRowGroups = 4, kCreator = 6, kOrders = 7 }; };
struct SchemaField { enum : uint8_t { kType = 1, kRepetition = 3, kName = 4, kChildren = 5, kConvertedType = 6 }; };
struct GroupField { enum : uint8_t { kColumns = 1, kPlainBytes = 2, kRows = 3 }; };
struct ChunkField { enum : uint8_t { kOffset = 2, kColumn = 3 }; };
struct ColumnField {
  enum : uint8_t { kType = 1, kEncodings, kPath, kCodec, kValues, kPlainBytes, kStoredBytes, kData = 9, kDictionary = 11, kStatistics };
};
struct StatisticsField { enum : uint8_t { kNulls = 3, kMax = 5, kMin = 6 }; };
struct PageField { enum : uint8_t { kType = 1, kPlainBytes = 2, kStoredBytes = 3, kData = 5, kDictionary = 7 }; };
struct DetailField { enum : uint8_t { kValues = 1, kEncoding, kDefinitionEncoding, kRepetitionEncoding }; };
// clang-format on

PhysicalType physical_type(const Column& column) {
  if (is_text(column.type)) return kByteArray;
  return column.type == Type::kReal ? kDouble : kInt64;
}

Thrift schema_element(const Column& column) {
  constexpr int kOptional = 1;
  constexpr int kUtf8 = 0;
  Thrift element;
  element.i32(SchemaField::kType, physical_type(column))
      .i32(SchemaField::kRepetition, kOptional)
      .binary(SchemaField::kName, column.name);
  if (is_text(column.type)) element.i32(SchemaField::kConvertedType, kUtf8);
  return element;
}

template <class Number>
std::string_view bytes_of(const Number& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

// With these, readers skip the row groups outside a span of time.
Thrift statistics(const Pages& pages) {
  Thrift known;
  known.i64(StatisticsField::kNulls, static_cast<int64_t>(pages.nulls));
  if (pages.bounds.min == kNull) return known;
  return known.binary(StatisticsField::kMax, bytes_of(pages.bounds.max))
      .binary(StatisticsField::kMin, bytes_of(pages.bounds.min));
}

}  // namespace

ParquetFile::ParquetFile(const std::filesystem::path& path, const Table& table, size_t left_out)
    : file_(path), table_(table) {
  for (size_t column = 0; column < table.columns.size(); ++column) {
    if (column != left_out) columns_.push_back(column);
  }
  file_.write(kMagic);
}

void ParquetFile::add(const std::shared_ptr<const Frame>& frame) {
  waiting_.push_back(frame);
  waiting_rows_ += static_cast<int64_t>(frame->rows);
  waiting_bytes_ += frame->memory_bytes();
  if (waiting_rows_ >= kRowGroupRows || waiting_bytes_ >= kRowGroupBytes) write_row_group();
}

bool ParquetFile::full() const { return row_groups_.size() >= kRowGroupsInAFile; }

int64_t ParquetFile::write_page(int type, int details_field, const Thrift& details, std::string_view contents) {
  std::string stored(ZSTD_compressBound(contents.size()), '\0');
  const size_t size = ZSTD_compress(stored.data(), stored.size(), contents.data(), contents.size(), 1);
  if (ZSTD_isError(size) != 0) throw Error("{}", ZSTD_getErrorName(size));
  stored.resize(size);
  const std::string header = Thrift()
                                 .i32(PageField::kType, type)
                                 .i32(PageField::kPlainBytes, std::ssize(contents))
                                 .i32(PageField::kStoredBytes, std::ssize(stored))
                                 .child(details_field, details)
                                 .bytes();
  file_.write(header);
  file_.write(stored);
  return std::ssize(header) + std::ssize(contents);
}

Thrift ParquetFile::write_column(size_t column, int64_t& plain_bytes) {
  const Column& described = table_.columns[column];
  const Pages pages = encode_pages(waiting_, column);
  const bool has_dictionary = is_text(described.type);
  const int64_t start = file_.written();
  int64_t plain = 0;
  if (has_dictionary) {
    plain += write_page(kDictionaryPage, PageField::kDictionary,
                        Thrift()
                            .i32(DetailField::kValues, static_cast<int64_t>(pages.dictionary_size))
                            .i32(DetailField::kEncoding, kPlain),
                        pages.dictionary);
  }
  const int64_t data = file_.written();
  Thrift details;
  details.i32(DetailField::kValues, waiting_rows_).i32(DetailField::kEncoding, has_dictionary ? kByDictionary : kPlain);
  details.i32(DetailField::kDefinitionEncoding, kHybrid).i32(DetailField::kRepetitionEncoding, kHybrid);
  plain += write_page(kDataPage, PageField::kData, details, pages.data);
  plain_bytes += plain;

  constexpr std::array<int64_t, 3> kEncodings = {kPlain, kHybrid, kByDictionary};
  Thrift stored;
  stored.i32(ColumnField::kType, physical_type(described))
      .i32s(ColumnField::kEncodings, std::span(kEncodings).first(has_dictionary ? 3 : 2))
      .binaries(ColumnField::kPath, {&described.name, 1})
      .i32(ColumnField::kCodec, kZstd)
      .i64(ColumnField::kValues, waiting_rows_)
      .i64(ColumnField::kPlainBytes, plain)
      .i64(ColumnField::kStoredBytes, file_.written() - start)
      .i64(ColumnField::kData, data);
  if (has_dictionary) stored.i64(ColumnField::kDictionary, start);
  stored.child(ColumnField::kStatistics, statistics(pages));
  return Thrift().i64(ChunkField::kOffset, 0).child(ChunkField::kColumn, stored);
}

void ParquetFile::write_row_group() {
  std::vector<Thrift> chunks;
  chunks.reserve(columns_.size());
  int64_t plain_bytes = 0;
  for (const size_t column : columns_) chunks.push_back(write_column(column, plain_bytes));
  row_groups_.push_back(Thrift()
                            .children(GroupField::kColumns, chunks)
                            .i64(GroupField::kPlainBytes, plain_bytes)
                            .i64(GroupField::kRows, waiting_rows_));
  rows_ += waiting_rows_;
  waiting_.clear();
  waiting_rows_ = 0;
  waiting_bytes_ = 0;
}

void ParquetFile::close() {
  if (waiting_rows_ > 0) write_row_group();
  std::vector<Thrift> schema = {
      Thrift().binary(SchemaField::kName, table_.name).i32(SchemaField::kChildren, std::ssize(columns_))};
  for (const size_t column : columns_) schema.push_back(schema_element(table_.columns[column]));
  constexpr int kOrderOfItsType = 1;
  const std::vector<Thrift> orders(columns_.size(), Thrift().child(kOrderOfItsType, {}));
  const std::string footer = Thrift()
                                 .i32(FileField::kVersion, 1)
                                 .children(FileField::kSchema, schema)
                                 .i64(FileField::kRows, rows_)
                                 .children(FileField::kRowGroups, row_groups_)
                                 .binary(FileField::kCreator, fmt::format("warpglass version {}", version()))
                                 .children(FileField::kOrders, orders)
                                 .bytes();
  file_.write(footer);
  file_.write(bytes_of(static_cast<uint32_t>(footer.size())));
  file_.write(kMagic);
  file_.close();
}

}  // namespace warpglass::exporter
