#include "report/keep_rows.h"

namespace warpglass::report {
namespace {

// Numbers some of the values below a limit from 0, in the order in which they are met.
class Renumbering {
 public:
  explicit Renumbering(size_t limit) : numbers_(limit, kUnmet) {}

  uint32_t number(size_t value) {
    if (numbers_[value] == kUnmet) {
      numbers_[value] = static_cast<uint32_t>(met_.size());
      met_.push_back(static_cast<uint32_t>(value));
    }
    return numbers_[value];
  }
  std::span<const uint32_t> met() const { return met_; }

 private:
  static constexpr uint32_t kUnmet = ~uint32_t{0};
  std::vector<uint32_t> numbers_;
  std::vector<uint32_t> met_;
};

}  // namespace

Frame keep_rows(const Frame& frame, std::span<const uint32_t> rows) {
  Frame kept{frame.table, rows.size()};
  Renumbering shapes(frame.shape_count);
  kept.shapes.reserve(rows.size());
  for (const uint32_t row : rows) kept.shapes.push_back(shapes.number(frame.shapes[row]));
  kept.shape_count = shapes.met().size();

  Renumbering strings(frame.string_ends.size());
  kept.values.resize(frame.values.size());
  for (size_t position = 0; position < frame.values.size(); ++position) {
    if (frame.values[position].empty()) continue;
    const Column& column = frame.table->columns[position];
    const std::span<const uint32_t> indexes = column.storage == Storage::kShape ? shapes.met() : rows;
    kept.values[position].reserve(indexes.size());
    for (const uint32_t index : indexes) {
      const int64_t value = frame.values[position][index];
      kept.values[position].push_back(is_text(column.type) && value != kNull ? strings.number(value) : value);
    }
  }
  for (const uint32_t string : strings.met()) {
    const std::string_view text = frame.text(string);
    kept.string_bytes.insert(kept.string_bytes.end(), text.begin(), text.end());
    kept.string_ends.push_back(static_cast<uint32_t>(kept.string_bytes.size()));
  }
  return kept;
}

}  // namespace warpglass::report
