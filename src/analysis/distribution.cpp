#include "analysis/distribution.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <random>
#include <utility>

namespace warpglass::analysis {
namespace {

constexpr size_t kFewestSlots = 4;

// Random, so that no file can be made to collide. No result depends on it.
const uint64_t kSeed = std::random_device()();  // NOLINT(cert-err58-cpp)

size_t hash_of(int64_t value) {
  const auto product = static_cast<unsigned __int128>(static_cast<uint64_t>(value) ^ kSeed) * 0x9e3779b97f4a7c15;
  return static_cast<uint64_t>(product >> 32) ^ static_cast<uint64_t>(product >> 64);
}

}  // namespace

Moments Moments::of(std::span<const int64_t> values) {
  if (values.empty()) return {};
  Moments moments{std::ssize(values), values[0], values[0]};
  for (const int64_t value : values) {
    moments.min = std::min(moments.min, value);
    moments.max = std::max(moments.max, value);
    moments.total += value;
  }
  const double mean = moments.mean();
  for (const int64_t value : values) {
    const double deviation = static_cast<double>(value) - mean;
    moments.squared_deviations += deviation * deviation;
  }
  return moments;
}

void Moments::merge(const Moments& other) {
  if (count == 0 || other.count == 0) {
    if (count == 0) *this = other;
    return;
  }
  const double shift = other.mean() - mean();
  const double weight =
      static_cast<double>(count) * static_cast<double>(other.count) / static_cast<double>(count + other.count);
  squared_deviations += other.squared_deviations + shift * shift * weight;
  count += other.count;
  total += other.total;
  min = std::min(min, other.min);
  max = std::max(max, other.max);
}

double Moments::standard_deviation() const {
  return min == max ? 0 : std::sqrt(squared_deviations / static_cast<double>(count - 1));
}

int Distribution::dropped_bits(int64_t value) const {
  return std::max(0, static_cast<int>(std::bit_width(static_cast<uint64_t>(value))) - bits_);
}

inline void Distribution::count(int64_t value, int64_t times) {
  if (bits_ < kAllBits) value = value >> dropped_bits(value) << dropped_bits(value);
  const size_t mask = slots_.size() - 1;
  size_t at = hash_of(value) & mask;
  while (slots_[at].value != value && slots_[at].count != 0) at = (at + 1) & mask;
  const bool is_new = slots_[at].count == 0;
  slots_[at] = {value, slots_[at].count + times};
  if (is_new && ++used_ > slots_.size() / 2) rebuild(2 * slots_.size());
}

void Distribution::rebuild(size_t slots) {
  used_ = 0;
  for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(slots))) {
    if (slot.count != 0) count(slot.value, slot.count);
  }
}

void Distribution::add(std::span<const int64_t> values, const Moments& moments) {
  const Moments before = moments_;
  moments_.merge(moments);
  if (moments_.min == moments_.max || bits_ == 0) return;
  if (slots_.empty()) {
    slots_.resize(kFewestSlots);
    if (before.count > 0) count(before.min, before.count);
  }
  for (const int64_t value : values) count(value, 1);
}

void Distribution::make_histogram() {
  constexpr int kHistogramBits = 10;
  bits_ = kHistogramBits;
  rebuild(kFewestSlots);
}

void Distribution::drop_values() {
  bits_ = 0;
  slots_ = std::vector<Slot>();
}

Median Distribution::take_median() {
  if (moments_.min == moments_.max || moments_.count == 2) return {moments_.mean()};
  if (bits_ == 0) return {std::nullopt, true};
  std::vector<Slot> slots = std::exchange(slots_, {});
  std::erase_if(slots, [](const Slot& slot) { return slot.count == 0; });
  std::ranges::sort(slots, {}, &Slot::value);

  Median median{0.0};
  for (const int64_t rank : {(moments_.count - 1) / 2, moments_.count / 2}) {
    int64_t passed = 0;
    const int64_t least =
        std::ranges::find_if(slots, [&](const Slot& slot) { return (passed += slot.count) > rank; })->value;
    const int64_t greatest = least + ((int64_t{1} << dropped_bits(least)) - 1);
    median.approximate |= least != greatest;
    // Half of the middle of the bucket, as far as the values reach into it.
    *median.value +=
        (static_cast<double>(std::max(least, moments_.min)) + static_cast<double>(std::min(greatest, moments_.max))) /
        4;
  }
  return median;
}

}  // namespace warpglass::analysis
