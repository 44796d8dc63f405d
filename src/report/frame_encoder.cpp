#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "base/hash.h"
#include "report/frame_codec.h"
#include "report/packing.h"

namespace warpglass::report {
namespace {

// A stand-in for compressed size that is cheap enough to compare predictors with.
size_t total_bits(std::span<const int64_t> residuals) {
  size_t bits = 0;
  for (const int64_t residual : residuals) bits += std::bit_width(zigzag(residual));
  return bits;
}

// The median of the first few residuals of each shape: a kernel takes about as long each time.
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

std::string encode_column(const Frame& frame, size_t position, const Bounds& bounds) {
  const std::vector<int64_t>& values = frame.values[position];
  const bool has_null = std::find(values.begin(), values.end(), kNull) != values.end();
  if (bounds.min == kNull || (bounds.min == bounds.max && !has_null)) return {};

  Prediction prediction = predict(frame, position, bounds);
  std::vector<int64_t> typical;
  constexpr size_t kRowsPerShape = 4;
  if (frame.table->columns[position].storage != Storage::kShape && frame.rows >= kRowsPerShape * frame.shape_count) {
    typical = typical_by_shape(frame, prediction.residuals);
    std::vector<int64_t> centred(frame.rows);
    for (size_t row = 0; row < frame.rows; ++row) {
      centred[row] = wrapping_subtract(prediction.residuals[row], typical[frame.shapes[row]]);
    }
    if (total_bits(centred) + total_bits(typical) < total_bits(prediction.residuals)) {
      prediction.residuals = std::move(centred);
    } else {
      typical.clear();
    }
  }
  std::string block;
  put_varint(block, static_cast<uint64_t>(prediction.predictor));
  put_varint(block, typical.empty() ? 0 : 1);
  if (!typical.empty()) pack_integers(typical, block);
  pack_integers(prediction.residuals, block);
  return block;
}

std::string encode_strings(const Frame& frame) {
  std::vector<int64_t> lengths;
  uint32_t begin = 0;
  for (const uint32_t end : frame.string_ends) lengths.push_back(end - std::exchange(begin, end));
  std::string block;
  put_varint(block, lengths.size());
  pack_integers(lengths, block);
  pack_bytes({frame.string_bytes.data(), frame.string_bytes.size()}, block);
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

std::string file_header() {
  std::string header(kFileMagic);
  for (const uint32_t word : {kFormatVersion, ~kFormatVersion}) {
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
  for (size_t position = 0; position < frame.values.size(); ++position) {
    const Bounds bounds = bounds_of(frame.values[position]);
    put_varint(directory,
               bounds.min == kNull ? 0 : static_cast<uint64_t>(wrapping_subtract(bounds.max, bounds.min)) + 1);
    if (bounds.min != kNull) put_varint(directory, zigzag(bounds.min));
    add_block(encode_column(frame, position, bounds));
  }
  return assemble(frame.table->id, directory, body);
}

std::string encode_end_frame() { return assemble(kEndTable, std::string(3, '\0'), ""); }

}  // namespace warpglass::report
