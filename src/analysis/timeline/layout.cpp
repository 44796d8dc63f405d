#include "analysis/timeline/layout.h"

#include <fmt/core.h>

#include <array>
#include <ranges>
#include <set>

#include "base/hash.h"

namespace warpglass::analysis::timeline {
namespace {

using namespace report;

constexpr size_t kMostStartEndRows = 64;
constexpr size_t kMostSummaryRows = 64;

struct TopicWords {
  std::string_view kind;
  std::string_view title;
};

const TopicWords& words_of(Topic topic) {
  static constexpr auto kWords = std::to_array<TopicWords>({{"path", "Critical path"},
                                                            {"profiler", "Profiler's own time"},
                                                            {"ranges", "Ranges"},
                                                            {"operators", "Operators"},
                                                            {"annotations", "Annotations"},
                                                            {"spans", "Start/end ranges"},
                                                            {"marks", "Marks"},
                                                            {"calls", "CUDA calls"},
                                                            {"graphs", "Graphs"},
                                                            {"stream", "Stream"},
                                                            {"loads", "Code loading"},
                                                            {"migrations", "Page migrations"},
                                                            {"faults", "Page faults"},
                                                            {"samples", "CPU samples"},
                                                            {"counter", ""},
                                                            {"rate", ""}});
  return kWords.at(static_cast<size_t>(topic));
}

std::string number(int64_t value) { return value == kNull ? "" : std::to_string(value); }
std::string numbered(std::string_view word, int64_t value) {
  return value == kNull ? std::string(word) : fmt::format("{} {}", word, value);
}

std::string_view without_folder(std::string_view command) {
  return command.substr(command.rfind('/', command.find(' ')) + 1);
}

std::string group_id(const TrackKey& key) {
  std::string id = "p" + number(key.process);
  if (key.owner != Owner::kProcess) id += (key.owner == Owner::kDevice ? ".g" : ".t") + number(key.owner_id);
  return id;
}

// Start/end ranges of different frames may overlap, so their pieces are stacked. In other tracks only the few events
// at a frame's edge can, and those are drawn over each other.
std::vector<Row> rows_of(Topic topic, Row pieces) {
  std::ranges::stable_sort(pieces, {}, [](const PieceOfFrame& each) { return each.piece->span.start; });
  std::map<std::pair<uint32_t, uint32_t>, Row> rows;
  std::vector<int64_t> free_from;
  for (const PieceOfFrame& each : pieces) {
    const Piece& piece = *each.piece;
    if (topic != Topic::kStartEndRanges) {
      rows[{piece.lane.depth, piece.lane.overflow}].push_back(each);
      continue;
    }
    auto room = std::ranges::find_if(free_from, [&](int64_t time) { return time <= piece.span.start; });
    if (room == free_from.end()) {
      room = free_from.size() < kMostStartEndRows ? free_from.insert(room, INT64_MIN)
                                                  : std::ranges::min_element(free_from);
    }
    *room = std::max(*room, piece.span.end);
    rows[{0, room - free_from.begin()}].push_back(each);
  }
  std::vector<Row> ordered;
  for (auto& [place, row] : rows) ordered.push_back(std::move(row));
  return ordered;
}

Node track_of(const TrackKey& key, const Row& pieces) {
  Node node{.id = track_id(key), .kind = words_of(key.topic).kind, .key = key, .rows = rows_of(key.topic, pieces)};
  for (const PieceOfFrame& each : pieces) {
    node.events += each.piece->count;
    if (!key.is_counter()) {
      for (const Mark& mark : each.piece->marks.coarsest()) node.busy_ns += static_cast<double>(mark.busy);
      continue;
    }
    for (const Reading& reading : each.piece->readings.coarsest()) {
      node.low = std::min(node.low, reading.low);
      node.high = std::max(node.high, reading.high);
    }
  }
  return node;
}

class Titles {
 public:
  explicit Titles(const Report& report) {
    for (const auto& row : report.rows<Processes>()) processes_[row.process] = row;
    for (const auto& row : report.rows<Devices>()) devices_[row.device] = row.name;
    for (const auto& row : report.rows<Threads>()) threads_[{row.process, row.thread}] = row.name;
    for (const auto& row : report.rows<ResourceNames>()) {
      if (row.kind == "stream") streams_[{row.process, row.id}] = row.name;
    }
  }

  // Ranks come first, in their order.
  std::pair<int64_t, int64_t> order(int64_t process) const {
    const int64_t rank = at(processes_, process).rank;
    return {rank == kNull ? INT64_MAX : rank, process == kNull ? INT64_MAX : process};
  }

  int64_t pid(int64_t process) const { return at(processes_, process).pid; }

  Node process(int64_t process) const {
    Node node{.id = group_id({process}), .kind = "process", .key = {process}};
    const Processes::Row row = at(processes_, process);
    node.title = process == kNull    ? "Device counters"
                 : row.rank != kNull ? numbered("Rank", row.rank)
                                     : numbered("Process", row.pid == kNull ? process : row.pid);
    constexpr size_t kLongestCommand = 200;
    node.detail =
        row.rank != kNull && !row.host.empty() ? row.host : without_folder(row.command).substr(0, kLongestCommand);
    return node;
  }

  Node owner(const TrackKey& key) const {
    Node node{.id = group_id(key), .level = 1, .key = {key.process, key.owner, key.owner_id}};
    const bool is_gpu = key.owner == Owner::kDevice;
    node.kind = is_gpu ? "device" : "thread";
    node.title = numbered(is_gpu ? "GPU" : "Thread", key.owner_id);
    node.detail = is_gpu ? at(devices_, key.owner_id) : at(threads_, std::pair(key.process, key.owner_id));
    // As PyTorch names threads.
    if (const std::string own = fmt::format("thread {} ", key.owner_id); node.detail.starts_with(own))
      node.detail.erase(0, own.size());
    return node;
  }

  void name(Node& track) const {
    const TrackKey& key = track.key;
    track.title = key.is_counter() ? std::string(key.name) : numbered(words_of(key.topic).title, key.stream);
    if (key.topic == Topic::kStream) {
      track.detail = at(streams_, std::pair(key.process, key.stream));
    } else if (!key.is_counter()) {
      track.detail = key.name;
    }
  }

 private:
  template <class Map>
  static typename Map::mapped_type at(const Map& map, const typename Map::key_type& key) {
    const auto found = map.find(key);
    return found == map.end() ? typename Map::mapped_type{} : found->second;
  }

  std::map<int64_t, Processes::Row> processes_;
  std::map<int64_t, std::string_view> devices_;
  std::map<std::pair<int64_t, int64_t>, std::string_view> threads_;
  std::map<std::pair<int64_t, int64_t>, std::string_view> streams_;
};

// Each track, under the process that shows it. The metrics of a GPU that one process has to itself go beside its work.
std::vector<std::pair<int64_t, Node>> tracks_of(std::span<const std::unique_ptr<Digest>> digests) {
  std::map<TrackKey, Row> pieces;
  for (uint32_t frame = 0; frame < digests.size(); ++frame) {
    const Digest& digest = *digests[frame];
    for (uint32_t lane = 0; lane < digest.pieces.size(); ++lane) {
      const Piece& piece = digest.pieces[lane];
      if (piece.count > 0) pieces[digest.tracks[piece.lane.track]].push_back({&piece, frame, lane});
    }
  }
  std::map<int64_t, std::set<int64_t>> users;
  std::set<int64_t> with_work;
  for (const TrackKey& key : pieces | std::views::keys) {
    if (key.owner == Owner::kDevice && key.process != kNull) users[key.owner_id].insert(key.process);
    if (key.topic == Topic::kStream) with_work.insert(key.process);
  }
  for (const int64_t process : with_work) pieces[{.process = process, .topic = Topic::kCriticalPath}];

  std::vector<std::pair<int64_t, Node>> tracks;
  for (const auto& [key, own] : pieces) {
    const bool is_adopted = key.topic == Topic::kRateCounter && users[key.owner_id].size() == 1;
    tracks.emplace_back(is_adopted ? *users[key.owner_id].begin() : key.process, track_of(key, own));
    if (key.topic == Topic::kCriticalPath) tracks.back().second.rows.resize(1);
  }
  return tracks;
}

// GPUs by number, the main thread and then the busiest, and the busiest stream first.
void sort_tracks(std::vector<std::pair<int64_t, Node>>& tracks, const Titles& titles) {
  std::map<std::pair<int64_t, int64_t>, int64_t> thread_events;
  for (const auto& [process, track] : tracks) {
    if (track.key.owner == Owner::kThread) thread_events[{process, track.key.owner_id}] += track.events;
  }
  const auto order = [&](const std::pair<int64_t, Node>& each) {
    const TrackKey& key = each.second.key;
    const int64_t events = key.owner == Owner::kThread ? thread_events[{each.first, key.owner_id}] : 0;
    return std::tuple(titles.order(each.first), key.owner,
                      key.owner == Owner::kThread && key.owner_id != titles.pid(each.first), -events, key.owner_id,
                      key.topic == Topic::kRateCounter ? Topic::kCounter : key.topic, key.topic != Topic::kRateCounter,
                      key.topic == Topic::kStream ? -each.second.busy_ns : 0, key.name);
  };
  std::vector<std::pair<decltype(order(tracks.front())), size_t>> orders;
  for (const auto& track : tracks) orders.emplace_back(order(track), orders.size());
  std::ranges::sort(orders);
  std::vector<std::pair<int64_t, Node>> sorted;
  for (const size_t index : orders | std::views::values) sorted.push_back(std::move(tracks[index]));
  tracks = std::move(sorted);
}

// A folded track shows its innermost events. A group shows its streams, or else what its first thread was in.
void summarise(std::vector<Node>& nodes, uint32_t index) {
  Node& node = nodes[index];
  const auto add = [&](uint32_t track) {
    const auto rows = static_cast<uint32_t>(nodes[track].rows.size());
    const bool nests = nodes[track].key.topic != Topic::kStream;
    for (uint32_t row = 0; row < rows; ++row) node.summary.push_back({track, nests ? rows - 1 - row : row});
  };
  if (!node.rows.empty()) add(index);
  std::vector<uint32_t> below;
  for (uint32_t other = index + 1; other < nodes.size() && nodes[other].level > node.level; ++other) {
    if (!nodes[other].rows.empty() && !nodes[other].key.is_counter()) below.push_back(other);
  }
  for (const uint32_t track : below) {
    node.events += nodes[track].events;
    if (nodes[track].key.topic == Topic::kStream) add(track);
  }
  const auto is_own = [&](uint32_t track) { return nodes[track].key.owner != Owner::kProcess; };
  if (const auto first = std::ranges::find_if(below, is_own); node.summary.empty() && first != below.end()) {
    for (const uint32_t track : below | std::views::reverse) {
      const TrackKey& key = nodes[track].key;
      if (group_id(key) == group_id(nodes[*first].key) && key.topic != Topic::kSamples) add(track);
    }
  }
  // The outermost rows cover the time of those that are left out.
  if (node.summary.size() > kMostSummaryRows && nodes[node.summary.front().node].key.topic != Topic::kStream)
    node.summary.erase(node.summary.begin(), node.summary.end() - kMostSummaryRows);
}

void spread(const Mark& mark, double amount, Span extent, std::vector<double>& bins) {
  const double scale = static_cast<double>(bins.size()) / static_cast<double>(extent.end - extent.start);
  const double from = static_cast<double>(mark.start - extent.start) * scale;
  const double to = static_cast<double>(mark.end - extent.start) * scale;
  const size_t last = std::min(static_cast<size_t>(to), bins.size() - 1);
  const size_t first = std::min(static_cast<size_t>(from), last);
  for (size_t bin = first; bin <= last; ++bin) {
    const auto edge = static_cast<double>(bin);
    bins[bin] += first == last ? amount : amount * (std::min(to, edge + 1) - std::max(from, edge)) / (to - from);
  }
}

void add_activity(const Node& track, Layout& layout) {
  const bool on_gpu = track.key.topic == Topic::kStream;
  if (!on_gpu && (track.key.owner != Owner::kThread || track.key.is_counter())) return;
  const int shift = shift_for(layout.extent.end - layout.extent.start, 2 * Layout::kActivityBins);
  for (const PieceOfFrame& each : track.rows | std::views::join) {
    const std::vector<Mark>* marks = each.piece->marks.at(shift);
    for (Mark mark : marks != nullptr ? *marks : each.piece->marks.finest_first.front().items) {
      if (!on_gpu && mark.count == 1) mark.end = mark.start;
      spread(mark, static_cast<double>(on_gpu ? mark.busy : mark.count), layout.extent,
             on_gpu ? layout.gpu_activity : layout.cpu_activity);
    }
  }
}

std::vector<Span> between_windows(const Report& report, Span extent) {
  std::vector<Span> windows;
  for (const FrameInfo& info : report.frames(Windows::kTable)) {
    const auto frame = report.read(info);
    for (size_t row = 0; frame && row < frame->rows; ++row) {
      const Windows::Row window = frame->row<Windows>(row);
      windows.push_back({window.start_ns, std::max(window.end_ns, window.gpu_end_ns)});
    }
  }
  std::ranges::sort(windows, {}, &Span::start);
  std::vector<Span> gaps;
  int64_t covered = extent.start;
  for (const Span& window : windows) {
    if (window.start > covered) gaps.push_back({covered, window.start});
    covered = std::max(covered, window.end);
  }
  // An unfinished file does not yet hold the window that was open.
  const bool finished = std::ranges::all_of(report.files(), [](const RunFile& file) { return file.contents.finished; });
  if (!windows.empty() && finished && covered < extent.end) gaps.push_back({covered, extent.end});
  return gaps;
}

}  // namespace

std::string track_id(const TrackKey& key) {
  std::string id = fmt::format("{}.{}{}", group_id(key), words_of(key.topic).kind, number(key.stream));
  if (!key.name.empty() || !key.unit.empty())
    id += fmt::format("-{:x}", hash_bytes(key.name, hash_bytes(key.unit)) >> 24);
  return id;
}

Layout::Layout(const Report& report, Span whole, std::span<const std::unique_ptr<Digest>> digests)
    : extent(whole),
      frames(digests.size()),
      unrecorded(between_windows(report, whole)),
      gpu_activity(kActivityBins),
      cpu_activity(kActivityBins) {
  const Titles titles(report);
  std::vector<std::pair<int64_t, Node>> tracks = tracks_of(digests);
  sort_tracks(tracks, titles);
  const auto add = [&](Node node) {
    if (by_id.try_emplace(node.id, nodes.size()).second) nodes.push_back(std::move(node));
  };
  for (auto& [process, track] : tracks) {
    TrackKey shown = track.key;
    shown.process = process;
    add(titles.process(process));
    if (shown.owner != Owner::kProcess) add(titles.owner(shown));
    track.level = shown.owner == Owner::kProcess ? 1 : 2;
    titles.name(track);
    if (!track.key.is_counter()) events += track.events;
    add(std::move(track));
  }

  for (const auto& digest : digests) {
    rows_of_lanes.emplace_back(digest->pieces.size());
    nodes_of_tracks.emplace_back(digest->tracks.size());
  }
  for (uint32_t index = 0; index < nodes.size(); ++index) {
    summarise(nodes, index);
    add_activity(nodes[index], *this);
    for (uint32_t row = 0; row < nodes[index].rows.size(); ++row) {
      for (const PieceOfFrame& each : nodes[index].rows[row]) {
        rows_of_lanes[each.frame][each.lane] = {index, row};
        nodes_of_tracks[each.frame][each.piece->lane.track] = index;
      }
    }
  }
}

const Node* Layout::find(const std::string& id) const {
  const auto found = by_id.find(id);
  return found == by_id.end() ? nullptr : &nodes[found->second];
}

const Node* Layout::find(const TrackKey& key) const { return find(track_id(key)); }

Place Layout::place(const PlacedFrame& frame, EventId id) const {
  return {id, rows_of_lanes.at(id.frame).at(frame.lane_of_row[id.row]), {frame.starts[id.row], frame.ends[id.row]}};
}

}  // namespace warpglass::analysis::timeline
