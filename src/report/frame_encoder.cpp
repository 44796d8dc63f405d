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

// A stand-in for compressed size that is cheap enough to compare predictors with. A full frame is judged by a sample.
template <class Residual>
size_t total_bits(size_t rows, Residual residual) {
  constexpr size_t kBlock = 256;
  const size_t scale = rows >= kMaxFrameRows / 2 ? 8 : 1;
  size_t bits = 0;
  for (size_t first = kBlock * (scale - 1); first < rows; first += kBlock * scale) {
    for (size_t row = first, end = std::min(rows, first + kBlock); row < end; ++row) {
      const uint64_t number = zigzag(residual(row));
      bits += std::bit_width(number | 1) - static_cast<size_t>(number == 0);
    }
  }
  return bits * scale;
}
size_t total_bits(std::span<const int64_t> residuals) {
  return total_bits(residuals.size(), [=](size_t row) { return residuals[row]; });
}

template <class Residual>
std::vector<int64_t> all_of(size_t rows, Residual residual) {
  std::vector<int64_t> residuals(rows);
  for (size_t row = 0; row < rows; ++row) residuals[row] = residual(row);
  return residuals;
}

// The median of the first few residuals of each shape.
std::vector<int64_t> typical_by_shape(const Frame& frame, std::span<const int64_t> residuals) {
  constexpr size_t kSample = 15;
  std::vector<int64_t> samples(frame.shape_count * kSample);
  std::vector<uint8_t> counts(frame.shape_count);
  size_t wanted = samples.size();
  for (size_t row = 0; row < frame.rows && wanted > 0; ++row) {
    const uint32_t shape = frame.shapes[row];
    if (counts[shape] == kSample) continue;
    samples[shape * kSample + counts[shape]++] = residuals[row];
    --wanted;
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
};

Refined refine(const Frame& frame, size_t period, std::vector<int64_t> residuals, bool in_ticks) {
  const auto less = [in_ticks, given = residuals.data()](auto guess) {
    return [=](size_t row) { return wrapping_subtract(given[row], in_ticks ? nearest_tick(guess(row)) : guess(row)); };
  };
  Refined best;
  size_t fewest_bits = total_bits(residuals);
  const auto consider = [&](Refinement refinement, std::string parameters, auto residual) {
    const size_t bits = total_bits(frame.rows, residual) + 8 * parameters.size();
    if (bits < fewest_bits) best = {refinement, std::move(parameters)};
    fewest_bits = std::min(fewest_bits, bits);
  };

  constexpr size_t kRowsPerShape = 4;
  const bool shapes_repeat = frame.rows >= kRowsPerShape * frame.shape_count;
  const std::vector<int64_t> typical = shapes_repeat ? typical_by_shape(frame, residuals) : std::vector<int64_t>();
  const auto by_shape =
      less([values = typical.data(), shapes = frame.shapes.data()](size_t row) { return values[shapes[row]]; });
  if (shapes_repeat) {
    std::string packed;
    pack_integers(typical, packed);
    consider(Refinement::kByShape, std::move(packed), by_shape);
  }
  const auto periodic =
      less([period, given = residuals.data()](size_t row) { return periodic_guess(given, row, period); });
  if (period > 1) {
    std::string packed;
    put_varint(packed, period);
    consider(Refinement::kPeriodic, std::move(packed), periodic);
  }
  if (best.refinement == Refinement::kNone) {
    best.residuals = std::move(residuals);
  } else {
    best.residuals =
        best.refinement == Refinement::kByShape ? all_of(frame.rows, by_shape) : all_of(frame.rows, periodic);
  }
  return best;
}

struct Prediction {
  Predictor predictor;
  std::vector<int64_t> residuals;
};

Prediction predict(const Frame& frame, size_t position, const Bounds& bounds) {
  const Table& table = *frame.table;
  const size_t rows = frame.values[position].size();
  const size_t start = table.find("start_ns");
  const size_t end = table.find("end_ns");
  const int64_t least = bounds.min;
  // NULL is stored as one less than the minimum.
  const auto stored = [=, values = frame.values[position].data()](size_t i) { return std::max(values[i], least - 1); };
  const auto less = [=](auto predicted) {
    return [=](size_t i) { return wrapping_subtract(stored(i), predicted(i)); };
  };
  const bool spans = table.key_columns == 0 && end != Table::kNoColumn;
  if (spans && position == end)
    return {Predictor::kStart,
            all_of(rows, less([starts = frame.values[start].data()](size_t i) { return starts[i]; }))};

  const auto or_previous = [&](Predictor predictor, auto residual) -> Prediction {
    const auto previous = less([=](size_t i) { return i == 0 ? least : stored(i - 1); });
    if (total_bits(rows, residual) <= total_bits(rows, previous)) return {predictor, all_of(rows, residual)};
    return {Predictor::kPrevious, all_of(rows, previous)};
  };
  if (!spans || position != start) return or_previous(Predictor::kMinimum, less([=](size_t) { return least; }));
  return or_previous(Predictor::kPreviousEnd,
                     less([=, ends = frame.values[end].data()](size_t i) { return i == 0 ? least : ends[i - 1]; }));
}

bool divide_if_whole(std::vector<int64_t>& values, int64_t divisor) {
  if (!std::ranges::all_of(values, [&](int64_t value) { return value % divisor == 0; })) return false;
  for (int64_t& value : values) value /= divisor;
  return true;
}

std::string encode_column(const Frame& frame, size_t position, const Bounds& bounds, size_t period) {
  const std::vector<int64_t>& values = frame.values[position];
  if (bounds.min == kNull || (bounds.min == bounds.max && std::ranges::count(values, kNull) == 0)) return {};

  Prediction prediction = predict(frame, position, bounds);
  // Ids and counters are nearly constant by now, and zstd finds what pattern they have.
  const Column& column = frame.table->columns[position];
  constexpr size_t kFewRows = 64;
  const bool may_be_noise = column.name.ends_with("_ns") && column.storage == Storage::kRow && frame.rows > kFewRows &&
                            total_bits(prediction.residuals) > frame.rows;
  const bool noisy = may_be_noise && column.type == Type::kTime;
  const bool in_microseconds = may_be_noise && divide_if_whole(prediction.residuals, kMicrosecond);
  const bool in_ticks = noisy && are_ticks(prediction.residuals);
  Refined refined{.residuals = std::move(prediction.residuals)};
  if (noisy) refined = refine(frame, period, std::move(refined.residuals), in_ticks);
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
