#include <algorithm>
#include <cstring>

#include "base/hash.h"
#include "base/units.h"
#include "report/frame_codec.h"
#include "report/noise_packing.h"
#include "report/packing.h"

namespace warpglass::report {
namespace {

void require(bool holds, const char* otherwise) {
  if (!holds) throw Malformed(otherwise);
}

template <class Choice>
Choice take_choice(ByteReader& in, Choice last) {
  const uint64_t choice = in.varint();
  require(choice <= static_cast<uint64_t>(last), "a column has an unknown encoding");
  return static_cast<Choice>(choice);
}

void decode_strings(std::string_view block, Frame& frame) {
  ByteReader in(block);
  const uint64_t count = in.varint();
  require(count <= kMaxFrameBytes / sizeof(int64_t), "it is past the limit of 16 MiB for a decoded frame");
  std::vector<int64_t> lengths(count);
  unpack_integers(in, lengths);
  size_t total = 0;
  for (const int64_t length : lengths) {
    require(static_cast<uint64_t>(length) <= kMaxTextBytes, "a name is past the limit of 64 KiB");
    total += length;
    require(total <= kMaxFrameBytes, "it is past the limit of 16 MiB for a decoded frame");
    frame.string_ends.push_back(static_cast<uint32_t>(total));
  }
  frame.string_bytes.resize(total);
  unpack_bytes(in, frame.string_bytes);
}

void decode_shapes(std::string_view block, Frame& frame) {
  ByteReader in(block);
  std::vector<int64_t> shapes(frame.rows);
  unpack_integers(in, shapes);
  uint64_t largest = 0;
  for (const int64_t shape : shapes) largest = std::max(largest, static_cast<uint64_t>(shape));
  require(largest < frame.shape_count, "a row has an unknown shape");
  frame.shapes.assign(shapes.begin(), shapes.end());
}

// Leaves in the column what remains to be added to the returned predictor.
Predictor decode_residuals(std::string_view block, size_t position, Frame& frame) {
  const bool by_shape = frame.table->columns[position].storage == Storage::kShape;
  std::vector<int64_t>& values = frame.values[position];
  values.resize(by_shape ? frame.shape_count : frame.rows);
  if (block.empty()) return Predictor::kMinimum;

  ByteReader in(block);
  const Predictor predictor = take_choice(in, Predictor::kStart);
  const uint64_t storage = in.varint();
  const auto packing = static_cast<Packing>(storage % kInMicroseconds);
  require(storage < 2 * kInMicroseconds && packing <= Packing::kNoiseInTicks, "a column has an unknown encoding");
  const Refinement refinement = take_choice(in, by_shape ? Refinement::kNone : Refinement::kPeriodic);
  std::vector<int64_t> typical(refinement == Refinement::kByShape ? frame.shape_count : 0);
  if (!typical.empty()) unpack_integers(in, typical);
  const uint64_t period = refinement == Refinement::kPeriodic ? in.varint() : 0;
  require(period <= values.size(), "a column has an unknown encoding");

  const bool in_ticks = packing == Packing::kNoiseInTicks;
  packing == Packing::kPlanes ? unpack_integers(in, values) : unpack_noise(in, in_ticks, values);
  const auto add_guesses = [&](auto guess) {
    for (size_t row = 0; row < values.size(); ++row)
      values[row] = wrapping_add(values[row], in_ticks ? nearest_tick(guess(row)) : guess(row));
  };
  if (!typical.empty()) add_guesses([&](size_t row) { return typical[frame.shapes[row]]; });
  if (period != 0) add_guesses([&](size_t row) { return periodic_guess(values.data(), row, period); });
  if (storage >= kInMicroseconds) {
    for (int64_t& value : values) value = static_cast<int64_t>(static_cast<uint64_t>(value) * kMicrosecond);
  }
  return predictor;
}

void add_prediction(Predictor predictor, int64_t minimum, std::vector<int64_t>& values) {
  if (predictor == Predictor::kMinimum) {
    for (int64_t& value : values) value = wrapping_add(value, minimum);
    return;
  }
  require(predictor == Predictor::kPrevious, "a column has an unknown encoding");
  int64_t previous = minimum;
  for (int64_t& value : values) value = previous = wrapping_add(value, previous);
}

// Readers skip frames by their bounds and index arrays with their values, so the bounds must be true.
void restore_nulls_and_check(const Bounds& bounds, std::vector<int64_t>& values) {
  if (bounds.min == kNull) {
    std::fill(values.begin(), values.end(), kNull);
    return;
  }
  bool inside = true;
  for (int64_t& value : values) {
    inside &= value >= bounds.min - 1 && value <= bounds.max;
    value = value == bounds.min - 1 ? kNull : value;
  }
  require(inside, "a value is outside its column's bounds");
}

class FrameDecoder {
 public:
  FrameDecoder(const Table& table, const FrameHead& head, std::string_view body) : head_(head) {
    frame_.table = &table;
    frame_.rows = head.rows;
    frame_.shape_count = head.shape_count;
    frame_.values.resize(table.columns.size());
    ByteReader in(body);
    strings_ = in.take(in.varint());
    decode_shapes(in.take(in.varint()), frame_);
    blocks_.resize(table.columns.size());
    for (size_t i = 0; i < std::min(blocks_.size(), head.bounds.size()); ++i) blocks_[i] = in.take(in.varint());
  }

  Frame decode(ColumnSet wanted) && {
    const Table& table = *frame_.table;
    const auto is_wanted = [&](size_t position) { return position < blocks_.size() && (wanted >> position & 1) != 0; };
    const size_t start = table.find("start_ns");
    const size_t end = table.find("end_ns");
    if (table.key_columns == 0 && (is_wanted(start) || is_wanted(end))) decode_times(start, end);
    for (size_t position = 0; position < blocks_.size(); ++position) {
      if (is_wanted(position) && frame_.values[position].empty()) decode_column(position);
    }
    return std::move(frame_);
  }

 private:
  Bounds bounds(size_t position) const { return position < head_.bounds.size() ? head_.bounds[position] : Bounds{}; }

  void decode_column(size_t position) {
    const Bounds limits = bounds(position);
    add_prediction(decode_residuals(blocks_[position], position, frame_), limits.min, frame_.values[position]);
    restore_nulls_and_check(limits, frame_.values[position]);
    if (!is_text(frame_.table->columns[position].type) || limits.min == kNull) return;
    if (frame_.string_ends.empty()) decode_strings(strings_, frame_);
    require(limits.min >= 0 && limits.max < std::ssize(frame_.string_ends), "a name is missing");
  }

  // Each of the two columns may be predicted from the other.
  void decode_times(size_t start, size_t end) {
    std::vector<int64_t>& starts = frame_.values[start];
    if (end == Table::kNoColumn) {
      decode_column(start);
    } else {
      std::vector<int64_t>& ends = frame_.values[end];
      const Predictor start_predictor = decode_residuals(blocks_[start], start, frame_);
      const Predictor end_predictor = decode_residuals(blocks_[end], end, frame_);
      const bool chained = start_predictor == Predictor::kPreviousEnd;
      const bool from_start = end_predictor == Predictor::kStart;
      if (!chained) add_prediction(start_predictor, bounds(start).min, starts);
      if (!from_start) add_prediction(end_predictor, bounds(end).min, ends);
      int64_t previous_end = bounds(start).min;
      bool forward = true;
      for (size_t row = 0; row < frame_.rows; ++row) {
        if (chained) starts[row] = wrapping_add(starts[row], previous_end);
        if (from_start) ends[row] = wrapping_add(ends[row], starts[row]);
        previous_end = ends[row];
        forward &= starts[row] <= ends[row] && ends[row] >= bounds(end).min;
      }
      require(forward && bounds(end).min != kNull, "an event ends before it starts");
      restore_nulls_and_check(bounds(start), starts);
      restore_nulls_and_check(bounds(end), ends);
    }
    require(starts.front() != kNull && std::is_sorted(starts.begin(), starts.end()), "its rows are out of order");
  }

  const FrameHead& head_;
  Frame frame_;
  std::string_view strings_;
  std::vector<std::string_view> blocks_;
};

}  // namespace

std::optional<FrameHead> decode_head(std::string_view bytes) {
  FrameHead head;
  if (bytes.size() < sizeof head.prefix) return std::nullopt;
  std::memcpy(&head.prefix, bytes.data(), sizeof head.prefix);
  if (head.prefix.magic != kFrameMagic || bytes.size() < head.head_size()) return std::nullopt;
  bytes = bytes.substr(0, head.head_size());
  if (static_cast<uint32_t>(hash_bytes(bytes.substr(kHeadChecksumEnd))) != head.prefix.head_checksum)
    return std::nullopt;

  ByteReader in(bytes.substr(sizeof head.prefix));
  head.rows = in.varint();
  head.shape_count = in.varint();
  require(head.rows <= kMaxFrameRows, "it is past the limit of 65,536 rows for a frame");
  require(head.shape_count <= head.rows, "it has more shapes than rows");
  require(head.prefix.body_size <= kMaxFrameBytes, "it is past the limit of 16 MiB for a frame");
  const uint64_t columns = in.varint();
  require(columns <= 8 * sizeof(ColumnSet), "it is past the limit of 64 columns");
  require(head.rows * columns * sizeof(int64_t) <= kMaxFrameBytes,
          "it is past the limit of 16 MiB for a decoded frame");
  head.bounds.resize(columns);
  for (Bounds& bounds : head.bounds) {
    const uint64_t width = in.varint();
    if (width == 0) continue;
    bounds.min = unzigzag(in.varint());
    bounds.max = wrapping_add(bounds.min, static_cast<int64_t>(width - 1));
    require(bounds.min != kNull && bounds.min <= bounds.max, "a column's bounds are reversed");
  }
  return head;
}

void verify_body(const FrameHead& head, std::string_view body) {
  require(body.size() == head.prefix.body_size && static_cast<uint32_t>(hash_bytes(body)) == head.prefix.body_checksum,
          "its checksum is wrong");
}

Frame decode_frame(const Table& table, const FrameHead& head, std::string_view body, ColumnSet wanted) {
  verify_body(head, body);
  require(head.rows > 0, "it has no rows");
  return FrameDecoder(table, head, body).decode(wanted);
}

}  // namespace warpglass::report
