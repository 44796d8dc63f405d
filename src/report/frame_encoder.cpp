#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "base/hash.h"
#include "base/units.h"
#include "report/frame_codec.h"
#include "report/noise_packing.h"
#include "report/packing.h"

namespace warpglass::report {
namespace {

// A stand-in for compressed size that is cheap enough to compare predictors with.
size_t total_bits(std::span<const int64_t> residuals) {
  size_t bits = 0;
  for (const int64_t residual : residuals) bits += std::bit_width(zigzag(residual));
  return bits;
}

// The median of the first few residuals of each shape.
std::vector<int64_t> typical_by_shape(const Frame& frame, std::span<const int64_t> residuals) {
  constexpr size_t kSample = 15;
  std::vector<int64_t> samples(frame.shape_count * kSample);
  std::vector<uint8_t> counts(frame.shape_count);
  for (size_t row = 0; row < frame.rows; ++row) {
    const uint32_t shape = frame.shapes[row];
    if (counts[shape] < kSample) samples[shape * kSample + counts[shape]++] = residuals[row];
  }
  std::vector<int64_t> typical(frame.shape_count);
  for (size_t shape = 0; shape < frame.shape_count; ++shape) {
    int64_t* first = &samples[shape * kSample];
    std::nth_element(first, first + counts[shape] / 2, first + counts[shape]);
    typical[shape] = first[counts[shape] / 2];
  }
  return typical;
}

// The distance at which the shapes repeat for longest, or 0. It looks from the middle: threads' records arrive at
// different times, which leaves gaps near a frame's ends.
size_t find_period(std::span<const uint32_t> shapes) {
  constexpr size_t kLongest = 4096;
  const auto probe = shapes.subspan(shapes.size() / 2, std::min<size_t>(shapes.size() / 4, 1024));
  size_t best = 0;
  size_t best_run = 0;
  for (size_t period = 1; period <= std::min(kLongest, shapes.size() / 4) && best_run < probe.size(); ++period) {
    const auto run =
        static_cast<size_t>(std::mismatch(probe.begin(), probe.end(), probe.data() - period).first - probe.begin());
    if (run > best_run) best = period;
    best_run = std::max(best_run, run);
  }
  return best;
}

struct Refined {
  Refinement refinement = Refinement::kNone;
  std::string parameters;
  std::vector<int64_t> residuals;
  size_t bits = 0;
};

Refined refine(const Frame& frame, size_t period, const std::vector<int64_t>& residuals, bool in_ticks) {
  Refined best{Refinement::kNone, "", residuals, total_bits(residuals)};
  const auto consider = [&](Refinement refinement, std::string parameters, auto guess) {
    std::vector<int64_t> refined(residuals.size());
    for (size_t row = 0; row < refined.size(); ++row)
      refined[row] = wrapping_subtract(residuals[row], in_ticks ? nearest_tick(guess(row)) : guess(row));
    const size_t bits = total_bits(refined) + 8 * parameters.size();
    if (bits < best.bits) best = {refinement, std::move(parameters), std::move(refined), bits};
  };
  constexpr size_t kRowsPerShape = 4;
  if (frame.rows >= kRowsPerShape * frame.shape_count) {
    const std::vector<int64_t> typical = typical_by_shape(frame, residuals);
    std::string packed;
    pack_integers(typical, packed);
    consider(Refinement::kByShape, std::move(packed), [&](size_t row) { return typical[frame.shapes[row]]; });
  }
  if (period > 1) {
    std::string packed;
    put_varint(packed, period);
    consider(Refinement::kPeriodic, std::move(packed),
             [&](size_t row) { return periodic_guess(residuals.data(), row, period); });
  }
  return best;
}

struct Prediction {
  Predictor predictor;
  std::vector<int64_t> residuals;
};

Prediction predict(const Frame& frame, size_t position, const Bounds& bounds) {
  const Table& table = *frame.table;
  const std::vector<int64_t>& values = frame.values[position];
  const size_t start = table.find("start_ns");
  const size_t end = table.find("end_ns");
  const auto residuals_from = [&](auto predicted) {
    std::vector<int64_t> residuals(values.size());
    // NULL is stored as one less than the minimum.
    const auto stored = [&](size_t i) { return values[i] == kNull ? bounds.min - 1 : values[i]; };
    for (size_t i = 0; i < values.size(); ++i) residuals[i] = wrapping_subtract(stored(i), predicted(i, stored));
    return residuals;
  };
  const bool spans = table.key_columns == 0 && end != Table::kNoColumn;
  if (spans && position == end) {
    return {Predictor::kStart, residuals_from([&](size_t i, auto&) { return frame.values[start][i]; })};
  }
  Prediction best{Predictor::kPrevious,
                  residuals_from([&](size_t i, auto& stored) { return i == 0 ? bounds.min : stored(i - 1); })};
  Prediction other =
      spans && position == start
          ? Prediction{Predictor::kPreviousEnd,
                       residuals_from([&](size_t i, auto&) { return i == 0 ? bounds.min : frame.values[end][i - 1]; })}
          : Prediction{Predictor::kMinimum, residuals_from([&](size_t, auto&) { return bounds.min; })};
  return total_bits(other.residuals) <= total_bits(best.residuals) ? std::move(other) : std::move(best);
}

bool divide_if_whole(std::vector<int64_t>& values, int64_t divisor) {
  if (!std::ranges::all_of(values, [&](int64_t value) { return value % divisor == 0; })) return false;
  for (int64_t& value : values) value /= divisor;
  return true;
}

std::string encode_column(const Frame& frame, size_t position, const Bounds& bounds, size_t period) {
  const std::vector<int64_t>& values = frame.values[position];
  const bool has_null = std::find(values.begin(), values.end(), kNull) != values.end();
  if (bounds.min == kNull || (bounds.min == bounds.max && !has_null)) return {};

  Prediction prediction = predict(frame, position, bounds);
  // Ids and counters are nearly constant by now, and zstd finds what pattern they have.
  const Column& column = frame.table->columns[position];
  constexpr size_t kFewRows = 64;
  const bool may_be_noise = column.name.ends_with("_ns") && column.storage == Storage::kRow && frame.rows > kFewRows &&
                            total_bits(prediction.residuals) > frame.rows;
  const bool noisy = may_be_noise && column.type == Type::kTime;
  const bool in_microseconds = may_be_noise && divide_if_whole(prediction.residuals, kMicrosecond);
  const bool in_ticks = noisy && are_ticks(prediction.residuals);
  const Refined refined = noisy ? refine(frame, period, prediction.residuals, in_ticks)
                                : Refined{.residuals = std::move(prediction.residuals)};
  std::string block;
  put_varint(block, static_cast<uint64_t>(prediction.predictor));
  const Packing noise = in_ticks ? Packing::kNoiseInTicks : Packing::kNoise;
  put_varint(block, static_cast<uint64_t>(noisy ? noise : Packing::kPlanes) + (in_microseconds ? kInMicroseconds : 0));
  put_varint(block, static_cast<uint64_t>(refined.refinement));
  block += refined.parameters;
  noisy ? pack_noise(refined.residuals, in_ticks, block) : pack_integers(refined.residuals, block);
  return block;
}

std::string encode_strings(const Frame& frame) {
  std::vector<int64_t> lengths;
  uint32_t begin = 0;
  for (const uint32_t end : frame.string_ends) lengths.push_back(end - std::exchange(begin, end));
  std::string block;
  put_varint(block, lengths.size());
  pack_integers(lengths, block);
  // Kernel names are long and come again in every frame. Many distinct names must not hold up the recording.
  constexpr size_t kFewStrings = 1024;
  const bool few = frame.string_bytes.size() <= (lengths.size() <= kFewStrings ? 2 : 1) * kMaxTextBytes;
  pack_bytes({frame.string_bytes.data(), frame.string_bytes.size()}, block, few ? Effort::kHigh : Effort::kLow);
  return block;
}

std::string assemble(uint16_t table, std::string_view directory, std::string_view body) {
  FramePrefix prefix{kFrameMagic,
                     0,
                     static_cast<uint32_t>(hash_bytes(body)),
                     static_cast<uint32_t>(body.size()),
                     static_cast<uint16_t>(directory.size()),
                     table};
  std::string bytes(reinterpret_cast<const char*>(&prefix), sizeof prefix);
  bytes += directory;
  prefix.head_checksum = static_cast<uint32_t>(hash_bytes(std::string_view(bytes).substr(kHeadChecksumEnd)));
  std::memcpy(bytes.data(), &prefix, sizeof prefix);
  return bytes += body;
}

}  // namespace

std::string file_header(uint32_t version) {
  std::string header(kFileMagic);
  for (const uint32_t word : {version, ~version}) {
    header.append(reinterpret_cast<const char*>(&word), sizeof word);
  }
  return header;
}

std::string encode_frame(const Frame& frame) {
  std::string directory;
  std::string body;
  const auto add_block = [&](const std::string& block) {
    put_varint(body, block.size());
    body += block;
  };
  put_varint(directory, frame.rows);
  put_varint(directory, frame.shape_count);
  put_varint(directory, frame.values.size());

  add_block(encode_strings(frame));
  std::string shapes;
  pack_integers(std::vector<int64_t>(frame.shapes.begin(), frame.shapes.end()), shapes);
  add_block(shapes);
  const size_t period = find_period(frame.shapes);

  for (size_t position = 0; position < frame.values.size(); ++position) {
    const Bounds bounds = bounds_of(frame.values[position]);
    put_varint(directory,
               bounds.min == kNull ? 0 : static_cast<uint64_t>(wrapping_subtract(bounds.max, bounds.min)) + 1);
    if (bounds.min != kNull) put_varint(directory, zigzag(bounds.min));
    add_block(encode_column(frame, position, bounds, period));
  }
  return assemble(frame.table->id, directory, body);
}

std::string encode_end_frame() { return assemble(kEndTable, std::string(3, '\0'), ""); }

}  // namespace warpglass::report
