#include "formats/import/otf2/archive.h"

#include "base/error.h"
#include "formats/conventions/otf2.h"
#include "formats/import/io/decimal.h"
#include "formats/import/otf2/location_events.h"
#include "formats/import/run/carried_warning.h"
#include "report/rank_list.h"

namespace warpglass::importer {
namespace {

using namespace report;

// Gives each location its process and its thread or stream.
class Places {
 public:
  Places(Otf2Definitions& all, RunBuilder& run) : all_(all), run_(run) {
    for (const auto& [id, group] : all_.location_groups) {
      if (!group.is_accelerator) process_of(id);
    }
    for (const auto& [id, group] : all_.groups) {
      if (group.type != OTF2_GROUP_TYPE_COMM_LOCATIONS || group.paradigm != OTF2_PARADIGM_MPI) continue;
      run_.input().world_size = std::ssize(group.members);
      for (int64_t rank = 0; rank < std::ssize(group.members); ++rank) {
        const auto location = all_.locations.find(group.members[rank]);
        if (location != all_.locations.end()) process_of(location->second.group).rank = rank;
      }
    }
  }

  Otf2Place of(OTF2_LocationRef id, const Otf2Definitions::Location& location) {
    const Otf2Definitions::LocationGroup group = all_.location_groups[location.group];
    Otf2Place place{process_of(group.is_accelerator ? group.creator : location.group)};
    const std::string_view name = all_.text(location.name);
    if (location.type == OTF2_LOCATION_TYPE_ACCELERATOR_STREAM) {
      // Score-P names a stream as in "CUDA[0:7]".
      const int64_t ordinal = std::max<int64_t>(number_in(name), 0);
      place.device = group.is_accelerator ? device_at(group.node, ordinal) : device_on_host(group.node, ordinal);
      place.stream = number_in(name.substr(name.find(':') + 1));
    } else if (location.type != OTF2_LOCATION_TYPE_METRIC) {
      place.thread = static_cast<int64_t>(id);
      if (!all_.is_ours || !restore_thread(name, place)) run_.name_thread(place.process.process, place.thread, name);
    }
    return place;
  }

 private:
  // From "thread 7" or "thread 7 (name)".
  bool restore_thread(std::string_view title, Otf2Place& place) {
    constexpr std::string_view kStart = "thread ";
    const size_t name = title.find(" (");
    if (!title.starts_with(kStart) || (name != title.npos && !title.ends_with(')'))) return false;
    const int64_t thread = parse_decimal(title.substr(0, name).substr(std::min(kStart.size(), name)));
    if (thread == kNull) return false;
    place.thread = thread;
    if (name != title.npos)
      run_.name_thread(place.process.process, thread, title.substr(name + 2, title.size() - name - 3));
    return true;
  }

  Processes::Row& process_of(OTF2_LocationGroupRef id) {
    Processes::Row*& process = processes_[id];
    if (process != nullptr) return *process;
    process = &run_.add_process();
    const auto group = all_.location_groups.find(id);
    if (group == all_.location_groups.end()) return *process;
    const std::string_view name = all_.text(group->second.name);
    process->command = run_.keep(name);
    process->host = run_.keep(all_.text(all_.nodes[group->second.node].name));
    if (name.starts_with("MPI Rank ")) process->rank = number_in(name);
    return *process;
  }

  // Before OTF2 3 a GPU had no node of its own.
  int64_t device_on_host(OTF2_SystemTreeNodeRef host, int64_t ordinal) {
    constexpr int64_t kMostOnAHost = 1024;
    return run_.device(~(host * kMostOnAHost + ordinal % kMostOnAHost), ordinal);
  }

  int64_t device_at(OTF2_SystemTreeNodeRef id, int64_t ordinal) {
    const Otf2Definitions::Node& node = all_.nodes[id];
    Devices::Row& device = run_.describe_device(id);
    for (const auto& [name, value] : node.properties) {
      if (all_.text(name) == "UUID") device.uuid = run_.keep(all_.text(value));
      if (all_.text(name) == "Device name") device.name = run_.keep(all_.text(value));
    }
    const int64_t named = parse_decimal(all_.text(node.name));
    return run_.device(id, named >= 0 ? named : ordinal);
  }

  Otf2Definitions& all_;
  RunBuilder& run_;
  std::map<OTF2_LocationGroupRef, Processes::Row*> processes_;
};

void add_warnings(RunBuilder& run, std::string_view description) {
  using namespace conventions::otf2;
  while (!description.empty()) {
    const std::string_view line = description.substr(0, description.find('\n'));
    description.remove_prefix(std::min(line.size() + 1, description.size()));
    for (const std::string_view start : {kIncompleteLine, kWarningLine}) {
      const size_t colon = line.find(": ");
      if (!line.starts_with(start) || colon == line.npos) continue;
      carry_warning(run, line.substr(start.size(), colon - start.size()), line.substr(colon + 2),
                    start == kIncompleteLine);
    }
  }
}

void add_communicators(Otf2Definitions& all, RunBuilder& run) {
  using conventions::otf2::kGroupPrefix;
  for (auto& [id, communicator] : all.communicators) {
    const Otf2Definitions::Group& group = all.groups[communicator.group];
    const std::string_view name = all.text(communicator.name);
    communicator.number = name == "MPI_COMM_WORLD" ? 0 : int64_t{id} + 1;
    if (const std::string_view label = all.text(group.name); all.is_ours)
      communicator.number = label.starts_with(kGroupPrefix) ? parse_decimal(label.substr(kGroupPrefix.size())) : kNull;
    const bool is_listed = !all.is_ours || (communicator.number != kNull && !name.empty());
    if (!is_listed || group.type != OTF2_GROUP_TYPE_COMM_GROUP || group.paradigm != OTF2_PARADIGM_MPI) continue;
    std::vector<int64_t> members(group.members.begin(), group.members.end());
    const std::vector<uint64_t>& second = all.groups[communicator.second_group].members;
    members.insert(members.end(), second.begin(), second.end());
    const std::string ranks = format_rank_list(members);
    run.writer().add(Communicators::Row{communicator.number, or_null(name), std::ssize(members), ranks,
                                        second.empty() ? kNull : std::ssize(group.members)});
  }
}

void describe(Otf2Archive& archive) {
  Input& input = archive.run.input();
  input.format = "otf2";
  input.starts_at_zero = true;
  input.unix_ns = archive.definitions.unix_ns;
  archive.run.cover(0, archive.definitions.time(archive.definitions.first_tick + archive.definitions.length));
  char* creator = nullptr;
  OTF2_Reader_GetCreator(archive.reader, &creator);
  if (const auto held = owned<std::free>(creator)) input.producer = archive.run.keep(creator);
  archive.definitions.is_ours = input.producer.starts_with(conventions::otf2::kCreator);
  add_communicators(archive.definitions, archive.run);
  char* description = nullptr;
  OTF2_Reader_GetDescription(archive.reader, &description);
  if (const auto held = owned<std::free>(description)) add_warnings(archive.run, description);
}

}  // namespace

void read_otf2_archive(const std::string& anchor, RunBuilder& run, const std::function<void()>& check) {
  const conventions::otf2::Errors unprinted;  // it has some for files that are optional
  const auto reader = owned<OTF2_Reader_Close>(OTF2_Reader_Open(anchor.c_str()));
  if (!reader) throw Error("libotf2 {} cannot open it: it is damaged, or its name does not end in .otf2", OTF2_VERSION);
  OTF2_Reader_SetSerialCollectiveCallbacks(reader.get());
  Otf2Archive archive{reader.get(), run, check};
  if (!archive.definitions.read(reader.get())) {
    throw Error("its definitions are absent or damaged: the .def file of the same name must be beside it");
  }
  describe(archive);

  const auto& locations = archive.definitions.locations;
  for (const auto& [id, location] : locations) OTF2_Reader_SelectLocation(reader.get(), id);
  OTF2_Reader_OpenDefFiles(reader.get());
  OTF2_Reader_OpenEvtFiles(reader.get());
  Places places(archive.definitions, run);
  size_t damaged = 0;
  for (const auto& [id, location] : locations) {
    if (!read_location_events(archive, id, places.of(id, location)) && location.events > 0) ++damaged;
  }
  archive.messages.finish(run);
  if (damaged == 0) return;
  run.note(
      "cut_short",
      fmt::format("{} lacks some or all events of {} of its {} locations, whose files are absent, damaged or cut short",
                  run.input().path, damaged, locations.size()),
      true);
}

}  // namespace warpglass::importer
