#include "check/session/host_stacks.h"

#include <algorithm>

#include "base/demangle.h"

namespace warpglass::check {
namespace {

constexpr size_t kMaxNativeFramesUnderPython = 3;

bool is_ours_or_drivers(const record::Binary& binary) {
  return binary.role() != record::Binary::Role::kOther || binary.path().ends_with(kRuntimeFile);
}

// The runtime library, which is often linked in, and the stubs that nvcc writes for a launch.
bool is_cudas(const Place& place) {
  constexpr auto kStarts =
      std::to_array<std::string_view>({"cuda", "libcudart_", "__cuda", "__device_stub__", "cudaError cuda",
                                       "__wrapper__device_stub_", "void __wrapper__device_stub_"});
  return place.file.find(".cudafe1.") != std::string::npos ||
         std::ranges::any_of(kStarts, [&](std::string_view start) { return place.function.starts_with(start); });
}

}  // namespace

void HostStacks::add(Message& message, record::Binaries& binaries) {
  Raw& raw = raw_[message.number()];
  while (!message.is_read()) {
    const std::string binary = message.text();
    const uint64_t number = message.number();
    if (!binary.empty()) {
      raw.native.emplace_back(binaries.open(binary), number);
    } else {
      std::string file = message.text();
      raw.python.push_back({message.text(), std::move(file), static_cast<int64_t>(number)});
    }
  }
}

bool HostStacks::passes_through(std::string_view part) const {
  for (const auto& [id, raw] : raw_) {
    for (const auto& [binary, offset] : raw.native) {
      if (binary->path().find(part) != std::string::npos) return true;
    }
  }
  return false;
}

const Stack& HostStacks::resolved(uint32_t id) {
  const auto [found, is_new] = resolved_.try_emplace(id);
  Stack& stack = found->second;
  if (!is_new) return stack;
  Raw& raw = raw_[id];
  std::string stub;
  for (const auto& [binary, offset] : raw.native) {
    const bool is_runtime_library = binary->path().find("/libcudart.so") != std::string::npos;
    raw.has_runtime_library |= is_runtime_library;
    if (is_runtime_library || is_ours_or_drivers(*binary)) continue;
    for (const record::SourcePlace& place : std::vector(binary->places({&offset, 1})[0])) {
      const Place frame{place.function, place.file, place.line, binary->path()};
      if (is_cudas(frame)) {
        stack.clear();
        stub = frame.function;
        raw.has_runtime_library = true;
      } else if (stack.empty() && stub.find("__device_stub_") != std::string::npos &&
                 stub.find(function_of(frame.function)) != std::string::npos) {
        stub.clear();  // on the host, a kernel's own name is a function that calls its stub
      } else if (!frame.function.empty() || !stack.empty()) {
        stack.push_back(frame);
      }
    }
    if (!stack.empty() && stack.back().function == "main") break;
    if (!raw.python.empty() && stack.size() >= kMaxNativeFramesUnderPython) break;
  }
  stack.insert(stack.end(), raw.python.begin(), raw.python.end());
  return stack;
}

}  // namespace warpglass::check
