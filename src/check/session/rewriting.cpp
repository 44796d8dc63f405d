#include "check/session/rewriting.h"

#include <lz4.h>
#include <re2/re2.h>
#include <zstd.h>

#include <sstream>

#include "base/demangle.h"
#include "base/error.h"
#include "base/paths.h"
#include "check/device/abi.h"
#include "check/ptx/rewriter.h"
#include "record/source/cubin.h"
#include "report/code_owner.h"

namespace warpglass::check {
namespace {

constexpr uint64_t kMaxPtxBytes = uint64_t{1} << 30;

// For PTX that is not parsed.
std::vector<std::string> kernels_named_in(const std::string& ptx) {
  static const RE2 entry(R"(\.entry\s+([\w$]+))", RE2::Latin1);
  std::vector<std::string> symbols;
  re2::StringPiece rest(ptx);
  for (std::string symbol; RE2::FindAndConsume(&rest, entry, &symbol);) symbols.push_back(symbol);
  return symbols;
}

}  // namespace

std::string unpacked(std::string packed, Packing packing, uint64_t size) {
  if (packing == Packing::kNone) return packed;
  if (size > kMaxPtxBytes || packed.size() > kMaxPtxBytes) throw Error("the PTX is larger than 1 GiB");
  std::string text(size, '\0');
  const size_t length =
      packing == Packing::kZstd
          ? ZSTD_decompress(text.data(), size, packed.data(), packed.size())
          : LZ4_decompress_safe(packed.data(), text.data(), static_cast<int>(packed.size()), static_cast<int>(size));
  if (length > size) throw Error("the PTX cannot be decompressed");
  text.resize(length);
  return text;
}

ptx::Registers registers_in(std::string_view machine_code) {
  try {
    return record::Cubin(machine_code).registers();
  } catch (const Error&) {
    return {};  // they only make the checks quicker
  }
}

std::string Rewriting::rewrite(Message& request, std::vector<std::string>& kernels) {
  const std::string binary = request.text();
  const auto next_part = [&] {
    const auto packing = static_cast<Packing>(request.number());
    const uint64_t size = request.number();
    return unpacked(request.text(), packing, size);
  };
  // Compiling all the kernels of a library such as PyTorch takes an hour.
  if (binary.starts_with('/') && report::is_library_path(binary) && !options_.filter.names_kernels()) return "";
  try {
    const std::string source = next_part();
    kernels = kernels_named_in(source);
    const auto is_wanted = [&](std::string_view symbol) {
      return options_.filter.passes(demangle(std::string(symbol)));
    };
    if (!kernels.empty() && std::ranges::none_of(kernels, is_wanted)) return "";
    return ptx::rewrite(source, options_.tools, is_wanted, registers_in(next_part()));
  } catch (const Error& error) {
    excuse(kernels, fmt::format("it ran unchanged, because {}", error.what()));
    return "";
  }
}

void Rewriting::rejected(const std::vector<std::string>& kernels, std::string_view log) {
  excuse(kernels, fmt::format("it ran unchanged, because the driver refused its PTX with the checks: {}",
                              log.substr(0, log.find('\n'))));
}

void Rewriting::excuse(const std::vector<std::string>& kernels, const std::string& reason) {
  for (const std::string& symbol : kernels) reasons_[symbol] = reason;
}

Coverage Rewriting::coverage_of(const std::string& symbol, std::string_view about) const {
  // Guards find what `memory` looks for, and nothing for the other tools.
  Coverage coverage{demangle(symbol), (options_.tools & kMemory) != 0 ? Level::kGuards : Level::kUnchecked};
  std::istringstream lines{std::string(about)};
  uint32_t abi = 0;
  ToolSet tools = 0;
  lines >> abi >> tools >> std::ws;
  if (!options_.filter.passes(coverage.kernel)) {
    coverage.level = Level::kUnchecked;
    coverage.reason = "--kernel or --skip-kernel leaves it out";
  } else if (options_.guards_only) {
    coverage.reason = "--guards-only was given";
  } else if (about.empty()) {
    const auto known = reasons_.find(symbol);
    coverage.reason =
        known != reasons_.end()
            ? known->second
            : "it has no PTX for this GPU, or is in an installed library that --kernel does not name; build "
              "it with PTX (nvcc's -arch=sm_XX keeps that), or through `warpglass check --compile`";
  } else if (abi != kAbi || (options_.tools & ~tools) != 0) {
    coverage.reason =
        abi != kAbi
            ? "another version of `warpglass check --compile` built it; build it again"
            : "`warpglass check --compile` built it without some of these tools; build it again with the same --tool";
  } else {
    coverage.level = Level::kPrecise;
    for (std::string instruction, file, line;
         std::getline(lines, instruction, '\t') && std::getline(lines, file, '\t') && std::getline(lines, line);)
      coverage.unfollowed.push_back(
          {instruction, {.file = without_detours(file), .line = std::strtoll(line.c_str(), nullptr, 10)}});
  }
  return coverage;
}

}  // namespace warpglass::check
