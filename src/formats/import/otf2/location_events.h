#pragma once

#include <functional>

#include "formats/import/otf2/definitions.h"
#include "formats/import/otf2/message_matcher.h"

namespace warpglass::importer {

// What a location is in the report: a thread, or with a `device` a stream.
struct Otf2Place {
  report::Processes::Row& process;
  int64_t thread = kNull;
  int64_t device = kNull;
  int64_t stream = kNull;
};

struct Otf2Archive {
  OTF2_Reader* reader;
  RunBuilder& run;
  const std::function<void()>& check;  // called now and then
  Otf2Definitions definitions;
  MessageMatcher messages;
};

// False if the location's file is absent or damaged. What came before the damage is added.
bool read_location_events(Otf2Archive& archive, OTF2_LocationRef location, const Otf2Place& place);

}  // namespace warpglass::importer
