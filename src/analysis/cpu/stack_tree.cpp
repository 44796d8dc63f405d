#include "analysis/cpu/stack_tree.h"

#include <fmt/core.h>

#include <algorithm>

#include "report/code_owner.h"

namespace warpglass::analysis {
namespace {

using namespace report;
using Frames = std::span<const CodeFrame* const>;

constexpr size_t kMostFrames = 8192;

const CodeFrame unknown_frame{.kind = "native"};

template <class Test>
const CodeFrame* innermost_where(Frames frames, Test test) {
  const auto found = std::find_if(frames.rbegin(), frames.rend(), [&](const CodeFrame* frame) { return test(*frame); });
  return found == frames.rend() ? nullptr : *found;
}

bool is_launch_stub(const CodeFrame& frame) {
  return frame.function.find("__device_stub_") != frame.function.npos || frame.file.ends_with(".stub.c");
}

// The CUDA runtime is usually linked into the program itself.
bool is_cuda_runtime(const CodeFrame& frame) {
  std::string_view name = frame.function;
  if (name.starts_with("cudaError ")) name.remove_prefix(name.find(' ') + 1);
  if (name.starts_with("__")) name.remove_prefix(2);
  return name.starts_with("libcudart_") || name.starts_with("cudart") ||
         (is_null(frame.file) && name.starts_with("cuda") && name.size() > 4 && name[4] >= 'A' && name[4] <= 'Z');
}

// nvcc turns a kernel into a host function of that name, which calls a stub that holds the name mangled.
bool is_kernel_for(const CodeFrame& frame, const CodeFrame& stub) {
  std::string_view name = frame.function;
  if (const size_t anonymous = name.rfind("namespace)::", name.find('<')); anonymous != name.npos)
    name.remove_prefix(anonymous + std::string_view("namespace)::").size());
  name = name.substr(0, name.find_first_of("<("));
  name.remove_prefix(name.find_last_of(": ") + 1);
  return stub.function.find(fmt::format("{}{}", name.size(), name)) != name.npos ||
         stub.function.find(fmt::format("_stub_{}", name)) != name.npos;
}

// Without what nvcc generates, and the runtime below it.
Frames outside_cuda(Frames frames) {
  auto end =
      std::ranges::find_if(frames, [](auto* frame) { return is_launch_stub(*frame) || is_cuda_runtime(*frame); });
  if (end == frames.end() || end == frames.begin()) return frames;
  const auto names_kernel = [&](auto* stub) { return is_launch_stub(*stub) && is_kernel_for(*end[-1], *stub); };
  if (std::any_of(end, frames.end(), names_kernel)) --end;
  return {frames.begin(), end};
}

bool has_own_source(const CodeFrame& frame) {
  return !frame.file.empty() && !is_library_path(frame.file) && !is_library_path(frame.binary);
}

bool is_in_own_binary(const CodeFrame& frame) {
  return frame.file.empty() && !frame.binary.empty() && !is_library_path(frame.binary);
}

}  // namespace

StackTree::StackTree(const Report& report) {
  for (const FrameInfo& info : report.frames(Stacks::kTable)) {
    const auto frame = report.read(info);
    for (size_t index = 0; frame && index < frame->rows; ++index) {
      const Stacks::Row row = frame->row<Stacks>(index);
      if (row.parent < row.id) nodes_[row.id] = {row.parent, row.location};  // which rules out a cycle
    }
  }
  for (const FrameInfo& info : report.frames(Locations::kTable)) {
    const auto& frame = texts_.emplace_back(report.read(info));
    for (size_t index = 0; frame && index < frame->rows; ++index) {
      const CodeFrame row = frame->row<Locations>(index);
      locations_[row.location].push_back(row);
    }
  }
  for (auto& [id, inlined] : locations_) std::ranges::sort(inlined, {}, &CodeFrame::depth);
}

std::vector<const CodeFrame*> StackTree::frames(int64_t stack) const {
  std::vector<const CodeFrame*> frames;
  for (auto node = nodes_.find(stack); node != nodes_.end() && frames.size() < kMostFrames;
       node = nodes_.find(node->second.parent)) {
    const auto location = locations_.find(node->second.location);
    if (location == locations_.end()) {
      frames.push_back(&unknown_frame);
      continue;
    }
    for (const CodeFrame& frame : location->second) frames.push_back(&frame);
  }
  std::ranges::reverse(frames);
  return frames;
}

std::string_view file_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string function_label(const CodeFrame& frame) {
  if (!frame.function.empty()) return std::string(frame.function);
  if (frame.kind == "profiler") return "(profiler)";
  if (frame.binary.empty()) return "(unknown)";
  return fmt::format("{}+{:#x}", file_name(frame.binary), frame.address);
}

const CodeFrame* innermost(Frames frames, std::initializer_list<std::string_view> kinds) {
  return innermost_where(frames, [&](const CodeFrame& frame) { return std::ranges::count(kinds, frame.kind) > 0; });
}

const CodeFrame* own_frame(Frames frames) {
  const Frames outer = outside_cuda(frames);
  if (const CodeFrame* own = innermost_where(outer, has_own_source)) return own;
  // The program is an installed package, or this is one of a framework's threads.
  const auto is_python_outside_torch = [](const CodeFrame& frame) {
    return frame.kind == "python" && frame.file.find("/torch/") == frame.file.npos &&
           frame.file.find("-packages/") != frame.file.npos;
  };
  if (const CodeFrame* python = innermost_where(outer, is_python_outside_torch)) return python;
  if (const CodeFrame* framework = innermost(outer, {"python", "operator"})) return framework;
  if (const CodeFrame* own = innermost_where(outer, is_in_own_binary)) return own;
  const auto is_named = [](const CodeFrame& frame) { return frame.kind == "native" && !frame.function.empty(); };
  if (const CodeFrame* named = innermost_where(outer, is_named)) return named;
  return frames.empty() ? nullptr : frames.back();
}

}  // namespace warpglass::analysis
