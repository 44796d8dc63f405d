#pragma once

#include <otf2/otf2.h>

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "formats/conventions/otf2.h"
#include "formats/export/io/numbered_texts.h"

namespace warpglass::exporter {

// An OTF2 archive being written. Definitions are written as they are first needed. Throws Error.
class NewArchive {
 public:
  explicit NewArchive(const std::filesystem::path& anchor);

  // For what any function of libotf2 returns.
  void check(OTF2_ErrorCode code) const;
  OTF2_GlobalDefWriter* definitions() const { return definitions_; }

  OTF2_StringRef string(std::string_view text);
  struct Region {
    std::string_view name;
    OTF2_RegionRole role;
    OTF2_Paradigm paradigm;
    std::string_view symbol;
    std::string_view description;
    std::string_view file;
    uint32_t line = 0;
  };
  OTF2_RegionRef region(const Region& region);
  OTF2_MetricRef metric(std::string_view name, std::string_view unit);

  // For the next event, whose writing clears the list. NULL sets nothing.
  void set(conventions::otf2::Attribute attribute, int64_t value);
  void set(conventions::otf2::Attribute attribute, std::string_view text);
  OTF2_AttributeList* attributes() const { return attributes_.get(); }

  OTF2_EvtWriter* open_location(std::string_view name, OTF2_LocationType type, OTF2_LocationGroupRef group);
  // Ends all that are open, and frees their buffers.
  void close_locations();

  void close(std::string_view description);

 private:
  struct Location {
    OTF2_LocationRef id;
    OTF2_StringRef name;
    OTF2_LocationType type;
    OTF2_LocationGroupRef group;
    OTF2_EvtWriter* events;
  };

  conventions::otf2::Errors errors_;
  OTF2_Archive* archive_ = nullptr;  // left open after a failure, since closing it would go on writing
  OTF2_GlobalDefWriter* definitions_ = nullptr;
  NumberedTexts strings_, regions_, metrics_;
  std::vector<Location> open_;
  OTF2_LocationRef next_location_ = 0;
  std::unique_ptr<OTF2_AttributeList, decltype(&OTF2_AttributeList_Delete)> attributes_{OTF2_AttributeList_New(),
                                                                                        OTF2_AttributeList_Delete};
};

}  // namespace warpglass::exporter
