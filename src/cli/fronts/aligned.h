#pragma once

#include <string>
#include <vector>

namespace warpglass::fronts {

// The widths of a table of text. Show it every row, and then ask for the lines.
class Aligned {
 public:
  // `sides` has 'l' or 'r' for each column.
  Aligned(std::string sides, std::string gap)
      : sides_(std::move(sides)), gap_(std::move(gap)), widths_(sides_.size()) {}

  void fit(const std::vector<std::string>& cells);
  void widen(size_t column, size_t width);

  // Control characters are spelled out.
  std::string line(const std::vector<std::string>& cells, bool pad_last = false) const;
  std::string dashes() const;
  const std::vector<size_t>& widths() const { return widths_; }

 private:
  std::string sides_;
  std::string gap_;
  std::vector<size_t> widths_;
};

}  // namespace warpglass::fronts
