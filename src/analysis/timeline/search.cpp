#include "analysis/timeline/search.h"

#include <unordered_map>

namespace warpglass::analysis::timeline {
namespace {

constexpr size_t kMostRowsForExactMatches = 1'000'000;
constexpr size_t kMostNamesKept = 500'000;

char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

class Matcher {
 public:
  explicit Matcher(std::string_view text) : text_(text) {}

  bool matches(const Label& label) const { return !std::ranges::search(label.text, text_, {}, lower, lower).empty(); }
  // For a label of the index, which many frames share.
  bool matches_pooled(const Label* label) {
    const auto [known, is_new] = pooled_.try_emplace(label);
    return known->second = is_new ? matches(*label) : known->second;
  }

  template <class Visit>
  void for_each(const PlacedFrame& frame, Visit visit) const {
    std::vector<char> matching;
    for (const Label& label : frame.labels) matching.push_back(matches(label) ? 1 : 0);
    for (uint32_t row = 0; row < frame.rows(); ++row) {
      if (matching[&frame.label(row) - frame.labels.data()] != 0) visit(row);
    }
  }

  // Of all the matches in a frame; nothing if the index does not know.
  std::optional<Tally> tally(const Digest& digest) {
    if (!digest.tallies) return std::nullopt;
    Tally all{};
    for (const Tally& each : *digest.tallies) {
      if (matches_pooled(each.label)) all.add(each);
    }
    return all;
  }

 private:
  std::string_view text_;
  std::unordered_map<const Label*, bool> pooled_;
};

std::vector<Span> united(std::vector<Span> spans, int shift) {
  std::ranges::sort(spans, {}, &Span::start);
  std::vector<Span> result;
  for (const Span& span : spans) {
    if (result.empty() || span.start >> shift > (result.back().end >> shift) + 1) result.push_back(span);
    result.back().end = std::max(result.back().end, span.end);
  }
  return result;
}

std::optional<Place> next_without_wrapping(const Index& index, const Layout& layout, Matcher& matcher, Cursor from,
                                           bool forward) {
  const auto precedes = [&](const auto& a, const auto& b) { return forward ? a < b : b < a; };
  std::vector<std::pair<int64_t, uint32_t>> candidates;  // each with the nearest time at which a match could start
  for (uint32_t frame = 0; frame < layout.frames; ++frame) {
    const std::optional<Tally> tally = matcher.tally(index.digest(frame));
    if (tally && tally->count == 0) continue;
    const Span span = tally ? tally->span : span_of(*index.frames()[frame]);
    if (!precedes(forward ? span.end : span.start, from.start))
      candidates.emplace_back(forward ? span.start : span.end, frame);
  }
  std::ranges::sort(candidates, precedes);
  std::optional<Place> best;
  for (const auto& [nearest, number] : candidates) {
    if (best && precedes(best->span.start, nearest)) break;
    const auto frame = index.placed(number);
    matcher.for_each(*frame, [&](uint32_t row) {
      const Cursor at{frame->starts[row], {number, row}};
      if (precedes(from, at) && (!best || precedes(at, Cursor{best->span.start, best->id})))
        best = layout.place(*frame, at.id);
    });
  }
  return best;
}

}  // namespace

Matches find_matches(const Index& index, const Layout& layout, std::string_view text, const View& view) {
  Matcher matcher(text);
  std::vector<std::pair<uint32_t, std::optional<Tally>>> frames;
  size_t rows_in_view = 0;
  for (uint32_t frame = 0; frame < layout.frames; ++frame) {
    const std::optional<Tally> tally = matcher.tally(index.digest(frame));
    if (tally && tally->count == 0) continue;
    frames.emplace_back(frame, tally);
    if (tally && view.touches(tally->span.start, tally->span.end)) rows_in_view += index.frames()[frame]->rows;
  }

  Matches matches{.rough = rows_in_view > kMostRowsForExactMatches};
  std::vector<std::vector<Span>> spans(frames.size());
  in_parallel(frames.size(), [&](size_t turn) {
    auto& [number, tally] = frames[turn];
    if (tally && !view.touches(tally->span.start, tally->span.end)) return;
    if (tally && matches.rough) return spans[turn].push_back(tally->span);
    const auto frame = index.placed(number);
    Tally& all = tally.emplace();
    matcher.for_each(*frame, [&](uint32_t row) {
      const Span span{frame->starts[row], frame->ends[row]};
      ++all.count;
      all.total_ns += static_cast<double>(span.end - span.start);
      if (view.touches(span.start, span.end)) spans[turn].push_back(span);
    });
    spans[turn] = united(std::move(spans[turn]), view.shift);
  });
  for (size_t turn = 0; turn < frames.size(); ++turn) {
    matches.count += frames[turn].second->count;
    matches.total_ns += frames[turn].second->total_ns;
    matches.spans.insert(matches.spans.end(), spans[turn].begin(), spans[turn].end());
  }
  matches.spans = united(std::move(matches.spans), view.shift);
  return matches;
}

std::optional<Place> next_match(const Index& index, const Layout& layout, std::string_view text, Cursor from,
                                bool forward) {
  Matcher matcher(text);
  if (const auto found = next_without_wrapping(index, layout, matcher, from, forward)) return found;
  return next_without_wrapping(index, layout, matcher, {forward ? INT64_MIN : INT64_MAX, {}}, forward);
}

Selection select(const Index& index, const Layout& layout, const std::set<uint32_t>& nodes, Span span,
                 size_t most_names) {
  Selection selection;
  std::map<std::pair<std::string, std::string>, Tally> by_name;
  const auto add = [&](const Tally& tally) {
    selection.events += tally.count;
    std::pair<std::string, std::string> key(tally.label->text, tally.label->kind);
    if (by_name.size() < kMostNamesKept || by_name.contains(key)) return by_name[std::move(key)].add(tally);
    selection.events_unnamed += tally.count;
  };

  std::vector<Tally> from_index;
  std::unordered_map<const Label*, size_t> places;
  std::vector<uint32_t> to_decode;
  for (uint32_t frame = 0; frame < layout.frames; ++frame) {
    const Span own = span_of(*index.frames()[frame]);
    const std::vector<uint32_t>& tracks = layout.nodes_of_tracks[frame];
    if (own.start >= span.end || own.end < span.start) continue;
    if (std::ranges::none_of(tracks, [&](uint32_t node) { return nodes.contains(node); })) continue;
    const auto& tallies = index.digest(frame).tallies;
    if (!tallies || own.start < span.start || own.end >= span.end) {
      to_decode.push_back(frame);
      continue;
    }
    for (const Tally& tally : *tallies) {
      if (!nodes.contains(tracks[tally.track])) continue;
      const auto [place, is_new] = places.try_emplace(tally.label, from_index.size());
      if (is_new) from_index.push_back({0, tally.label});
      from_index[place->second].add(tally);
    }
  }
  for (const Tally& tally : from_index) add(tally);
  std::mutex mutex;
  in_parallel(to_decode.size(), [&](size_t turn) {
    const auto frame = index.placed(to_decode[turn]);
    const std::vector<Tally> tallies = frame->tallies(span);
    const std::lock_guard lock(mutex);
    for (const Tally& tally : tallies) {
      if (nodes.contains(layout.nodes_of_tracks[to_decode[turn]].at(tally.track))) add(tally);
    }
  });

  for (const auto& [key, tally] : by_name) selection.names.push_back({key.first, key.second, tally});
  std::ranges::stable_sort(selection.names, std::greater(), [](const Selected& each) { return each.tally.inside_ns; });
  selection.names_left_out = std::max<int64_t>(0, std::ssize(selection.names) - static_cast<int64_t>(most_names));
  selection.names.resize(selection.names.size() - selection.names_left_out);
  return selection;
}

}  // namespace warpglass::analysis::timeline
