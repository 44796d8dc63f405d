// A parser of outside bytes, as the fuzzer sees it. See README.md.
#pragma once

#include <cstring>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace warpglass::fuzz {

using Seeds = std::vector<std::string>;

struct Target {
  std::string_view name;
  // It may refuse its input with an Error. Any other exception, a crash or a hang is a finding.
  void (*run)(std::string_view input);
  Seeds (*seeds)();
};
using Targets = std::vector<Target>;

// One for each file in targets/.
Targets check_targets();
Targets code_targets();
Targets import_targets();
Targets payload_targets();
Targets recording_targets();
Targets report_targets();
Targets text_targets();
Targets viewer_targets();

// Cuts an input into fields. Past its end they are zero or empty.
class Input {
 public:
  explicit Input(std::string_view bytes) : rest_(bytes) {}

  bool empty() const { return rest_.empty(); }
  std::string_view rest() const { return rest_; }
  std::string_view bytes(size_t size) {
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  template <class Number>
  Number number() {
    Number value{};
    bytes(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }
  // After its length in two bytes, as sized() writes it.
  std::string_view sized() { return bytes(number<uint16_t>()); }
  std::string until(std::string_view end) {
    std::string taken(bytes(rest_.find(end)));
    bytes(end.size());
    return taken;
  }

 private:
  std::string_view rest_;
};

template <class... Values>
std::string bytes_of(const Values&... values) {
  return (std::string(reinterpret_cast<const char*>(&values), sizeof values) + ...);
}
inline std::string sized(const std::string& bytes) { return bytes_of(static_cast<uint16_t>(bytes.size())) + bytes; }

// Targets run in a scratch folder. Input that may name a file goes through this, so that it names none elsewhere.
std::string without_slashes(std::string_view input);
// Replaces a file in that folder, and returns its name.
std::string written(const std::string& name, std::string_view bytes);

std::string source_path(const std::string& path);
Seeds source_files(std::initializer_list<std::string> paths);

void insist_on_json(std::string_view text);

}  // namespace warpglass::fuzz
