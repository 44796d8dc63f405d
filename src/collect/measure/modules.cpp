#include "collect/measure/modules.h"

#include <algorithm>
#include <cstring>

#include "base/elf_file.h"
#include "collect/cuda/kernel_times.h"
#include "collect/lane.h"

namespace warpglass::collect::measure {
namespace {

bool is_outside(std::string_view symbol) {
  return symbol == "vprintf" || symbol.find("cudaLaunchDevice") != std::string_view::npos ||
         symbol.find("CDP2Launch") != std::string_view::npos ||
         symbol.find("cudaGraphLaunch") != std::string_view::npos;
}

// A function's `.nv.info` is a list of a format, an attribute and 16 bits, which in one format are the size of a value
// that follows. One attribute's value lists the external symbols that the function calls.
bool calls_outside(std::string_view info, const std::vector<ElfFile::Symbol>& symbols) {
  constexpr char kSized = 4;
  constexpr char kExternals = 0x0f;
  while (info.size() >= 4) {
    uint16_t size = 0;
    if (info[0] == kSized) std::memcpy(&size, &info[2], sizeof size);
    const std::string_view value = info.substr(4, size);
    for (size_t at = 0; info[1] == kExternals && at + 4 <= value.size(); at += 4) {
      uint32_t index = 0;
      std::memcpy(&index, &value[at], sizeof index);
      if (index < symbols.size() && is_outside(symbols[index].name)) return true;
    }
    info.remove_prefix(4 + value.size());
  }
  return false;
}

}  // namespace

std::vector<std::string> kernels_reaching_outside(std::string_view cubin) {
  constexpr std::string_view kInfo = ".nv.info.";
  const ElfFile file(cubin);
  const std::vector<ElfFile::Symbol> symbols = file.symbols();
  if (std::ranges::none_of(symbols, is_outside, &ElfFile::Symbol::name)) return {};
  std::vector<std::string> all;
  std::vector<std::string> calling;
  bool through_others = false;
  for (const ElfFile::Section& section : file.sections()) {
    if (!section.name.starts_with(kInfo)) continue;
    const std::string& name = all.emplace_back(section.name.substr(kInfo.size()));
    if (!calls_outside(section.bytes, symbols)) continue;
    calling.push_back(name);
    through_others |= file.section(".nv.constant0." + name) == nullptr;  // only kernels have parameters there
  }
  // With separate compilation, any kernel may call the function that does it.
  return through_others || calling.empty() ? all : calling;
}

void Modules::add(std::string_view cubin) {
  const std::lock_guard lock(mutex_);
  CUpti_GetCubinCrcParams checked{CUpti_GetCubinCrcParamsSize, cubin.size(), cubin.data(), 0};
  if (keep_code_ && api_.cuptiGetCubinCrc != nullptr && api_.cuptiGetCubinCrc(&checked) == CUPTI_SUCCESS) {
    code_.try_emplace(static_cast<uint32_t>(checked.cubinCrc), Code{checked.cubinCrc, std::string(cubin)});
  }
  for (const std::string& kernel : kernels_reaching_outside(cubin))
    reaching_outside_.insert(cuda::kernel_name_id(kernel));
}

bool Modules::reaches_outside(const char* symbol) {
  const std::lock_guard lock(mutex_);
  return reaching_outside_.contains(cuda::kernel_name_id(symbol));
}

uint64_t Modules::function_id(const char* function) {
  const std::string_view name = function == nullptr ? "" : function;
  const uint64_t id = cuda::kernel_name_id(name);
  const std::lock_guard lock(mutex_);
  if (named_.insert(id).second) emit(spool::Name{spool::Named::kFunction, id}, name);
  return id;
}

spool::CodeAddress Modules::address_of(uint64_t crc, const char* function, uint64_t offset) {
  const uint64_t id = function_id(function);
  const std::lock_guard lock(mutex_);
  const auto found = code_.find(static_cast<uint32_t>(crc));
  if (found == code_.end()) return {crc, id, offset};
  std::string cubin;
  cubin.swap(found->second.unsent);
  for (size_t at = 0; at < cubin.size(); at += spool::kMaxText) {
    emit(spool::CubinPiece{found->second.crc, at, cubin.size()}, std::string_view(cubin).substr(at, spool::kMaxText));
  }
  return {found->second.crc, id, offset};
}

}  // namespace warpglass::collect::measure
