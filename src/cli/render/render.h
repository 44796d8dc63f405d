// Result tables as text, CSV or JSON.
//
//   Output output(STDOUT_FILENO);
//   const auto writer = table_writer(parse_format(format), Tables::kOne, output);
//   writer->begin(head), writer->row(cells).., writer->end({});
//   writer->finish();
//   print_warnings(report.warnings());
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "analysis/result_table.h"
#include "cli/command_line.h"
#include "cli/render/output.h"
#include "report/warnings.h"

namespace warpglass::cli {

enum class Format : uint8_t { kText, kCsv, kJson };

// Declares --format; `target` starts as "text".
void format_option(Arguments& arguments, std::string& target);
Format parse_format(std::string_view name);

enum class Tables : uint8_t {
  kOne,      // JSON is an array of rows
  kSeveral,  // JSON is an object of such arrays; in CSV a line "# NAME" comes before each table
};

// Writes rows as they come, in bounded memory.
class TableWriter : public analysis::TableSink {
 public:
  // Completes the output and flushes it. Throws Error if it cannot be written.
  virtual void finish() = 0;
};

std::unique_ptr<TableWriter> table_writer(Format format, Tables tables, Output& output);

std::unique_ptr<TableWriter> text_writer(Output& output);
std::unique_ptr<TableWriter> csv_writer(Tables tables, Output& output);
std::unique_ptr<TableWriter> json_writer(Tables tables, Output& output);
// For flame-graph tools: a line for each row, which must begin with a stack and its time. Notes go to standard error.
std::unique_ptr<TableWriter> folded_writer(Output& output);

analysis::ResultTable warnings_table(std::span<const report::Warning> warnings);
// Text that is saved or piped parts from standard error, and must still say that it is not whole.
void mark_missing_data(std::span<const report::Warning> warnings, Output& output);

// On standard error. Ask the report for them after reading it.
void print_warnings(std::span<const report::Warning> warnings);

}  // namespace warpglass::cli
