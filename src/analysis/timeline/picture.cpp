#include "analysis/timeline/picture.h"

namespace warpglass::analysis::timeline {
namespace {

// What one piece gives to a row.
struct Part {
  PieceOfFrame from;
  Drawn drawn;
};

template <class T>
void keep_in(const View& view, std::vector<T>& items) {
  std::erase_if(items, [&](const T& item) { return !view.touches(item.start, item.end); });
}

void take_marks(const std::vector<Mark>& marks, const View& wide, Drawn& drawn) {
  for (const Mark& mark : marks) {
    if (wide.touches(mark.start, mark.end)) drawn.marks.push_back(mark);
  }
}

void take_readings(const std::vector<Reading>& readings, const View& view, Drawn& drawn) {
  const auto first = std::ranges::lower_bound(readings, view.span.start, {}, &Reading::start);
  const auto end = std::ranges::lower_bound(readings, view.span.end, {}, &Reading::start);
  drawn.readings = merged(std::vector(first == readings.begin() ? first : first - 1, end), view.shift);
}

// The pieces in view, and for a counter the one that ended last before it.
std::vector<Part> parts_of(const Row& row, bool is_counter, const View& wide) {
  std::vector<Part> parts;
  const PieceOfFrame* before = nullptr;
  for (const PieceOfFrame& each : row) {
    const Span span = each.piece->span;
    if (span.start >= wide.span.end) break;
    if (span.end >= wide.span.start) {
      parts.push_back({each});
    } else if (is_counter && (before == nullptr || span.end >= before->piece->span.end)) {
      before = &each;
    }
  }
  if (before != nullptr) parts.insert(parts.begin(), {*before});
  return parts;
}

// False if the index is too coarse.
bool fill_from_index(Part& part, const View& view, const View& wide) {
  const Piece& piece = *part.from.piece;
  if (const auto* marks = piece.marks.at(view.shift)) {
    take_marks(*marks, wide, part.drawn);
  } else if (const auto* readings = piece.readings.at(view.shift)) {
    take_readings(*readings, view, part.drawn);
  } else {
    return false;
  }
  return true;
}

void fill_from_frame(const PlacedFrame& frame, std::span<Part* const> parts, const View& view, const View& wide) {
  if (frame.lanes.empty()) return;  // the file has changed
  if (!frame.readings.empty()) {
    for (Part* part : parts) take_readings(frame.readings.at(part->from.lane), view, part->drawn);
    return;
  }
  std::vector<std::optional<Merger<Mark>>> mergers(frame.lanes.size());
  for (const Part* part : parts) mergers.at(part->from.lane).emplace(view.shift);
  for (size_t row = 0; row < frame.rows() && frame.starts[row] < wide.span.end; ++row) {
    if (frame.ends[row] < wide.span.start) continue;
    if (auto& merger = mergers[frame.lane_of_row[row]]) merger->add(frame.mark(row));
  }
  for (Part* part : parts) part->drawn.marks = std::move(*mergers[part->from.lane]).take();
}

template <class T>
std::vector<T> joined(const std::vector<Part>& parts, std::vector<T> Drawn::* member, int shift) {
  std::vector<T> items;
  for (const Part& part : parts) items.insert(items.end(), (part.drawn.*member).begin(), (part.drawn.*member).end());
  if (!std::ranges::is_sorted(items, {}, &T::start)) std::ranges::stable_sort(items, {}, &T::start);
  return merged(items, shift);
}

Drawn join(const std::vector<Part>& parts, const View& view) {
  Drawn drawn{joined(parts, &Drawn::marks, view.shift), joined(parts, &Drawn::readings, view.shift)};
  keep_in(view, drawn.marks);
  const auto inside = std::ranges::lower_bound(drawn.readings, view.span.start, {}, &Reading::start);
  if (inside != drawn.readings.begin()) drawn.readings.erase(drawn.readings.begin(), inside - 1);
  return drawn;
}

// `upper`, and what shows of `lower` between its marks.
std::vector<Mark> over(const std::vector<Mark>& upper, const std::vector<Mark>& lower) {
  std::vector<Mark> showing;
  auto next = upper.begin();
  int64_t covered = INT64_MIN;
  for (const Mark& mark : lower) {
    const auto show = [&](int64_t from, int64_t to) {
      if (from == mark.start && to == mark.end) return showing.push_back(mark);
      if (from >= to) return;
      Mark part = Mark::of(from, to, mark.label);
      part.busy = static_cast<int64_t>(
          static_cast<double>(part.busy) *
          std::min(1.0, static_cast<double>(mark.busy) / static_cast<double>(mark.end - mark.start)));
      part.count = mark.count;
      showing.push_back(part);
    };
    for (; next != upper.end() && next->start < mark.end; ++next) {
      if (next->end > mark.start) show(std::max(covered, mark.start), next->start);
      covered = std::max(covered, next->end);
    }
    show(std::max(covered, mark.start), mark.end);
  }
  if (!std::ranges::is_sorted(showing, {}, &Mark::start)) std::ranges::stable_sort(showing, {}, &Mark::start);
  std::vector<Mark> both(upper.size() + showing.size());
  std::ranges::merge(upper, showing, both.begin(), {}, &Mark::start, &Mark::start);
  return both;
}

}  // namespace

std::vector<RowOfNode> Strip::rows(const Layout& layout) const {
  if (row == kFolded) return node->summary;
  if (row < 0 || row >= std::ssize(node->rows)) return {};
  return {{static_cast<uint32_t>(node - layout.nodes.data()), static_cast<uint32_t>(row)}};
}

Picture draw(const Index& index, const Layout& layout, std::span<const Strip> strips, const View& view) {
  // Short events of the bin before may reach into the view, and their mark must be whole.
  const View wide{{view.span.start - (int64_t{1} << view.shift), view.span.end}, view.shift};
  std::map<std::pair<uint32_t, uint32_t>, std::vector<Part>> rows;
  std::map<uint32_t, std::vector<Part*>> by_frame;
  for (const Strip& strip : strips) {
    for (const auto [node, row] : strip.rows(layout)) {
      const auto [parts, is_new] = rows.try_emplace({node, row});
      if (!is_new) continue;
      parts->second = parts_of(layout.nodes[node].rows[row], layout.nodes[node].key.is_counter(), wide);
      for (Part& part : parts->second) {
        if (!fill_from_index(part, view, wide)) by_frame[part.from.frame].push_back(&part);
      }
    }
  }

  Picture picture;
  const std::vector<std::pair<uint32_t, std::vector<Part*>>> to_decode(by_frame.begin(), by_frame.end());
  picture.labels.resize(to_decode.size());
  in_parallel(to_decode.size(), [&](size_t turn) {
    const auto frame = index.placed(to_decode[turn].first);
    fill_from_frame(*frame, to_decode[turn].second, view, wide);
    picture.labels[turn] = frame;
  });

  for (const Strip& strip : strips) {
    Drawn& drawn = picture.strips.emplace_back();
    for (const auto [node, row] : strip.rows(layout)) {
      Drawn own = join(rows[{node, row}], view);
      if (!drawn.marks.empty()) own.marks = over(drawn.marks, own.marks);
      drawn = std::move(own);
    }
    if (strip.row == Strip::kFolded) {
      keep_in(view, drawn.marks);
      drawn.marks = merged(drawn.marks, view.shift);
    }
  }
  return picture;
}

}  // namespace warpglass::analysis::timeline
