// Runs code that may crash or hang in a child process, and keeps what it found until then.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace warpglass::doctor {

// The child's end.
class Findings {
 public:
  explicit Findings(int fd) : fd_(fd) {}

  // Names what comes next, to take the blame for a crash or a hang.
  void step(std::string_view name) const;
  void add(std::string_view key, std::string_view value) const;
  void add(std::string_view key, int value) const { add(key, std::to_string(value)); }

 private:
  int fd_;
};

struct ProbeResult {
  std::map<std::string, std::vector<std::string>> values;
  std::string failure;  // as in "cuInit crashed (Segmentation fault)"; empty if the probe ran to its end

  std::vector<std::string> texts(const std::string& key) const;
  std::vector<int> numbers(const std::string& key) const;
  // The last that was added; "" or 0 if none was.
  std::string text(const std::string& key) const;
  int number(const std::string& key) const;
};

// The child is killed if it reports nothing for `timeout_ns`.
ProbeResult run_probe(const std::function<void(const Findings&)>& probe, int64_t timeout_ns);

}  // namespace warpglass::doctor
