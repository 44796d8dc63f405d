#include "report/trimmer.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "report/definition_key.h"
#include "report/dropped_start.h"
#include "report/keep_rows.h"
#include "report/row_encoder.h"

namespace warpglass::report {
namespace {

constexpr size_t kLargestHead = 2048;

constexpr std::string_view kExplanation =
    "the report reached its --max-size, so its oldest data was dropped. Totals are for the time that is left, not for "
    "the whole run";

// A row ends with the latest of its times.
Bounds ends_of(const FrameHead& head) {
  const Table* table = find_table(head.prefix.table);
  Bounds ends;
  if (table == nullptr || table->key_columns > 0) return ends;
  for (size_t position = 0; position < std::min(table->columns.size(), head.bounds.size()); ++position) {
    const Bounds& bounds = head.bounds[position];
    if (table->columns[position].type != Type::kTime || bounds.min == kNull) continue;
    ends = {ends.min == kNull ? bounds.min : std::min(ends.min, bounds.min), std::max(ends.max, bounds.max)};
  }
  for (const size_t never_null : {table->find("start_ns"), table->find("end_ns")}) {
    if (never_null < head.bounds.size()) ends.min = std::max(ends.min, head.bounds[never_null].min);
  }
  return ends;
}

std::vector<uint32_t> rows_until_at_least(const Frame& frame, int64_t time, const std::set<int64_t>& ranges) {
  std::vector<ColumnView> times;
  for (size_t position = 0; position < frame.values.size(); ++position) {
    if (frame.table->columns[position].type == Type::kTime) times.push_back(frame.column(position));
  }
  const bool has_ranges = frame.table->id == Ranges::kTable.id;
  std::vector<uint32_t> rows;
  for (uint32_t row = 0; row < frame.rows; ++row) {
    const bool lasts = std::ranges::any_of(times, [&](const ColumnView& column) { return column[row] >= time; });
    if (lasts || (has_ranges && ranges.contains(frame.column(Ranges::id)[row]))) rows.push_back(row);
  }
  return rows;
}

bool has_any_within(const std::set<int64_t>& ids, const Bounds& bounds) {
  const auto first = ids.lower_bound(bounds.min);
  return first != ids.end() && *first <= bounds.max;
}

}  // namespace

uint64_t walk_frames(const StoredBytes& bytes, uint64_t offset,
                     const std::function<void(uint64_t, const FrameHead&)>& visit) {
  while (offset < bytes.size) {
    const std::optional<FrameHead> head = decode_head(bytes.read(offset, kLargestHead));
    if (!head || offset + head->frame_size() > bytes.size) return offset;
    visit(offset, *head);
    offset += head->frame_size();
  }
  return bytes.size;
}

std::string frames_starting_at(const Frame& frame, int64_t time) {
  RowEncoder encoder(*frame.table);
  for (size_t index = 0; index < frame.rows; ++index) {
    if (frame.table->id == Recordings::kTable.id) {
      Recordings::Row row = frame.row<Recordings>(index);
      row.start_ns = std::max(row.start_ns, row.end_ns == kNull ? time : std::min(time, row.end_ns));
      encoder.add(&row);
    } else if (Windows::Row row = frame.row<Windows>(index); std::max(row.end_ns, row.gpu_end_ns) >= time) {
      for (int64_t* field : {&row.start_ns, &row.end_ns, &row.gpu_start_ns, &row.gpu_end_ns})
        *field = *field == kNull ? kNull : std::max(*field, time);
      encoder.add(&row);
    }
  }
  return encoder.take();
}

bool may_end_before(const FrameHead& head, int64_t time) {
  const int64_t first = ends_of(head).min;
  return first != kNull && first < time;
}

// One pass of write_from().
class Trimmer::Copy {
 public:
  Copy(const Trimmer& trimmer, int64_t time, const Write& write)
      : trimmer_(trimmer), time_(time), write_(write), needed_ranges_(trimmer.ranges_still_needed(time)) {}

  int64_t run() {
    write_(file_header());
    for (const Entry& entry : trimmer_.events_) copy(entry);
    if (trimmer_.earlier_cut_ == kNull && !moved_) time_ = kNull;
    write_definitions();
    if (time_ != kNull) describe_cut();
    if (trimmer_.finished_) write_(encode_end_frame());
    write_(trimmer_.source_.read(trimmer_.whole_until_, trimmer_.source_.size - trimmer_.whole_until_));
    return time_;
  }

 private:
  void copy(const Entry& entry) {
    if (entry.table == Windows::kTable.id) return copy_windows(entry);
    if (entry.ends.min == kNull || entry.ends.min >= time_)
      return write_(trimmer_.source_.read(entry.offset, entry.size));
    moved_ = true;
    const FrameHead head = trimmer_.head_of(entry);
    size_t gone = head.rows;
    if (entry.table == Allocations::kTable.id) gone -= follow_memory(trimmer_.decode(entry));
    const bool needed = entry.table == Ranges::kTable.id && has_any_within(needed_ranges_, head.bounds[Ranges::id]);
    if (entry.ends.max >= time_ || needed) {
      const Frame frame = trimmer_.decode(entry);
      const std::vector<uint32_t> rows = rows_until_at_least(frame, time_, needed_ranges_);
      if (!rows.empty()) write_(encode_frame(keep_rows(frame, rows)));
      gone -= rows.size();
    }
    // Those are about the recording, and no records of the program.
    if (entry.table != Clocks::kTable.id && entry.table != Overhead::kTable.id) dropped_ += static_cast<int64_t>(gone);
  }

  void copy_windows(const Entry& entry) {
    const std::string frames = frames_starting_at(trimmer_.decode(entry), time_);
    had_windows_ = true;
    has_windows_ |= !frames.empty();
    moved_ |= trimmer_.head_of(entry).bounds[Windows::start_ns].min < time_;
    write_(frames);
  }

  // Returns how many of the rows before the cut only say what is held.
  size_t follow_memory(const Frame& frame) {
    size_t restated = 0;
    for (size_t index = 0; index < frame.rows; ++index) {
      const Allocations::Row row = frame.row<Allocations>(index);
      if (row.start_ns >= time_) break;
      restated += row.operation == "held" ? 1 : 0;
      if (row.device == kNull || row.live_bytes == kNull) continue;
      auto& [when, bytes] = held_[{row.process, row.device}];
      if (row.start_ns >= when) std::tie(when, bytes) = std::pair(row.start_ns, row.live_bytes);
    }
    return restated;
  }

  // A script may start processes without end. Ranks stay, or they would count as missing.
  std::set<int64_t> processes_gone() const {
    std::set<int64_t> gone;
    for (const Processes::Row& process : trimmer_.definitions<Processes>()) {
      const bool over = process.end_ns != kNull && process.end_ns < time_ && process.ending != "running";
      if (over && process.rank == kNull && process.complete_ns == kNull) gone.insert(process.process);
    }
    // Their last rows may be later than their end.
    for (const Entry& entry : trimmer_.events_) {
      const size_t position =
          entry.ends.max >= time_ && !gone.empty() ? find_table(entry.table)->find("process") : Table::kNoColumn;
      if (position != Table::kNoColumn) gone.erase(trimmer_.head_of(entry).bounds[position].min);
    }
    return gone;
  }

  void write_definitions() {
    const std::set<int64_t> gone = time_ == kNull ? std::set<int64_t>() : processes_gone();
    for (const Frame& frame : trimmer_.definitions_) {
      if (frame.table->id == Recordings::kTable.id) {
        write_(frames_starting_at(frame, time_));
        continue;
      }
      const bool by_process = frame.table->columns[0].type == Type::kProcess && frame.table->id != Notes::kTable.id;
      std::vector<uint32_t> rows;
      for (uint32_t row = 0; row < frame.rows; ++row) {
        if (!by_process || !gone.contains(frame.column(0)[row])) rows.push_back(row);
      }
      if (!rows.empty()) write_(encode_frame(keep_rows(frame, rows)));
    }
  }

  void describe_cut() {
    const std::vector<Recordings::Row> recordings = trimmer_.definitions<Recordings>();
    const Recordings::Row recording = recordings.empty() ? Recordings::Row() : recordings.front();
    int64_t lost = dropped_;
    for (const Notes::Row& note : trimmer_.definitions<Notes>()) {
      if (note.code == kOldestDropped && note.recording == recording.recording) lost += std::max<int64_t>(note.lost, 0);
    }
    write_(frame_of(Notes::Row{kNull, kOldestDropped, recording.recording, kExplanation, 1, lost}));

    for (const auto& [holder, latest] : held_) {
      if (latest.second == 0) continue;
      write_(frame_of(Allocations::Row{.start_ns = time_,
                                       .operation = "held",
                                       .memory = "device",
                                       .bytes = latest.second,
                                       .process = holder.first,
                                       .device = holder.second,
                                       .live_bytes = latest.second}));
    }

    // Without a window, all the time since the start of the oldest event that is left would count as recorded.
    if (has_windows_ || (!had_windows_ && !trimmer_.finished_)) return;
    const int64_t start = std::max(time_, recording.start_ns);
    const int64_t end = had_windows_ ? start : std::max(start, recording.end_ns);
    write_(frame_of(Windows::Row{start, end, kNull, start, end}));
  }

  const Trimmer& trimmer_;
  int64_t time_;
  const Write& write_;
  const std::set<int64_t> needed_ranges_;
  std::map<std::pair<int64_t, int64_t>, std::pair<int64_t, int64_t>> held_;  // by process and device: when, and bytes
  int64_t dropped_ = 0;
  bool moved_ = false;  // whether anything lies before the cut
  bool had_windows_ = false;
  bool has_windows_ = false;
};

Trimmer::Trimmer(StoredBytes source) : source_(std::move(source)) {
  std::vector<Entry> stored_definitions;
  whole_until_ = walk_frames(source_, kFileHeaderSize, [&](uint64_t offset, const FrameHead& head) {
    finished_ = head.prefix.table == kEndTable;
    if (finished_) return;
    const Entry entry{offset, static_cast<uint32_t>(head.frame_size()), head.prefix.table, ends_of(head)};
    const Table* table = find_table(entry.table);
    if (table != nullptr && table->key_columns > 0) return stored_definitions.push_back(entry);
    events_.push_back(entry);
    if (entry.ends.min == kNull) lasting_bytes_ += entry.size;
  });
  merge_definitions(stored_definitions);
  for (const Frame& frame : definitions_) lasting_bytes_ += encode_frame(frame).size();

  const std::vector<Recordings::Row> recordings = definitions<Recordings>();
  if (!recordings.empty() && std::ranges::count(definitions<Notes>(), kOldestDropped, &Notes::Row::code) > 0)
    earlier_cut_ = recordings.front().start_ns;
}

FrameHead Trimmer::head_of(const Entry& entry) const {
  std::optional<FrameHead> head = decode_head(source_.read(entry.offset, kLargestHead));
  if (!head) throw Malformed("its header is unreadable");
  if (const Table* table = find_table(entry.table))
    head->bounds.resize(std::max(head->bounds.size(), table->columns.size()));
  return std::move(*head);
}

Frame Trimmer::decode(const Entry& entry, ColumnSet wanted) const {
  const std::string bytes = source_.read(entry.offset, entry.size);
  const std::optional<FrameHead> head = decode_head(bytes);
  if (!head) throw Malformed("its header is unreadable");
  return decode_frame(*find_table(entry.table), *head, std::string_view(bytes).substr(head->head_size()), wanted);
}

// From the last to the first, so that only rows that count are held.
void Trimmer::merge_definitions(const std::vector<Entry>& stored) {
  std::set<std::pair<uint16_t, std::string>> keys;
  std::map<uint16_t, FrameBuilder> builders;
  std::vector<std::string_view> row(8 * sizeof(ColumnSet));  // room for any table's Row, aligned as it is
  int64_t unused_id = 0;
  for (auto entry = stored.rbegin(); entry != stored.rend(); ++entry) {
    const Frame frame = decode(*entry);
    FrameBuilder& builder = builders.try_emplace(entry->table, *frame.table).first->second;
    for (size_t index = frame.rows; index-- > 0;) {
      if (!keys.emplace(entry->table, definition_key(frame, index)).second) continue;
      frame.copy_row(index, row.data());
      builder.add(row.data());
      if (builder.full()) definitions_.push_back(builder.take(unused_id));
    }
  }
  for (auto& [table, builder] : builders) {
    if (builder.rows() > 0) definitions_.push_back(builder.take(unused_id));
  }
}

template <class T>
std::vector<typename T::Row> Trimmer::definitions() const {
  std::vector<typename T::Row> rows;
  for (const Frame& frame : definitions_) {
    for (size_t index = 0; frame.table->id == T::kTable.id && index < frame.rows; ++index)
      rows.push_back(frame.row<T>(index));
  }
  return rows;
}

// Old ranges whose work runs after `time`: it was queued, or is of a graph that was captured in them.
std::set<int64_t> Trimmer::ranges_still_needed(int64_t time) const {
  int64_t highest_old = kNull;
  for (const Entry& entry : events_) {
    if (entry.table == Ranges::kTable.id && entry.ends.min < time)
      highest_old = std::max(highest_old, head_of(entry).bounds[Ranges::id].max);
  }
  std::set<int64_t> ids;
  for (const Entry& entry : events_) {
    if (entry.table != GpuRanges::kTable.id || entry.ends.max < time) continue;
    if (head_of(entry).bounds[GpuRanges::range].min > highest_old) continue;
    const Frame frame = decode(entry, columns({GpuRanges::end_ns, GpuRanges::range}));
    for (size_t row = 0; row < frame.rows; ++row) {
      const int64_t id = frame.column(GpuRanges::range)[row];
      if (id <= highest_old && frame.column(GpuRanges::end_ns)[row] >= time) ids.insert(id);
    }
  }
  return ids;
}

double Trimmer::event_bytes_from(int64_t time) const {
  double bytes = 0;
  for (const Entry& entry : events_) {
    if (entry.ends.min == kNull || entry.ends.max < time) continue;
    const auto until_last = [&](int64_t from) { return static_cast<double>(entry.ends.max - from + 1); };
    bytes += entry.size * until_last(std::max(time, entry.ends.min)) / until_last(entry.ends.min);
  }
  return bytes;
}

void Trimmer::add_note(const Notes::Row& note) {
  FrameBuilder builder(Notes::kTable);
  builder.add(&note);
  int64_t unused_id = 0;
  definitions_.push_back(builder.take(unused_id));
}

int64_t Trimmer::write_from(int64_t time, const Write& write) const {
  return Copy(*this, std::max(time, earlier_cut_), write).run();
}

int64_t earliest_time_within(double budget, const std::function<double(int64_t)>& bytes_from) {
  int64_t too_early = -kMaxTime;
  int64_t enough = kMaxTime;
  if (bytes_from(too_early) <= budget) return kNull;
  while (too_early + 1 < enough) {
    const int64_t middle = std::midpoint(too_early, enough);
    (bytes_from(middle) <= budget ? enough : too_early) = middle;
  }
  return enough;
}

}  // namespace warpglass::report
