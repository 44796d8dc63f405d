#include "record/source/module.h"

namespace warpglass::record {

void Module::disassemble(std::vector<const Cubin::Function*> functions, std::span<const std::string> tools,
                         Deadline deadline) {
  const std::lock_guard only_one(disassembling_);
  std::erase_if(functions, [&](const Cubin::Function* function) { return listing(*function) != nullptr; });
  if (functions.empty()) return;
  Listings more = record::disassemble(tools, image_, functions, deadline);
  const std::lock_guard lock(listings_mutex_);
  listings_.merge(more);
}

const Listing* Module::listing(const Cubin::Function& function) const {
  const std::lock_guard lock(listings_mutex_);
  const auto found = listings_.find(cubin_.elf().sections()[function.section].name);
  return found == listings_.end() ? nullptr : &found->second;
}

}  // namespace warpglass::record
