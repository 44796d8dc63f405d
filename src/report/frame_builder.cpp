#include "report/frame_builder.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

#include "report/format.h"

namespace warpglass::report {

FrameBuilder::FrameBuilder(const Table& table) : table_(&table) {
  for (const Column& column : table.columns) {
    (column.storage == Storage::kShape ? shape_sources_ : row_sources_)
        .push_back({static_cast<uint32_t>(column.offset), is_text(column.type)});
  }
}

int64_t FrameBuilder::value_of(Source& source, const char* row) {
  if (!source.text) return *reinterpret_cast<const int64_t*>(row + source.offset);
  std::string_view text = *reinterpret_cast<const std::string_view*>(row + source.offset);
  if (is_null(text)) return kNull;
  text = text.substr(0, kMaxTextBytes);
  if (source.last_text >= strings_.size() || strings_.at(source.last_text) != text) {
    source.last_text = strings_.intern(text);
  }
  return source.last_text;
}

void FrameBuilder::add(const void* row) {
  const auto* fields = static_cast<const char*>(row);
  for (Source& source : row_sources_) row_values_.push_back(value_of(source, fields));
  std::array<int64_t, 8 * sizeof(ColumnSet)> shape;  // NOLINT(cppcoreguidelines-pro-type-member-init): filled next
  for (size_t i = 0; i < shape_sources_.size(); ++i) shape[i] = value_of(shape_sources_[i], fields);
  const std::string_view key(reinterpret_cast<const char*>(shape.data()), shape_sources_.size() * sizeof(int64_t));
  const bool repeats = !shapes_.empty() && shape_values_.at(shapes_.back()) == key;
  shapes_.push_back(repeats ? shapes_.back() : shape_values_.intern(key));
}

void FrameBuilder::add_with_shape(const void* row, uint32_t shape) {
  for (Source& source : row_sources_) row_values_.push_back(value_of(source, static_cast<const char*>(row)));
  shapes_.push_back(shape);
}

bool FrameBuilder::full() const { return rows() >= kMaxFrameRows / 2 || strings_.bytes().size() >= kMaxFrameBytes / 4; }

Frame FrameBuilder::take(int64_t& next_id) {
  Frame frame{table_, rows(), shape_values_.size(), {}, {}, strings_.bytes(), strings_.ends()};
  const size_t stride = row_sources_.size();
  std::vector<uint32_t> order(rows());
  std::iota(order.begin(), order.end(), 0);
  if (const size_t start = table_->find("start_ns"); start != Table::kNoColumn && table_->key_columns == 0) {
    const auto source = std::find_if(row_sources_.begin(), row_sources_.end(), [&](const Source& candidate) {
      return candidate.offset == table_->columns[start].offset;
    });
    const int64_t* starts = row_values_.data() + (source - row_sources_.begin());
    const auto earlier = [&](uint32_t a, uint32_t b) { return starts[a * stride] < starts[b * stride]; };
    if (!std::is_sorted(order.begin(), order.end(), earlier)) std::stable_sort(order.begin(), order.end(), earlier);
  }

  frame.shapes.reserve(rows());
  for (const uint32_t row : order) frame.shapes.push_back(shapes_[row]);
  size_t row_column = 0;
  size_t shape_column = 0;
  for (const Column& column : table_->columns) {
    const bool by_shape = column.storage == Storage::kShape;
    std::vector<int64_t>& values = frame.values.emplace_back(by_shape ? frame.shape_count : frame.rows);
    if (by_shape) {
      for (uint32_t shape = 0; shape < values.size(); ++shape) {
        std::memcpy(&values[shape], shape_values_.at(shape).data() + shape_column * sizeof(int64_t), sizeof(int64_t));
      }
      ++shape_column;
      continue;
    }
    const bool serial = column.storage == Storage::kSerial;
    for (size_t i = 0; i < values.size(); ++i) {
      const int64_t given = row_values_[order[i] * stride + row_column];
      values[i] = serial && given == kNull ? next_id++ : given;
    }
    ++row_column;
  }

  row_values_.clear();
  shapes_.clear();
  shape_values_.clear();
  strings_.clear();
  return frame;
}

}  // namespace warpglass::report
