#pragma once

#include <map>
#include <string>
#include <vector>

#include "formats/import/otf2/library.h"
#include "report/schema.h"

namespace warpglass::importer {

// An archive's global definitions, by their ids. One that is referred to and absent reads as empty.
struct Otf2Definitions : Otf2Listener {
  struct Node {
    OTF2_StringRef name = OTF2_UNDEFINED_STRING;
    std::map<OTF2_StringRef, OTF2_StringRef> properties;
  };
  struct LocationGroup {
    OTF2_StringRef name = OTF2_UNDEFINED_STRING;
    bool is_accelerator = false;
    OTF2_SystemTreeNodeRef node = OTF2_UNDEFINED_SYSTEM_TREE_NODE;
    OTF2_LocationGroupRef creator = OTF2_UNDEFINED_LOCATION_GROUP;
  };
  struct Location {
    OTF2_StringRef name = OTF2_UNDEFINED_STRING;
    OTF2_LocationType type = OTF2_LOCATION_TYPE_UNKNOWN;
    uint64_t events = 0;
    OTF2_LocationGroupRef group = OTF2_UNDEFINED_LOCATION_GROUP;
  };
  struct Region {
    OTF2_StringRef name = OTF2_UNDEFINED_STRING;
    OTF2_StringRef symbol = OTF2_UNDEFINED_STRING;
    OTF2_RegionRole role = OTF2_REGION_ROLE_UNKNOWN;
    OTF2_Paradigm paradigm = OTF2_PARADIGM_UNKNOWN;
    OTF2_StringRef description = OTF2_UNDEFINED_STRING;
    OTF2_StringRef file = OTF2_UNDEFINED_STRING;
    uint32_t line = 0;
  };
  struct Group {
    OTF2_StringRef name = OTF2_UNDEFINED_STRING;
    OTF2_GroupType type = OTF2_GROUP_TYPE_UNKNOWN;
    OTF2_Paradigm paradigm = OTF2_PARADIGM_UNKNOWN;
    OTF2_GroupFlag flags = OTF2_GROUP_FLAG_NONE;
    std::vector<uint64_t> members;
  };
  struct Communicator {
    OTF2_StringRef name = OTF2_UNDEFINED_STRING;
    OTF2_GroupRef group = OTF2_UNDEFINED_GROUP;
    OTF2_GroupRef second_group = OTF2_UNDEFINED_GROUP;  // of an intercommunicator
    int64_t number = report::kNull;                     // in the report
  };
  struct Metric {
    OTF2_StringRef name = OTF2_UNDEFINED_STRING;
    OTF2_StringRef unit = OTF2_UNDEFINED_STRING;
    double scale = 1;
  };

  // False if they are damaged.
  bool read(OTF2_Reader* reader);

  std::string_view text(OTF2_StringRef id) const;
  // Nanoseconds from the start of the trace; kNull if they do not fit.
  int64_t time(OTF2_TimeStamp ticks) const;

  bool is_ours = false;  // Warpglass wrote the archive
  uint64_t ticks_per_second = 0;
  uint64_t first_tick = 0;
  uint64_t length = 0;
  int64_t unix_ns = report::kNull;
  std::map<OTF2_StringRef, std::string> strings;
  std::map<OTF2_AttributeRef, OTF2_StringRef> attributes;
  std::map<OTF2_SystemTreeNodeRef, Node> nodes;
  std::map<OTF2_LocationGroupRef, LocationGroup> location_groups;
  std::map<OTF2_LocationRef, Location> locations;
  std::map<OTF2_RegionRef, Region> regions;
  std::map<OTF2_GroupRef, Group> groups;
  std::map<OTF2_CommRef, Communicator> communicators;
  std::map<OTF2_MetricMemberRef, Metric> metrics;
  std::map<OTF2_MetricRef, std::vector<OTF2_MetricMemberRef>> metric_classes;
};

}  // namespace warpglass::importer
