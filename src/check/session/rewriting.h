// Rewrites the PTX that processes send, and remembers why a kernel got no checks.
#pragma once

#include <map>

#include "check/protocol.h"
#include "check/ptx/rewriter.h"
#include "check/results/results.h"
#include "check/session/options.h"

namespace warpglass::check {

class Rewriting {
 public:
  explicit Rewriting(const Options& options) : options_(options) {}

  // Answers Topic::kRewrite. `kernels` gets the symbols in it.
  std::string rewrite(Message& request, std::vector<std::string>& kernels);
  void rejected(const std::vector<std::string>& kernels, std::string_view log);

  // `about` is the kernel's text, or empty if it has no checks.
  Coverage coverage_of(const std::string& symbol, std::string_view about) const;

 private:
  void excuse(const std::vector<std::string>& kernels, const std::string& reason);

  const Options& options_;
  std::map<std::string, std::string> reasons_;
};

ptx::Registers registers_in(std::string_view machine_code);

// Throws Error.
std::string unpacked(std::string packed, Packing packing, uint64_t size);

}  // namespace warpglass::check
