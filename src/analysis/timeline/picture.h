// The marks of some rows in a view. Its cost follows the number of bins, and not that of the events.
#pragma once

#include "analysis/timeline/index.h"

namespace warpglass::analysis::timeline {

// A row of a node, or all of it folded into one.
struct Strip {
  static constexpr int kFolded = -1;

  const Node* node;
  int row;

  std::vector<RowOfNode> rows(const Layout& layout) const;
};

struct Drawn {
  std::vector<Mark> marks;
  std::vector<Reading> readings;  // they begin with the last one before the view
  bool too_wide = false;          // it can be worked out only for a shorter time
};

struct Picture {
  std::vector<Drawn> strips;
  std::vector<std::shared_ptr<const void>> labels;  // what keeps them alive
};

Picture draw(const Index& index, const Layout& layout, std::span<const Strip> strips, const View& view);

}  // namespace warpglass::analysis::timeline
