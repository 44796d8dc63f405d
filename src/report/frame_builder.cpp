#include "report/frame_builder.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>
#include <span>
#include <utility>

namespace warpglass::report {

FrameBuilder::FrameBuilder(const Table& table) : table_(&table) {
  for (const Column& column : table.columns) {
    (column.storage == Storage::kShape ? shape_sources_ : row_sources_)
        .push_back({static_cast<uint32_t>(column.offset), is_text(column.type)});
  }
  stride_ = 1 + row_sources_.size();
}

int64_t FrameBuilder::number_of(Source& source, std::string_view text) {
  text = text.substr(0, kMaxTextBytes);
  if (source.last_text >= strings_.size() || strings_.at(source.last_text) != text) {
    source.last_text = strings_.intern(text);
  }
  return source.last_text;
}

void FrameBuilder::add(const void* row) {
  const auto* fields = static_cast<const char*>(row);
  std::array<int64_t, 8 * sizeof(ColumnSet)> shape;  // NOLINT(cppcoreguidelines-pro-type-member-init): filled next
  const uint32_t latest = rows_ > 0 ? latest_shape() : 0;
  // Compared value by value: memcmp would have to wait for all these stores.
  static constexpr decltype(shape) kNoShape{};
  const char* before = rows_ > 0 ? shape_values_.at(latest).data() : reinterpret_cast<const char*>(kNoShape.data());
  bool repeats = rows_ > 0;
  size_t count = 0;
  for (Source& source : shape_sources_) {
    const int64_t value = value_of(source, fields);
    int64_t earlier = 0;
    std::memcpy(&earlier, before + count * sizeof earlier, sizeof earlier);
    repeats &= value == earlier;
    shape[count++] = value;
  }
  const std::string_view key(reinterpret_cast<const char*>(shape.data()), count * sizeof(int64_t));
  add_with_shape(row, repeats ? latest : shape_values_.intern(key));
}

void FrameBuilder::reserve(size_t rows) {
  capacity_ = rows_ < kMaxFrameRows / 2 ? std::min(rows, kMaxFrameRows / 2) : rows;
  auto larger = std::make_unique_for_overwrite<int64_t[]>(capacity_ * stride_);
  std::copy_n(values_.get(), rows_ * stride_, larger.get());
  values_ = std::move(larger);
}

FrameBuilder FrameBuilder::split_off() {
  FrameBuilder filled = std::exchange(*this, FrameBuilder(*table_));
  reserve(filled.capacity_);
  return filled;
}

std::vector<uint32_t> FrameBuilder::order_by_start() const {
  std::vector<uint32_t> order(rows_);
  std::iota(order.begin(), order.end(), 0);
  const size_t start = table_->find("start_ns");
  if (start == Table::kNoColumn || table_->key_columns != 0) return order;
  const auto source = std::ranges::find(row_sources_, table_->columns[start].offset, &Source::offset);
  const int64_t* starts = values_.get() + 1 + (source - row_sources_.begin());
  const auto earlier = [starts, stride = stride_](size_t a, size_t b) {
    return starts[a * stride] < starts[b * stride];
  };
  // Most rows come nearly in order: a range just after those inside it. Insertion is quickest then.
  size_t moves_left = 16 * rows_;
  for (uint32_t row = 1; row < rows_ && moves_left > 0; ++row) {
    size_t place = row;
    for (; place > 0 && earlier(row, order[place - 1]); --place) order[place] = order[place - 1];
    order[place] = row;
    moves_left -= std::min(moves_left, row - place);
  }
  if (moves_left == 0) std::stable_sort(order.begin(), order.end(), earlier);
  return order;
}

Frame FrameBuilder::take(int64_t& next_id) {
  Frame frame{table_, rows_, shape_values_.size(), {}, {}, strings_.bytes(), strings_.ends()};
  const std::vector<uint32_t> order = order_by_start();
  frame.shapes.resize(rows_);
  frame.values.reserve(table_->columns.size());
  std::vector<int64_t*> row_columns;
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
    row_columns.push_back(values.data());
  }
  // In blocks, so that a row is fetched from memory once for all its columns.
  constexpr size_t kBlock = 128;
  for (size_t first = 0; first < rows_; first += kBlock) {
    const auto block = std::span(order).subspan(first, std::min(kBlock, rows_ - first));
    const auto gather = [block, stride = stride_](const int64_t* given, auto* out) {
      std::ranges::transform(block, out, [=](size_t row) { return given[row * stride]; });
    };
    const int64_t* given = values_.get();
    gather(given, &frame.shapes[first]);
    for (int64_t* column : row_columns) gather(++given, column + first);
  }
  for (size_t position = 0; position < frame.values.size(); ++position) {
    if (table_->columns[position].storage != Storage::kSerial) continue;
    for (int64_t& value : frame.values[position]) value = value == kNull ? next_id++ : value;
  }

  rows_ = 0;
  shape_values_.clear();
  strings_.clear();
  return frame;
}

}  // namespace warpglass::report
