#include "formats/import/otf2/definitions.h"

#include <cmath>

#include "base/units.h"
#include "report/format.h"

namespace warpglass::importer {
namespace {

using Definitions = Otf2Definitions;

// `Take` gets the definitions and the callback's arguments.
template <class Take>
auto callback(Take /*take*/) {
  return [](void* user, auto... arguments) {
    auto& all = *static_cast<Definitions*>(user);
    return all.guarded([&] { Take()(all, arguments...); });
  };
}

void listen_for_places(OTF2_GlobalDefReaderCallbacks* callbacks) {
  OTF2_GlobalDefReaderCallbacks_SetSystemTreeNodeCallback(
      callbacks, callback([](Definitions& all, auto id, auto name, auto...) { all.nodes[id].name = name; }));
  OTF2_GlobalDefReaderCallbacks_SetSystemTreeNodePropertyCallback(
      callbacks, callback([](Definitions& all, auto node, auto name, auto type, auto value) {
        if (type == OTF2_TYPE_STRING) all.nodes[node].properties[name] = value.stringRef;
      }));
  OTF2_GlobalDefReaderCallbacks_SetLocationGroupCallback(
      callbacks, callback([](Definitions& all, auto id, auto name, auto type, auto node, auto creator) {
        all.location_groups[id] = {name, type == OTF2_LOCATION_GROUP_TYPE_ACCELERATOR, node, creator};
      }));
  OTF2_GlobalDefReaderCallbacks_SetLocationCallback(
      callbacks, callback([](Definitions& all, auto id, auto... facts) { all.locations[id] = {facts...}; }));
  OTF2_GlobalDefReaderCallbacks_SetGroupCallback(
      callbacks,
      callback([](Definitions& all, auto id, auto name, auto type, auto paradigm, auto flags, auto size, auto members) {
        all.groups[id] = {name, type, paradigm, flags, std::vector<uint64_t>(members, members + size)};
      }));
  OTF2_GlobalDefReaderCallbacks_SetCommCallback(callbacks,
                                                callback([](Definitions& all, auto id, auto name, auto group, auto...) {
                                                  all.communicators[id] = {name, group};
                                                }));
  OTF2_GlobalDefReaderCallbacks_SetInterCommCallback(
      callbacks, callback([](Definitions& all, auto id, auto name, auto first, auto second, auto...) {
        // In the order that `record` gives them.
        if (all.groups[second].members < all.groups[first].members) std::swap(first, second);
        all.communicators[id] = {name, first, second};
      }));
}

void listen_for_metrics(OTF2_GlobalDefReaderCallbacks* callbacks) {
  OTF2_GlobalDefReaderCallbacks_SetMetricMemberCallback(
      callbacks, callback([](Definitions& all, auto id, auto name, auto /*description*/, auto /*type*/, auto /*mode*/,
                             auto /*value_type*/, auto base, auto exponent, auto unit) {
        all.metrics[id] = {name, unit, std::pow(base == OTF2_BASE_BINARY ? 2.0 : 10.0, static_cast<double>(exponent))};
      }));
  OTF2_GlobalDefReaderCallbacks_SetMetricClassCallback(
      callbacks, callback([](Definitions& all, auto id, auto size, auto members, auto...) {
        all.metric_classes[id].assign(members, members + size);
      }));
  OTF2_GlobalDefReaderCallbacks_SetMetricInstanceCallback(
      callbacks, callback([](Definitions& all, auto id, auto metric_class, auto...) {
        all.metric_classes[id] = all.metric_classes[metric_class];
      }));
}

}  // namespace

bool Otf2Definitions::read(OTF2_Reader* reader) {
  const auto callbacks = owned<OTF2_GlobalDefReaderCallbacks_Delete>(OTF2_GlobalDefReaderCallbacks_New());
  OTF2_GlobalDefReaderCallbacks_SetClockPropertiesCallback(
      callbacks.get(), callback([](Definitions& all, auto resolution, auto offset, auto ticks, auto date) {
        std::tie(all.ticks_per_second, all.first_tick, all.length) = std::tie(resolution, offset, ticks);
        if (date != OTF2_UNDEFINED_TIMESTAMP) all.unix_ns = static_cast<int64_t>(date);
      }));
  OTF2_GlobalDefReaderCallbacks_SetStringCallback(
      callbacks.get(), callback([](Definitions& all, auto id, auto words) { all.strings[id] = words; }));
  OTF2_GlobalDefReaderCallbacks_SetAttributeCallback(
      callbacks.get(), callback([](Definitions& all, auto id, auto name, auto...) { all.attributes[id] = name; }));
  OTF2_GlobalDefReaderCallbacks_SetRegionCallback(
      callbacks.get(), callback([](Definitions& all, auto id, auto name, auto symbol, auto description, auto role,
                                   auto paradigm, auto /*flags*/, auto file, auto line, auto...) {
        all.regions[id] = {name, symbol, role, paradigm, description, file, line};
      }));
  listen_for_places(callbacks.get());
  listen_for_metrics(callbacks.get());

  OTF2_GlobalDefReader* definitions = OTF2_Reader_GetGlobalDefReader(reader);
  uint64_t count = 0;
  const bool whole =
      definitions != nullptr &&
      OTF2_Reader_RegisterGlobalDefCallbacks(reader, definitions, callbacks.get(), this) == OTF2_SUCCESS &&
      OTF2_Reader_ReadAllGlobalDefinitions(reader, definitions, &count) == OTF2_SUCCESS;
  rethrow();
  return whole && ticks_per_second > 0;
}

std::string_view Otf2Definitions::text(OTF2_StringRef id) const {
  const auto found = strings.find(id);
  return found == strings.end() ? std::string_view() : found->second;
}

int64_t Otf2Definitions::time(OTF2_TimeStamp ticks) const {
  __extension__ using Wide = __int128;
  const Wide ns = ((Wide{ticks} - first_tick) * kSecond + ticks_per_second / 2) / ticks_per_second;
  return ns > report::kMaxTime || ns < -report::kMaxTime ? report::kNull : static_cast<int64_t>(ns);
}

}  // namespace warpglass::importer
