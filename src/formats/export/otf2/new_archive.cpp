#include "formats/export/otf2/new_archive.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "base/version.h"

namespace warpglass::exporter {
namespace {

constexpr OTF2_FlushCallbacks kAlwaysFlush = {
    [](void*, OTF2_FileType, OTF2_LocationRef, void*, bool) -> OTF2_FlushType { return OTF2_FLUSH; }, nullptr};

// Each buffer gets one chunk, and is written out when it asks for a second. Left alone it would grow to 128 MiB.
constexpr OTF2_MemoryCallbacks kOneChunk = {
    [](void*, OTF2_FileType, OTF2_LocationRef, void** chunk, uint64_t size) {
      return *chunk != nullptr ? nullptr : *chunk = std::malloc(size);
    },
    [](void*, OTF2_FileType, OTF2_LocationRef, void** chunk, bool) { std::free(std::exchange(*chunk, nullptr)); }};

// Its strings end at the first NUL.
std::string c_text(std::string_view text) {
  std::string valid = valid_utf8(text);
  std::ranges::replace(valid, '\0', ' ');
  return valid;
}

}  // namespace

NewArchive::NewArchive(const std::filesystem::path& anchor) {
  archive_ = OTF2_Archive_Open(anchor.parent_path().c_str(), anchor.stem().c_str(), OTF2_FILEMODE_WRITE,
                               OTF2_CHUNK_SIZE_MIN, OTF2_CHUNK_SIZE_MIN, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
  check(OTF2_Archive_SetFlushCallbacks(archive_, &kAlwaysFlush, nullptr));
  check(OTF2_Archive_SetMemoryCallbacks(archive_, &kOneChunk, nullptr));
  check(OTF2_Archive_SetSerialCollectiveCallbacks(archive_));
  check(OTF2_Archive_SetCreator(archive_, fmt::format("{} {}", conventions::otf2::kCreator, version()).c_str()));
  check(OTF2_Archive_OpenEvtFiles(archive_));
  check(OTF2_Archive_OpenDefFiles(archive_));
  definitions_ = OTF2_Archive_GetGlobalDefWriter(archive_);
}

void NewArchive::check(OTF2_ErrorCode code) const {
  if (errors_.first() != OTF2_SUCCESS) code = errors_.first();
  if (code != OTF2_SUCCESS) throw Error("libotf2: {}", OTF2_Error_GetDescription(code));
}

OTF2_StringRef NewArchive::string(std::string_view text) {
  return strings_.number(text, [&](OTF2_StringRef id) {
    check(OTF2_GlobalDefWriter_WriteString(definitions_, id, c_text(text).c_str()));
  });
}

OTF2_RegionRef NewArchive::region(const Region& region) {
  const OTF2_StringRef shown = string(region.name);
  const OTF2_StringRef canonical = region.symbol.empty() ? shown : string(region.symbol);
  const OTF2_StringRef description = string(region.description.empty() ? "" : region.description);
  const OTF2_StringRef file = region.file.empty() ? OTF2_UNDEFINED_STRING : string(region.file);
  const std::array<uint32_t, 7> key = {shown, canonical, description, file, region.line, region.role, region.paradigm};
  return regions_.number({reinterpret_cast<const char*>(key.data()), sizeof key}, [&](OTF2_RegionRef id) {
    check(OTF2_GlobalDefWriter_WriteRegion(definitions_, id, shown, canonical, description, region.role,
                                           region.paradigm, OTF2_REGION_FLAG_NONE, file, region.line, 0));
  });
}

void NewArchive::set(conventions::otf2::Attribute attribute, int64_t value) {
  if (value != report::kNull) check(OTF2_AttributeList_AddUint64(attributes_.get(), attribute, value));
}

void NewArchive::set(conventions::otf2::Attribute attribute, std::string_view text) {
  if (!report::is_null(text)) check(OTF2_AttributeList_AddStringRef(attributes_.get(), attribute, string(text)));
}

// A class of one member, with the same id.
OTF2_MetricRef NewArchive::metric(std::string_view name, std::string_view unit) {
  return metrics_.number(fmt::format("{}\n{}", name, unit), [&](OTF2_MetricRef id) {
    check(OTF2_GlobalDefWriter_WriteMetricMember(definitions_, id, string(name), string(""), OTF2_METRIC_TYPE_OTHER,
                                                 OTF2_METRIC_ABSOLUTE_NEXT, OTF2_TYPE_DOUBLE, OTF2_BASE_DECIMAL, 0,
                                                 string(unit)));
    check(OTF2_GlobalDefWriter_WriteMetricClass(definitions_, id, 1, &id, OTF2_METRIC_ASYNCHRONOUS,
                                                OTF2_RECORDER_KIND_UNKNOWN));
  });
}

OTF2_EvtWriter* NewArchive::open_location(std::string_view name, OTF2_LocationType type, OTF2_LocationGroupRef group) {
  const OTF2_LocationRef id = next_location_++;
  return open_.emplace_back(Location{id, string(name), type, group, OTF2_Archive_GetEvtWriter(archive_, id)}).events;
}

void NewArchive::close_locations() {
  for (const auto& [id, name, type, group, events] : open_) {
    uint64_t count = 0;
    check(OTF2_EvtWriter_GetNumberOfEvents(events, &count));
    check(OTF2_Archive_CloseEvtWriter(archive_, events));
    // Readers expect a file of local definitions, if only an empty one.
    check(OTF2_Archive_CloseDefWriter(archive_, OTF2_Archive_GetDefWriter(archive_, id)));
    check(OTF2_GlobalDefWriter_WriteLocation(definitions_, id, name, type, count, group));
  }
  open_.clear();
}

void NewArchive::close(std::string_view description) {
  if (!description.empty()) check(OTF2_Archive_SetDescription(archive_, c_text(description).c_str()));
  check(OTF2_Archive_CloseEvtFiles(archive_));
  check(OTF2_Archive_CloseDefFiles(archive_));
  check(OTF2_Archive_Close(archive_));
}

}  // namespace warpglass::exporter
