#include "formats/import/otf2/location_events.h"

#include <cmath>

#include "formats/conventions/otf2.h"
#include "formats/import/cuda_words.h"
#include "formats/import/run/open_ranges.h"
#include "report/format.h"

namespace warpglass::importer {
namespace {

using namespace report;
using namespace conventions::otf2;

int64_t signed_value(uint64_t value) { return static_cast<int64_t>(value); }

class LocationReader : public Otf2Listener {
 public:
  LocationReader(Otf2Archive& archive, const Otf2Place& place)
      : archive_(archive), all_(archive.definitions), run_(archive.run), place_(place) {}

  void begin_event(OTF2_TimeStamp ticks, OTF2_AttributeList* attributes) {
    constexpr uint64_t kEventsBetweenChecks = 1 << 16;
    if (++events_ % kEventsBetweenChecks == 0 && archive_.check) archive_.check();
    now_ = all_.time(ticks);
    attributes_ = attributes;
  }

  void begin_program(OTF2_StringRef name, uint32_t count, const OTF2_StringRef* arguments) {
    std::string command(all_.text(name));
    for (const OTF2_StringRef argument : std::span(arguments, count)) (command += ' ') += all_.text(argument);
    place_.process.command = run_.keep(command);
    place_.process.pid = attribute(kProcessId);
  }

  void enter(OTF2_RegionRef region) {
    if (open_.size() == kDeepestRange) refuse_deep_ranges();
    open_.push_back(
        {region, now_, attribute(kCorrelation), attribute(kBytes), attribute(kMeasured), attribute(kUnfinished) == 1});
  }

  // Users' regions may overlap, and one that was entered while measurement was off is not open at all.
  void leave(OTF2_RegionRef region) {
    const auto found = std::ranges::find(open_.rbegin(), open_.rend(), region, &Open::region);
    if (found != open_.rend()) close(open_.rend() - found - 1, false);
  }

  void finish() {
    now_ = std::max(now_, all_.time(all_.first_tick + all_.length));
    while (!open_.empty()) close(std::ssize(open_) - 1, true);
    while (!sending_.empty()) end_send(sending_.begin()->first);
  }

  void send(uint32_t receiver, OTF2_CommRef communicator, uint32_t tag, uint64_t bytes) {
    const MessageMatcher::Half half =
        half_of(place_.process.rank, world_rank(communicator, receiver), communicator, tag, bytes);
    archive_.messages.add_send(half, attribute(kUnfinished) != 1, run_);
  }
  void start_send(uint32_t receiver, OTF2_CommRef communicator, uint32_t tag, uint64_t bytes, uint64_t request) {
    constexpr size_t kMostHeld = 100'000;  // a writer need not say when they complete
    end_send(request);
    if (sending_.size() == kMostHeld) end_send(sending_.begin()->first);
    sending_[request] = {half_of(place_.process.rank, world_rank(communicator, receiver), communicator, tag, bytes),
                         attribute(kUnfinished) != 1};
  }
  void end_send(uint64_t request) {
    if (const auto entry = sending_.extract(request))
      archive_.messages.add_send(entry.mapped().half, entry.mapped().may_match, run_);
  }

  void receive(uint32_t sender, OTF2_CommRef communicator, uint32_t tag, uint64_t bytes) {
    end_receive(sender, communicator, tag, bytes, OTF2_UNDEFINED_UINT64);
  }
  void post(uint64_t request) { started_[request] = {.start = now_}; }
  void cancel(uint64_t request) {
    started_.erase(request);
    sending_.erase(request);
  }
  void end_receive(uint32_t sender, OTF2_CommRef communicator, uint32_t tag, uint64_t bytes, uint64_t request) {
    MessageMatcher::Half half =
        half_of(world_rank(communicator, sender), place_.process.rank, communicator, tag, bytes);
    half.order = take_started(request).start;
    if (!open_.empty() && all_.regions[open_.back().region].paradigm == OTF2_PARADIGM_MPI)
      half.wait = open_.back().start;
    if (const int64_t sent = attribute(kSent); sent != kNull) {
      half.order = all_.time(sent);
      return archive_.messages.add_receive_of_send(half);
    }
    archive_.messages.add_receive(half, attribute(kUnfinished) != 1, run_);
  }

  void begin_collective() { post(OTF2_UNDEFINED_UINT64); }
  void end_collective(OTF2_CollectiveOp operation, OTF2_CommRef communicator, uint32_t root, uint64_t sent,
                      uint64_t received) {
    complete_collective(operation, communicator, root, sent, received, OTF2_UNDEFINED_UINT64);
  }
  void complete_collective(OTF2_CollectiveOp operation, OTF2_CommRef id, uint32_t root, uint64_t sent,
                           uint64_t received, uint64_t request) {
    const Otf2Definitions::Communicator& communicator = all_.communicators[id];
    const Otf2Definitions::Group& group = all_.groups[communicator.group];
    const bool blocks = request == OTF2_UNDEFINED_UINT64;
    const bool on_gpu = place_.device != kNull;
    const std::string name = std::string(blocks || on_gpu ? "" : "i") +
                             std::string(operation < kCollectiveNames.size() ? kCollectiveNames[operation] : "unknown");
    const bool alone = group.type == OTF2_GROUP_TYPE_COMM_SELF && communicator.second_group == OTF2_UNDEFINED_GROUP;
    const int64_t size = std::ssize(group.members) + std::ssize(all_.groups[communicator.second_group].members);
    const auto known = [](uint64_t bytes) { return bytes == OTF2_UNDEFINED_UINT64 ? kNull : signed_value(bytes); };
    Collectives::Row row{.start_ns = take_started(request).start,
                         .end_ns = now_,
                         .operation = text_attribute(kOperation, name),
                         .process = place_.process.process,
                         .thread = place_.thread,
                         .device = place_.device,
                         .stream = place_.stream,
                         .correlation = attribute(kCorrelation),
                         .input_bytes = known(sent),
                         .output_bytes = known(received),
                         .data_type = text_attribute(kDataType, {}),
                         .group_name = text_attribute(kGroupName, all_.text(communicator.name)),
                         .group_size = attribute(kGroupSize, alone ? 1 : size),
                         .root = place_of_root(id, root),
                         .library = text_attribute(kLibrary, group.paradigm == OTF2_PARADIGM_MPI ? "mpi" : ""),
                         .communicator = alone ? kNull : communicator.number,
                         .sequence = attribute(kSequence)};
    if (row.group_size < 0) row.group_size = kNull;
    // A request does not name its communicator, so only those that block can be counted in order.
    if (blocks && row.communicator != kNull) {
      if (row.sequence == kNull) row.sequence = sequences_[id];
      sequences_[id] = wrapping_add(row.sequence, 1);
    }
    run_.add(row);
  }

  // Score-P writes a copy as an access to remote memory, which does not tell its direction.
  void start_transfer(OTF2_RmaWinRef /*window*/, uint32_t /*remote*/, uint64_t bytes, uint64_t id) {
    if (place_.device != kNull) started_[id] = {.start = now_, .bytes = signed_value(bytes)};
  }
  void end_transfer(OTF2_RmaWinRef /*window*/, uint64_t id) {
    if (place_.device == kNull || !started_.contains(id)) return;
    const Open transfer = take_started(id);
    add_work(transfer, Copies::Row{.bytes = transfer.bytes});
  }

  void sample(OTF2_MetricRef metric_class, uint8_t count, const OTF2_Type* types, const OTF2_MetricValue* values) {
    const std::vector<OTF2_MetricMemberRef>& members = all_.metric_classes[metric_class];
    for (size_t i = 0; i < std::min<size_t>(count, members.size()); ++i) {
      const Otf2Definitions::Metric& metric = all_.metrics[members[i]];
      double value = values[i].floating_point;
      if (types[i] == OTF2_TYPE_INT64) value = static_cast<double>(values[i].signed_int);
      if (types[i] == OTF2_TYPE_UINT64) value = static_cast<double>(values[i].unsigned_int);
      value *= metric.scale;
      if (take_usage(metric, value) && all_.is_ours) continue;
      run_.add(CounterSamples::Row{now_, all_.text(metric.name), all_.text(metric.unit),
                                   std::isfinite(value) ? from_real(value) : kNull, place_.process.process,
                                   place_.thread});
    }
  }

 private:
  struct Open {
    OTF2_RegionRef region = OTF2_UNDEFINED_REGION;
    int64_t start = kNull;
    int64_t correlation = kNull;
    int64_t bytes = kNull;
    int64_t measured = kNull;
    bool unfinished = false;
  };

  // A send that does not block is no message until it can no longer be cancelled.
  struct Sending {
    MessageMatcher::Half half;
    bool may_match;
  };

  // Its type is OTF2_TYPE_NONE if the event lacks it.
  std::pair<OTF2_Type, OTF2_AttributeValue> find_attribute(Attribute wanted) const {
    for (uint32_t i = 0; i < OTF2_AttributeList_GetNumberOfElements(attributes_); ++i) {
      OTF2_AttributeRef id = 0;
      OTF2_Type type = OTF2_TYPE_NONE;
      OTF2_AttributeValue value{};
      OTF2_AttributeList_GetAttributeByIndex(attributes_, i, &id, &type, &value);
      if (all_.text(all_.attributes[id]) == kAttributeNames[wanted]) return {type, value};
    }
    return {OTF2_TYPE_NONE, {}};
  }
  int64_t attribute(Attribute wanted, int64_t otherwise = kNull) const {
    const auto [type, value] = find_attribute(wanted);
    return type == OTF2_TYPE_UINT64 || type == OTF2_TYPE_INT64 ? value.int64 : otherwise;
  }
  std::string_view text_attribute(Attribute wanted, std::string_view otherwise) const {
    const auto [type, value] = find_attribute(wanted);
    return or_null(type == OTF2_TYPE_STRING ? all_.text(value.stringRef) : otherwise);
  }

  // True if the metric is one of the process's own figures.
  bool take_usage(const Otf2Definitions::Metric& metric, double value) {
    const auto* usage = std::ranges::find(kUsageMetrics, all_.text(metric.name), &UsageMetric::name);
    if (usage == kUsageMetrics.end() || all_.text(metric.unit) != usage->unit || place_.thread == kNull) return false;
    int64_t& figure = place_.process.*usage->field;
    if (value >= 0 && value * usage->scale < static_cast<double>(kMaxTime))
      figure = std::max<int64_t>(figure, std::llround(value * usage->scale));
    return true;
  }

  MessageMatcher::Half half_of(int64_t sender, int64_t receiver, OTF2_CommRef communicator, uint32_t tag,
                               uint64_t bytes) const {
    return {.sender = sender,
            .receiver = receiver,
            .communicator = all_.communicators[communicator].number,
            .tag = tag == OTF2_UNDEFINED_UINT32 ? kNull : tag,
            .order = now_,
            .time = now_,
            .bytes = bytes == OTF2_UNDEFINED_UINT64 ? kNull : signed_value(bytes),
            .thread = place_.thread};
  }

  std::string_view category_of(const Otf2Definitions::Region& region) const {
    if (all_.is_ours) return or_null(all_.text(region.description));
    return region.paradigm == OTF2_PARADIGM_OPENMP ? kOpenMpRoles.ours(region.role) : std::string_view();
  }

  Open take_started(uint64_t id) {
    const auto entry = started_.extract(id);
    return entry ? entry.mapped() : Open{.start = now_};
  }

  // Past its members if this rank is not one.
  int64_t own_place_in(OTF2_GroupRef id) {
    const auto [entry, is_new] = own_places_.try_emplace(id);
    const std::vector<uint64_t>& members = all_.groups[id].members;
    if (is_new)
      entry->second = std::ranges::find(members, static_cast<uint64_t>(place_.process.rank)) - members.begin();
    return entry->second;
  }

  // On an intercommunicator, events name the ranks of the group that this rank is not in.
  bool peers_are_second(const Otf2Definitions::Communicator& communicator) {
    const OTF2_GroupRef second = communicator.second_group;
    return second != OTF2_UNDEFINED_GROUP && own_place_in(second) == std::ssize(all_.groups[second].members);
  }

  // Among the members of both groups.
  int64_t place_of_root(OTF2_CommRef id, uint32_t root) {
    const Otf2Definitions::Communicator& communicator = all_.communicators[id];
    const int64_t first_size = std::ssize(all_.groups[communicator.group].members);
    if (root < OTF2_COLLECTIVE_ROOT_THIS_GROUP) return root + (peers_are_second(communicator) ? first_size : 0);
    if (root != OTF2_COLLECTIVE_ROOT_SELF || communicator.second_group == OTF2_UNDEFINED_GROUP) return kNull;
    return peers_are_second(communicator) ? own_place_in(communicator.group)
                                          : first_size + own_place_in(communicator.second_group);
  }

  int64_t world_rank(OTF2_CommRef id, uint32_t rank) {
    const Otf2Definitions::Communicator& communicator = all_.communicators[id];
    const Otf2Definitions::Group& group =
        all_.groups[peers_are_second(communicator) ? communicator.second_group : communicator.group];
    if (group.type == OTF2_GROUP_TYPE_COMM_SELF)
      return communicator.second_group == OTF2_UNDEFINED_GROUP ? place_.process.rank : kNull;
    if ((group.flags & OTF2_GROUP_FLAG_GLOBAL_MEMBERS) != 0) return rank;
    return rank < group.members.size() ? signed_value(group.members[rank]) : kNull;
  }

  template <class Row>
  void add_work(const Open& open, Row row) {
    row.start_ns = open.start;
    row.end_ns = now_;
    row.process = place_.process.process;
    row.device = place_.device;
    row.stream = place_.stream;
    if constexpr (requires { row.correlation; }) row.correlation = open.correlation;
    run_.add(row);
  }

  void add_on_gpu(const Open& open, const Otf2Definitions::Region& region, bool unfinished) {
    const std::string_view name = all_.text(region.name);
    const bool is_work =
        region.role != OTF2_REGION_ROLE_ARTIFICIAL && region.paradigm != OTF2_PARADIGM_USER && name != "COMPUTE IDLE";
    if (!is_work) {
      add_work(open, GpuAnnotations::Row{.name = name});
    } else if (unfinished) {
      run_.count_unreadable();
    } else if (region.role != OTF2_REGION_ROLE_DATA_TRANSFER) {
      add_work(open, Kernels::Row{.name = name, .mangled_name = all_.text(region.symbol), .measured = open.measured});
    } else if (lower_case(name).find("memset") != std::string::npos) {
      add_work(open, Memsets::Row{.bytes = open.bytes});
    } else {
      add_work(open, Copies::Row{.direction = copy_direction(name), .bytes = open.bytes});
    }
  }

  void close(int64_t depth, bool unfinished) {
    const Open open = open_[depth];
    open_.erase(open_.begin() + depth);
    const Otf2Definitions::Region& region = all_.regions[open.region];
    if (place_.device != kNull) return add_on_gpu(open, region, unfinished);
    const bool of_gpu_library = region.paradigm == OTF2_PARADIGM_CUDA || region.paradigm == OTF2_PARADIGM_HIP;
    if (of_gpu_library && region.role != OTF2_REGION_ROLE_ARTIFICIAL && !unfinished) {
      ApiCalls::Row call = api_call(all_.text(region.name), open.start, now_);
      call.process = place_.process.process;
      call.thread = place_.thread;
      call.correlation = open.correlation;
      return run_.add(call);
    }
    const bool is_operator = region.paradigm == OTF2_PARADIGM_COMPILER && region.role == kOperatorRole;
    run_.add(Ranges::Row{.start_ns = open.start,
                         .end_ns = now_,
                         .name = all_.text(region.name),
                         .kind = is_operator ? "operator" : kParadigms.ours(region.paradigm),
                         .process = place_.process.process,
                         .thread = place_.thread,
                         .category = category_of(region),
                         .depth = depth,
                         .unfinished = unfinished || open.unfinished ? 1 : 0,
                         .site_file = or_null(all_.text(region.file)),
                         .site_line = region.line > 0 && region.line <= INT32_MAX ? region.line : kNull,
                         .moved_bytes = open.bytes});
  }

  Otf2Archive& archive_;
  Otf2Definitions& all_;
  RunBuilder& run_;
  const Otf2Place& place_;
  uint64_t events_ = 0;
  int64_t now_ = kNull;
  OTF2_AttributeList* attributes_ = nullptr;
  std::vector<Open> open_;
  std::map<uint64_t, Open> started_;     // requests and transfers, by id
  std::map<uint64_t, Sending> sending_;  // by request
  std::map<OTF2_GroupRef, int64_t> own_places_;
  std::map<OTF2_CommRef, int64_t> sequences_;  // of the next collective
};

template <auto kMethod, class... Arguments>
OTF2_CallbackCode on(OTF2_LocationRef /*location*/, OTF2_TimeStamp ticks, uint64_t /*position*/, void* user,
                     OTF2_AttributeList* attributes, Arguments... arguments) {
  auto& reader = *static_cast<LocationReader*>(user);
  return reader.guarded([&] {
    reader.begin_event(ticks, attributes);
    (reader.*kMethod)(arguments...);
  });
}

void listen(OTF2_EvtReaderCallbacks* callbacks) {
  using Reader = LocationReader;
  OTF2_EvtReaderCallbacks_SetProgramBeginCallback(callbacks, on<&Reader::begin_program>);
  OTF2_EvtReaderCallbacks_SetEnterCallback(callbacks, on<&Reader::enter>);
  OTF2_EvtReaderCallbacks_SetLeaveCallback(callbacks, on<&Reader::leave>);
  OTF2_EvtReaderCallbacks_SetMpiSendCallback(callbacks, on<&Reader::send>);
  OTF2_EvtReaderCallbacks_SetMpiIsendCallback(callbacks, on<&Reader::start_send>);
  OTF2_EvtReaderCallbacks_SetMpiIsendCompleteCallback(callbacks, on<&Reader::end_send>);
  OTF2_EvtReaderCallbacks_SetMpiRecvCallback(callbacks, on<&Reader::receive>);
  OTF2_EvtReaderCallbacks_SetMpiIrecvRequestCallback(callbacks, on<&Reader::post>);
  OTF2_EvtReaderCallbacks_SetMpiRequestCancelledCallback(callbacks, on<&Reader::cancel>);
  OTF2_EvtReaderCallbacks_SetMpiIrecvCallback(callbacks, on<&Reader::end_receive>);
  OTF2_EvtReaderCallbacks_SetMpiCollectiveBeginCallback(callbacks, on<&Reader::begin_collective>);
  OTF2_EvtReaderCallbacks_SetMpiCollectiveEndCallback(callbacks, on<&Reader::end_collective>);
  OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveRequestCallback(callbacks, on<&Reader::post>);
  OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveCompleteCallback(callbacks, on<&Reader::complete_collective>);
  OTF2_EvtReaderCallbacks_SetRmaGetCallback(callbacks, on<&Reader::start_transfer>);
  OTF2_EvtReaderCallbacks_SetRmaPutCallback(callbacks, on<&Reader::start_transfer>);
  OTF2_EvtReaderCallbacks_SetRmaOpCompleteBlockingCallback(callbacks, on<&Reader::end_transfer>);
  OTF2_EvtReaderCallbacks_SetRmaOpCompleteNonBlockingCallback(callbacks, on<&Reader::end_transfer>);
  OTF2_EvtReaderCallbacks_SetMetricCallback(callbacks, on<&Reader::sample>);
}

}  // namespace

bool read_location_events(Otf2Archive& archive, OTF2_LocationRef location, const Otf2Place& place) {
  OTF2_Reader* const file = archive.reader;
  OTF2_EvtReader* const events = OTF2_Reader_GetEvtReader(file, location);
  if (events == nullptr) return false;
  // These map the location's own ids and clock to the archive's. It need not have any.
  uint64_t count = 0;
  if (OTF2_DefReader* mappings = OTF2_Reader_GetDefReader(file, location)) {
    const bool mapped = OTF2_Reader_ReadAllLocalDefinitions(file, mappings, &count) == OTF2_SUCCESS;
    OTF2_Reader_CloseDefReader(file, mappings);
    // Without them its events would have others' names.
    if (!mapped) {
      OTF2_Reader_CloseEvtReader(file, events);
      return false;
    }
  }

  const auto callbacks = owned<OTF2_EvtReaderCallbacks_Delete>(OTF2_EvtReaderCallbacks_New());
  listen(callbacks.get());
  LocationReader reader(archive, place);
  OTF2_Reader_RegisterEvtCallbacks(file, events, callbacks.get(), &reader);
  const bool whole = OTF2_Reader_ReadAllLocalEvents(file, events, &count) == OTF2_SUCCESS;
  OTF2_Reader_CloseEvtReader(file, events);
  reader.rethrow();
  reader.finish();
  return whole && count >= archive.definitions.locations[location].events;
}

}  // namespace warpglass::importer
