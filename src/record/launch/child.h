#pragma once

#include <array>
#include <csignal>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/file.h"

namespace warpglass::record {

// A tool that we run, such as ssh. It stays in our process group, where it can ask for a password.
class Child {
 public:
  static constexpr int kOurs = -1;
  static constexpr int kNothing = -2;
  struct Setup {
    std::array<int, 3> streams = {kNothing, kOurs, kOurs};
    bool deaf = false;  // to the signals that end a program
  };

  // Throws Error if it cannot be run.
  Child(const std::vector<std::string>& command, const Setup& setup);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  // Kills it, if it has not ended.
  ~Child();

  // As a shell gives it.
  std::optional<int> status_if_ended();
  int wait();

 private:
  std::optional<int> collect(int flags);

  int32_t pid_ = 0;
  std::optional<int> status_;
};

// The end to read, and the end to write. Throws Error.
std::pair<Descriptor, Descriptor> make_pipe();

struct ChildOutput {
  int status;
  std::string text;
};
ChildOutput output_of(const std::vector<std::string>& command, int errors = Child::kOurs);

}  // namespace warpglass::record
