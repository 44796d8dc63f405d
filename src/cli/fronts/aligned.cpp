#include "cli/fronts/aligned.h"

#include <algorithm>

#include "base/text.h"
#include "cli/render/cell_text.h"

namespace warpglass::fronts {

void Aligned::fit(const std::vector<std::string>& cells) {
  for (size_t i = 0; i < cells.size(); ++i) widen(i, cli::display_width(printable(cells[i])));
}

void Aligned::widen(size_t column, size_t width) { widths_[column] = std::max(widths_[column], width); }

std::string Aligned::line(const std::vector<std::string>& cells, bool pad_last) const {
  std::string out;
  for (size_t i = 0; i < cells.size(); ++i) {
    const std::string text = printable(cells[i]);
    const size_t room = widths_[i] - std::min(widths_[i], cli::display_width(text));
    if (i > 0) out += gap_;
    if (sides_[i] == 'r') out.append(room, ' ');
    out += text;
    if (sides_[i] == 'l' && (pad_last || i + 1 < cells.size())) out.append(room, ' ');
  }
  return out;
}

std::string Aligned::dashes() const {
  constexpr size_t kLongestLast = 100;
  std::string out;
  for (size_t i = 0; i < widths_.size(); ++i) {
    if (i > 0) out += gap_;
    out.append(i + 1 < widths_.size() ? widths_[i] : std::min(widths_[i], kLongestLast), '-');
  }
  return out;
}

}  // namespace warpglass::fronts
