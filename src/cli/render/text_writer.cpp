#include <optional>
#include <utility>

#include "base/text.h"
#include "cli/render/cell_text.h"
#include "cli/render/render.h"
#include "cli/render/text_layout.h"

namespace warpglass::cli {
namespace {

using analysis::Cell;

// The layout is chosen from the rows held back, up to either limit; the rest are written as they come.
constexpr size_t kMostHeldRows = 2000;
constexpr size_t kMostHeldBytes = size_t{16} << 20;
constexpr size_t kUnlimitedNoteWidth = 120;

class TextWriter : public TableWriter {
 public:
  explicit TextWriter(Output& output) : output_(output), width_(output.width()), colour_(output.has_colour()) {}

  void begin(const analysis::TableHead& head) override {
    if (!std::exchange(first_table_, false)) output_.buffer() += '\n';
    if (!head.title.empty()) write_styled(printable(head.title) + '\n', kBold);
    held_ = analysis::ResultTable(head);
    held_bytes_ = 0;
    layout_.reset();
  }

  void row(std::span<const Cell> cells) override {
    if (layout_) {
      output_.buffer() += layout_->line(cells);
      output_.flush_if_full();
      return;
    }
    held_.add_row(cells);
    for (const Cell& cell : cells) {
      const auto* text = std::get_if<std::string_view>(&cell);
      held_bytes_ += sizeof cell + (text == nullptr ? 0 : text->size());
    }
    if (!held_.head().sideways && (held_.size() >= kMostHeldRows || held_bytes_ >= kMostHeldBytes)) write_held_rows();
  }

  void end(std::span<const std::string> notes) override {
    if (held_.head().sideways) {
      output_.buffer() += sideways_text(held_, width_);
    } else if (!layout_ && (held_.size() > 0 || notes.empty())) {
      write_held_rows();
    }
    for (const std::string& note : notes) {
      write_styled(wrapped(printable(note), width_ == 0 ? kUnlimitedNoteWidth : width_) + '\n', kDim);
    }
  }

  void finish() override { output_.flush(); }

 private:
  void write_held_rows() {
    layout_.emplace(held_, width_);
    write_styled(layout_->headings(), kDim);
    for (size_t i = 0; i < held_.size(); ++i) row(held_.row(i));
  }

  // `lines` ends with a newline.
  void write_styled(std::string_view lines, std::string_view style) {
    lines.remove_suffix(1);
    output_.buffer() += styled(lines, style, colour_) + '\n';
  }

  Output& output_;
  size_t width_;
  bool colour_;
  bool first_table_ = true;
  analysis::ResultTable held_;
  size_t held_bytes_ = 0;
  std::optional<TextLayout> layout_;
};

}  // namespace

std::unique_ptr<TableWriter> text_writer(Output& output) { return std::make_unique<TextWriter>(output); }

}  // namespace warpglass::cli
