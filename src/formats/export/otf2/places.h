#pragma once

#include <map>
#include <string>

#include "formats/export/otf2/new_archive.h"
#include "formats/export/timeline/names.h"

namespace warpglass::exporter {

// An archive's system tree and location groups, laid out as Score-P does, and defined as they are first needed.
class Places {
 public:
  Places(NewArchive& archive, const report::Report& report, const Names& names);

  // The process's own group, or with a device the one for its streams there.
  OTF2_LocationGroupRef group(int64_t process, int64_t device = report::kNull);

 private:
  OTF2_SystemTreeNodeRef add_node(std::string_view name, std::string_view kind, OTF2_SystemTreeNodeRef parent,
                                  OTF2_SystemTreeDomain domain);
  OTF2_SystemTreeNodeRef host_node(int64_t process);
  OTF2_SystemTreeNodeRef device_node(int64_t device, int64_t process);

  NewArchive& archive_;
  const Names& names_;
  std::map<int64_t, report::Devices::Row> devices_;
  OTF2_SystemTreeNodeRef next_node_ = 0;
  OTF2_SystemTreeNodeRef machine_;
  std::map<std::string_view, OTF2_SystemTreeNodeRef> host_nodes_;
  std::map<int64_t, OTF2_SystemTreeNodeRef> device_nodes_;
  std::map<std::pair<int64_t, int64_t>, OTF2_LocationGroupRef> groups_;
};

}  // namespace warpglass::exporter
