#include "base/text.h"
#include "cli/render/plain_values.h"
#include "cli/render/render.h"

namespace warpglass::cli {
namespace {

class FoldedWriter : public TableWriter {
 public:
  explicit FoldedWriter(Output& output) : output_(output) {}

  void begin(const analysis::TableHead& /*head*/) override {}

  void row(std::span<const analysis::Cell> cells) override {
    std::string& out = output_.buffer();
    out += printable(std::get<std::string_view>(cells[0])) + ' ';
    const auto* ns = std::get_if<int64_t>(&cells[1]);
    append_number(out, ns != nullptr ? *ns : INT64_MAX);
    out += '\n';
    output_.flush_if_full();
  }

  void end(std::span<const std::string> notes) override {
    for (const std::string& note : notes) tell(note);
  }
  void finish() override { output_.flush(); }

 private:
  Output& output_;
};

}  // namespace

std::unique_ptr<TableWriter> folded_writer(Output& output) { return std::make_unique<FoldedWriter>(output); }

}  // namespace warpglass::cli
