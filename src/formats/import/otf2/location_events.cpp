#include "formats/import/otf2/location_events.h"

#include <cmath>

#include "formats/conventions/otf2.h"
#include "formats/import/cuda_words.h"
#include "formats/import/run/open_ranges.h"

namespace warpglass::importer {
namespace {

using namespace report;
using namespace conventions::otf2;

std::string_view operation_name(OTF2_CollectiveOp operation) {
  return word_at(operation + 1, {"barrier",
                                 "bcast",
                                 "gather",
                                 "gatherv",
                                 "scatter",
                                 "scatterv",
                                 "allgather",
                                 "allgatherv",
                                 "alltoall",
                                 "alltoallv",
                                 "alltoallw",
                                 "allreduce",
                                 "reduce",
                                 "reduce_scatter",
                                 "scan",
                                 "exscan",
                                 "reduce_scatter_block",
                                 "create_handle",
                                 "destroy_handle",
                                 "allocate",
                                 "deallocate",
                                 "create_handle_and_allocate",
                                 "destroy_handle_and_deallocate"});
}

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
  }

  void send(uint32_t receiver, OTF2_CommRef communicator, uint32_t tag, uint64_t bytes) {
    archive_.messages.add_send(
        {place_.process.rank, world_rank(communicator, receiver), communicator, tag, now_, now_, signed_value(bytes)});
  }
  void start_send(uint32_t receiver, OTF2_CommRef communicator, uint32_t tag, uint64_t bytes, uint64_t /*request*/) {
    send(receiver, communicator, tag, bytes);
  }

  void receive(uint32_t sender, OTF2_CommRef communicator, uint32_t tag, uint64_t bytes) {
    end_receive(sender, communicator, tag, bytes, OTF2_UNDEFINED_UINT64);
  }
  void post(uint64_t request) { started_[request] = {.start = now_}; }
  void cancel(uint64_t request) { started_.erase(request); }
  void end_receive(uint32_t sender, OTF2_CommRef communicator, uint32_t tag, uint64_t bytes, uint64_t request) {
    archive_.messages.add_receive({world_rank(communicator, sender), place_.process.rank, communicator, tag,
                                   take_started(request).start, now_, signed_value(bytes)});
  }

  void begin_collective() { post(OTF2_UNDEFINED_UINT64); }
  void end_collective(OTF2_CollectiveOp operation, OTF2_CommRef communicator, uint32_t root, uint64_t sent,
                      uint64_t received) {
    complete_collective(operation, communicator, root, sent, received, OTF2_UNDEFINED_UINT64);
  }
  void complete_collective(OTF2_CollectiveOp operation, OTF2_CommRef communicator, uint32_t root, uint64_t sent,
                           uint64_t received, uint64_t request) {
    const auto [name, group] = all_.communicators[communicator];
    const bool alone = all_.groups[group].type == OTF2_GROUP_TYPE_COMM_SELF;
    run_.add(Collectives::Row{.start_ns = take_started(request).start,
                              .end_ns = now_,
                              .operation = operation_name(operation),
                              .process = place_.process.process,
                              .thread = place_.thread,
                              .input_bytes = signed_value(sent),
                              .output_bytes = signed_value(received),
                              .group_name = all_.text(name),
                              .group_size = alone ? 1 : std::ssize(all_.groups[group].members),
                              .root = root >= OTF2_COLLECTIVE_ROOT_THIS_GROUP ? kNull : root});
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

  int64_t attribute(Attribute wanted) const {
    for (uint32_t i = 0; i < OTF2_AttributeList_GetNumberOfElements(attributes_); ++i) {
      OTF2_AttributeRef id = 0;
      OTF2_Type type = OTF2_TYPE_NONE;
      OTF2_AttributeValue value{};
      OTF2_AttributeList_GetAttributeByIndex(attributes_, i, &id, &type, &value);
      const bool is_number = type == OTF2_TYPE_UINT64 || type == OTF2_TYPE_INT64;
      if (is_number && all_.text(all_.attributes[id]) == kAttributeNames[wanted]) return value.int64;
    }
    return kNull;
  }

  Open take_started(uint64_t id) {
    const auto entry = started_.extract(id);
    return entry ? entry.mapped() : Open{.start = now_};
  }

  int64_t world_rank(OTF2_CommRef communicator, uint32_t rank) const {
    const Otf2Definitions::Group& group = all_.groups[all_.communicators[communicator].group];
    if (group.type == OTF2_GROUP_TYPE_COMM_SELF) return place_.process.rank;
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
                         .depth = depth,
                         .unfinished = unfinished || open.unfinished ? 1 : 0});
  }

  Otf2Archive& archive_;
  Otf2Definitions& all_;
  RunBuilder& run_;
  const Otf2Place& place_;
  uint64_t events_ = 0;
  int64_t now_ = kNull;
  OTF2_AttributeList* attributes_ = nullptr;
  std::vector<Open> open_;
  std::map<uint64_t, Open> started_;  // requests and transfers, by id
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
    OTF2_Reader_ReadAllLocalDefinitions(file, mappings, &count);
    OTF2_Reader_CloseDefReader(file, mappings);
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
