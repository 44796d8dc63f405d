#include "formats/export/otf2/places.h"

#include <fmt/core.h>

namespace warpglass::exporter {

using namespace report;

Places::Places(NewArchive& archive, const Report& report, const Names& names)
    : archive_(archive),
      names_(names),
      machine_(add_node("machine", "machine", OTF2_UNDEFINED_SYSTEM_TREE_NODE, OTF2_SYSTEM_TREE_DOMAIN_MACHINE)) {
  for (const Devices::Row& row : report.rows<Devices>()) devices_[row.device] = row;
}

OTF2_SystemTreeNodeRef Places::add_node(std::string_view name, std::string_view kind, OTF2_SystemTreeNodeRef parent,
                                        OTF2_SystemTreeDomain domain) {
  archive_.check(OTF2_GlobalDefWriter_WriteSystemTreeNode(archive_.definitions(), next_node_, archive_.string(name),
                                                          archive_.string(kind), parent));
  archive_.check(OTF2_GlobalDefWriter_WriteSystemTreeNodeDomain(archive_.definitions(), next_node_, domain));
  return next_node_++;
}

OTF2_SystemTreeNodeRef Places::host_node(int64_t process) {
  const std::string_view host = names_.process(process).host;
  const auto [entry, is_new] = host_nodes_.try_emplace(host);
  if (is_new)
    entry->second = add_node(host.empty() ? "unknown" : host, "node", machine_, OTF2_SYSTEM_TREE_DOMAIN_SHARED_MEMORY);
  return entry->second;
}

OTF2_SystemTreeNodeRef Places::device_node(int64_t device, int64_t process) {
  if (const auto known = device_nodes_.find(device); known != device_nodes_.end()) return known->second;
  const OTF2_SystemTreeNodeRef node =
      add_node(std::to_string(device), "CUDA Device", host_node(process), OTF2_SYSTEM_TREE_DOMAIN_ACCELERATOR_DEVICE);
  for (const auto& [key, value] :
       {std::pair("Device name", devices_[device].name), std::pair("UUID", devices_[device].uuid)}) {
    if (value.empty()) continue;
    archive_.check(OTF2_GlobalDefWriter_WriteSystemTreeNodeProperty(
        archive_.definitions(), node, archive_.string(key), OTF2_TYPE_STRING, {.stringRef = archive_.string(value)}));
  }
  return device_nodes_[device] = node;
}

OTF2_LocationGroupRef Places::group(int64_t process, int64_t device) {
  if (const auto known = groups_.find({process, device}); known != groups_.end()) return known->second;
  const bool on_gpu = device != kNull;
  const OTF2_LocationGroupRef creator = on_gpu ? group(process) : OTF2_UNDEFINED_LOCATION_GROUP;
  const int64_t rank = names_.process(process).rank;
  std::string name = rank == kNull ? fmt::format("Process {}", names_.pid(process)) : fmt::format("MPI Rank {}", rank);
  if (on_gpu) name = fmt::format("GPU {} of {}", device, name);
  const auto id = static_cast<OTF2_LocationGroupRef>(groups_.size());
  archive_.check(OTF2_GlobalDefWriter_WriteLocationGroup(
      archive_.definitions(), id, archive_.string(name),
      on_gpu ? OTF2_LOCATION_GROUP_TYPE_ACCELERATOR : OTF2_LOCATION_GROUP_TYPE_PROCESS,
      on_gpu ? device_node(device, process) : host_node(process), creator));
  return groups_[{process, device}] = id;
}

}  // namespace warpglass::exporter
