// Numbers as profilers print them: in the user's locale, and in units scaled to fit.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace warpglass::importer {

// A unit, and how to get from it to ns, bytes or counts a second.
struct BaseUnit {
  std::string name;
  int power_of_ten = 0;
  double factor = 1;
};

// Nsight Compute counts sizes in thousands, nvprof in 1024s.
enum class Prefixes : uint8_t { kDecimal, kBinary };
BaseUnit base_unit(std::string_view printed, Prefixes prefixes);

// The number that `text` starts with, and the rest: "1.5GB/s" gives "1.5" and "GB/s".
std::pair<std::string_view, std::string_view> split_quantity(std::string_view text);

// Whether "1,234" is more than a thousand is learnt from the file's other numbers.
class NumberStyle {
 public:
  // `delimiter` decides where the numbers do not.
  explicit NumberStyle(char delimiter = ',') : delimiter_(delimiter) {}

  void learn(std::string_view text);

  // Nothing if `text` is no number. Throws Error if it could be either of two.
  std::optional<double> real(std::string_view text, const BaseUnit& unit = {}) const;
  // Rounded; kNull if `text` is no number.
  int64_t integer(std::string_view text, const BaseUnit& unit = {}) const;

 private:
  std::string plain(std::string_view text, bool is_count) const;

  char delimiter_;
  bool saw_decimal_point_ = false;
  bool saw_decimal_comma_ = false;
};

}  // namespace warpglass::importer
