#include "formats/export/otf2/exchanges.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/words.h"
#include "report/format.h"
#include "report/rank_list.h"

namespace warpglass::exporter {
namespace {

using namespace report;
using namespace conventions::otf2;

// A definition must fit in one of the archive's chunks.
constexpr int64_t kMostRanksInAGroup = 1 << 16;

uint64_t size_of(int64_t bytes) { return bytes < 0 ? OTF2_UNDEFINED_UINT64 : bytes; }
uint32_t small(int64_t value) { return value < 0 || value > INT32_MAX ? OTF2_UNDEFINED_UINT32 : value; }

// For other libraries' names too, such as `_all_gather_base`.
OTF2_CollectiveOp nearest_operation(std::string_view name) {
  if (const auto* same = std::ranges::find(kCollectiveNames, name); same != kCollectiveNames.end())
    return same - kCollectiveNames.begin();
  const auto letters = [](std::string_view text) {
    std::string kept = lower_case(text);
    std::erase(kept, '_');
    return kept;
  };
  const std::string given = letters(name);
  OTF2_CollectiveOp nearest =
      given.find("broadcast") != given.npos ? OTF2_COLLECTIVE_OP_BCAST : OTF2_COLLECTIVE_OP_ALLTOALL;
  size_t longest = 0;
  for (size_t operation = 0; operation < kCollectiveNames.size(); ++operation) {
    const std::string known = letters(kCollectiveNames[operation]);
    if (known.size() <= longest || given.find(known) == given.npos) continue;
    nearest = operation;
    longest = known.size();
  }
  return nearest;
}

}  // namespace

Exchanges::Exchanges(const Job& job, NewArchive& archive, analysis::Span extent)
    : archive_(archive), extent_(extent), members_(job.report) {
  for (int32_t member = 0; member < members_.size(); ++member) {
    const Processes::Row& process = members_[member].processes.front();
    if (members_[member].rank >= kMostRanksInAGroup) continue;
    ranks_[process.process] = members_[member].rank;
    world_size_ = std::max({world_size_, members_[member].rank + 1, std::min(process.world_size, kMostRanksInAGroup)});
  }
  for (const Communicators::Row& row : job.report.rows<Communicators>()) {
    Communicator listed{row.communicator, row.name.empty() ? "unnamed" : row.name, parse_rank_list(row.ranks)};
    if (listed.ranks.empty() || std::ranges::max(listed.ranks) >= kMostRanksInAGroup) continue;
    world_size_ = std::max(world_size_, std::ranges::max(listed.ranks) + 1);
    listed_[row.communicator] = communicators_.size();
    communicators_.push_back(std::move(listed));
  }
  read_frames(job, frames_of(job, Messages::kTable), [&](const std::shared_ptr<const Frame>& frame) {
    for (size_t row = 0; row < frame->rows; ++row) add_message(frame->row<Messages>(row));
  });
  int64_t requests = 0;
  read_frames(job, frames_of(job, Collectives::kTable), [&](const std::shared_ptr<const Frame>& frame) {
    for (size_t row = 0; row < frame->rows; ++row) add_collective(frame->row<Collectives>(row), requests++);
  });
  records_.sort();
}

OTF2_CommRef Exchanges::unlisted(std::string_view library, int64_t number, std::string_view group) {
  const auto [entry, is_new] =
      unlisted_.try_emplace({std::string(library), number, std::string(group)}, communicators_.size());
  if (is_new) communicators_.push_back({number});
  return entry->second;
}

void Exchanges::add_message(const Messages::Row& message) {
  if (std::min(message.sender, message.receiver) < 0 ||
      std::max(message.sender, message.receiver) >= kMostRanksInAGroup)
    return;
  world_size_ = std::max({world_size_, message.sender + 1, message.receiver + 1});
  const auto listed = listed_.find(message.communicator);
  Communicator* own = listed == listed_.end() ? nullptr : &communicators_[listed->second];
  if (own != nullptr && own->positions.empty()) {
    for (int64_t position = 0; position < std::ssize(own->ranks); ++position)
      own->positions[own->ranks[position]] = position;
  }
  // One between two groups has only its own listed.
  if (own != nullptr && !(own->positions.contains(message.sender) && own->positions.contains(message.receiver)))
    own = nullptr;
  const OTF2_CommRef id = own != nullptr ? listed->second : unlisted("messages", message.communicator, "");

  const auto add = [&](Kind kind, int64_t rank, int64_t peer, int64_t thread, int64_t time, int64_t other_time) {
    const int32_t member = members_.of_rank(rank);
    if (time == kNull || member == analysis::ranks::Members::kNone) return;
    processes_.insert(members_[member].process());
    records_.add({.process = members_[member].process(),
                  .time = time,
                  .other_time = other_time,
                  .thread = thread == kNull ? 0 : thread,
                  .peer = own != nullptr ? own->positions[peer] : peer,
                  .tag = message.tag,
                  .bytes = message.bytes,
                  .communicator = id,
                  .kind = kind,
                  .phase = kind == Kind::kSend ? Phase::kOpens : Phase::kCloses});
  };
  add(Kind::kSend, message.sender, message.receiver, message.send_thread, message.send_ns, message.receive_ns);
  add(Kind::kReceive, message.receiver, message.sender, message.receive_thread, message.receive_ns, message.send_ns);
}

void Exchanges::add_collective(const Collectives::Row& row, int64_t request) {
  const auto rank = ranks_.find(row.process);
  if (rank == ranks_.end()) return;
  const auto listed = row.library == "mpi" ? listed_.find(row.communicator) : listed_.end();
  const OTF2_CommRef id =
      listed != listed_.end() ? listed->second : unlisted(row.library, row.communicator, row.group_name);
  Communicator& own = communicators_[id];
  if (listed == listed_.end() && own.positions.try_emplace(rank->second).second) own.ranks.push_back(rank->second);
  const bool blocks = row.device == kNull && !row.operation.starts_with('i');
  Record record{.process = row.process,
                .time = row.start_ns,
                .other_time = blocks ? kNull : request,
                .thread = row.device != kNull ? row.stream : std::max<int64_t>(row.thread, 0),
                .device = row.device,
                .peer = row.root,
                .tag = row.sequence,
                .bytes = row.input_bytes,
                .output_bytes = row.output_bytes,
                .correlation = row.correlation,
                .group_size = row.group_size,
                .communicator = id,
                .operation = keep(row.operation),
                .library = keep(row.library),
                .data_type = keep(row.data_type),
                .group_name = keep(row.group_name),
                .kind = Kind::kBegin,
                .phase = Phase::kOpens};
  records_.add(record);
  record.time = row.end_ns;
  record.kind = Kind::kEnd;
  record.phase = row.end_ns > row.start_ns ? Phase::kCloses : Phase::kClosesAtOnce;
  records_.add(record);
}

void Exchanges::queue_until(int64_t process, int64_t time,
                            const std::function<void(const Track&, int64_t)>& open_track) {
  for (; records_.front() != nullptr && records_.front()->process == process && records_.front()->time <= time;
       records_.pop()) {
    const Record& record = *records_.front();
    const Track track = record.device != kNull ? Track{process, record.device, record.thread}
                                               : Track{.process = process, .thread = record.thread};
    if (!writers_.contains(track)) open_track(track, record.time);
    locations_[writers_.at(track)].queue.push_back(record);
  }
}

void Exchanges::write_until(OTF2_EvtWriter* writer, int64_t time) {
  const auto found = locations_.find(writer);
  if (found == locations_.end()) return;
  std::deque<Record>& queue = found->second.queue;
  for (; !queue.empty() && std::pair(queue.front().time, queue.front().phase) < std::pair(time, Phase::kOpens);
       queue.pop_front()) {
    const Record& record = queue.front();
    record.kind <= Kind::kReceive ? write_message(writer, record) : write_collective(writer, record, found->second);
  }
}

void Exchanges::write_message(OTF2_EvtWriter* writer, const Record& record) {
  if (record.other_time == kNull) archive_.set(kUnfinished, 1);
  if (record.kind == Kind::kReceive && record.other_time != kNull) {
    int64_t& latest = latest_sends_.try_emplace({record.communicator, record.peer, record.tag}, kNull).first->second;
    if (record.other_time < latest) archive_.set(kSent, record.other_time - extent_.start);
    latest = std::max(latest, record.other_time);
  }
  archive_.check((record.kind == Kind::kSend ? OTF2_EvtWriter_MpiSend : OTF2_EvtWriter_MpiRecv)(
      writer, archive_.attributes(), record.time - extent_.start, small(record.peer), record.communicator,
      small(record.tag), size_of(record.bytes)));
}

void Exchanges::write_collective(OTF2_EvtWriter* writer, const Record& record, Location& location) {
  const OTF2_TimeStamp ticks = record.time - extent_.start;
  const bool blocks = record.other_time == kNull;
  if (record.kind == Kind::kBegin) {
    return archive_.check(blocks
                              ? OTF2_EvtWriter_MpiCollectiveBegin(writer, nullptr, ticks)
                              : OTF2_EvtWriter_NonBlockingCollectiveRequest(writer, nullptr, ticks, record.other_time));
  }
  const auto or_empty = [&](uint32_t id) { return id == kNoText ? std::string_view("") : text(id); };
  const std::string_view name = or_empty(record.operation);
  const OTF2_CollectiveOp operation = nearest_operation(name);
  if (kCollectiveNames[operation] != name.substr(blocks || record.device != kNull ? 0 : 1))
    archive_.set(kOperation, name);
  const Communicator& communicator = communicators_[record.communicator];
  if (text(record.library) != "mpi") archive_.set(kLibrary, or_empty(record.library));
  if (text(record.group_name) != communicator.name) archive_.set(kGroupName, or_empty(record.group_name));
  if (record.group_size != std::ssize(communicator.ranks))
    archive_.set(kGroupSize, std::max<int64_t>(record.group_size, -1));
  archive_.set(kDataType, text(record.data_type));
  archive_.set(kCorrelation, record.correlation);
  if (!blocks || record.tag != std::exchange(location.sequences[record.communicator], wrapping_add(record.tag, 1)))
    archive_.set(kSequence, record.tag);
  const uint32_t root = record.peer < std::ssize(communicator.ranks) ? small(record.peer) : OTF2_UNDEFINED_UINT32;
  archive_.check(
      blocks ? OTF2_EvtWriter_MpiCollectiveEnd(writer, archive_.attributes(), ticks, operation, record.communicator,
                                               root, size_of(record.bytes), size_of(record.output_bytes))
             : OTF2_EvtWriter_NonBlockingCollectiveComplete(writer, archive_.attributes(), ticks, operation,
                                                            record.communicator, root, size_of(record.bytes),
                                                            size_of(record.output_bytes), record.other_time));
}

void Exchanges::end_process(int64_t process, OTF2_EvtWriter* main_thread) {
  for (const auto& [track, writer] : writers_) write_until(writer, analysis::Span().end);
  if (const auto rank = ranks_.find(process); rank != ranks_.end() && main_thread != nullptr)
    archive_.check(OTF2_EvtWriter_GetLocationID(main_thread, &rank_locations_[rank->second]));
  writers_.clear();
  locations_.clear();
  latest_sends_.clear();
}

void Exchanges::define_communicators() {
  if (communicators_.empty()) return;
  OTF2_GlobalDefWriter* const definitions = archive_.definitions();
  OTF2_GroupRef next_group = 0;
  const auto add_group = [&](std::string_view name, OTF2_GroupType type, const std::vector<uint64_t>& members) {
    archive_.check(OTF2_GlobalDefWriter_WriteGroup(definitions, next_group, archive_.string(name), type,
                                                   OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE, members.size(),
                                                   members.data()));
    return next_group++;
  };
  std::vector<uint64_t> members(world_size_, OTF2_UNDEFINED_LOCATION);
  for (const auto& [rank, location] : rank_locations_) members[rank] = location;
  add_group("", OTF2_GROUP_TYPE_COMM_LOCATIONS, members);
  for (OTF2_CommRef id = 0; id < communicators_.size(); ++id) {
    const Communicator& own = communicators_[id];
    members.assign(own.ranks.begin(), own.ranks.end());
    if (own.name.empty()) std::ranges::sort(members);
    if (members.empty()) {
      members.resize(world_size_);
      std::iota(members.begin(), members.end(), 0);
    }
    const OTF2_GroupRef group = add_group(own.number == kNull ? "" : fmt::format("{}{}", kGroupPrefix, own.number),
                                          OTF2_GROUP_TYPE_COMM_GROUP, members);
    archive_.check(OTF2_GlobalDefWriter_WriteComm(definitions, id, archive_.string(own.name.empty() ? "" : own.name),
                                                  group, OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE));
  }
}

}  // namespace warpglass::exporter
