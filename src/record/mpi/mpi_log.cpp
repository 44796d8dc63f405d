#include "record/mpi/mpi_log.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "record/drain/troubles.h"
#include "report/rank_tables.h"
#include "report/wait_tables.h"

namespace warpglass::record {
namespace {

using namespace spool::mpi;  // NOLINT(google-build-using-namespace)
using report::kNull;

constexpr size_t kMostTypeNames = 10'000;
constexpr size_t kIdleRequestsKept = 10'000;
// Some programs never complete their sends. And all sends that are over at once may be given the same handle.
constexpr size_t kMostRequests = 500'000;
constexpr size_t kMostUses = 64;

template <class Body, class... Options>
constexpr bool kIsOneOf = (std::is_same_v<Body, Options> || ...);

}  // namespace

template <class Body>
void MpiLog::decode(const SpoolEvent& event) {
  Body body{};
  if (event.text.size() < sizeof body) return note_corruption(context_, 1);
  std::memcpy(&body, event.text.data(), sizeof body);
  if constexpr (requires { body.start; }) {
    if (body.start <= 0 || body.start > event.time) body.start = event.time;  // the call's beginning was lost
  }
  on(body, event, event.text.substr(sizeof body));
}

void MpiLog::add(uint32_t type, const SpoolEvent& event) {
  static constexpr auto kDecoders = []<class... Bodies>(const std::variant<Bodies...>*) {
    return std::array{&MpiLog::decode<Bodies>...};
  }(static_cast<const AnyDetail*>(nullptr));
  if (type >= kDecoders.size()) return note_corruption(context_, 1);
  (this->*kDecoders[type])(event);
}

template <class Body>
void MpiLog::on(const Body& body, const SpoolEvent& event, std::string_view text) {
  if constexpr (kIsOneOf<Body, Send, Posted, Collective>) {
    begin(body, event);
  } else if constexpr (kIsOneOf<Body, Received>) {
    const CommunicatorRef& communicator = communicators_.find(body.communicator);
    if (!communicator) return count_stranger();
    const Status& status = body.status;
    communicator->order.receive({{status.peer, status.tag}, body.start, event.time, status.bytes, event.thread},
                                numbered_);
    write_numbered(communicator);
  } else if constexpr (kIsOneOf<Body, Completed>) {
    completed(body, event);
  } else if constexpr (kIsOneOf<Body, Joint>) {
    joint_calls_.add(body, event, text);
    if (body.request != 0) await(body.request, body.start, event.time);
  } else if constexpr (kIsOneOf<Body, Activated>) {
    activated(body, event);
  } else if constexpr (kIsOneOf<Body, Claimed>) {
    if (auto pending = take_pending(body.message, event.time)) pending_[body.request].push_back(std::move(*pending));
  } else if constexpr (kIsOneOf<Body, Released>) {
    released(body.request);
  } else if constexpr (kIsOneOf<Body, Members>) {
    communicators_.add_members(event.thread, text);
  } else if constexpr (kIsOneOf<Body, Created>) {
    communicators_.create(body, event.thread, text);
  } else if constexpr (kIsOneOf<Body, Renamed>) {
    communicators_.rename(body.communicator, text);
  } else if constexpr (kIsOneOf<Body, Freed>) {
    communicators_.free(body.communicator);
  } else if constexpr (kIsOneOf<Body, TypeNamed>) {
    if (type_names_.size() < kMostTypeNames || type_names_.contains(body.type)) type_names_[body.type] = text;
  } else if constexpr (kIsOneOf<Body, Initialised>) {
    initialised(body, event, text);
  } else if constexpr (kIsOneOf<Body, Unsupported>) {
    context_.router.note(context_.process,
                         {"mpi_unsupported", fmt::format("MPI's calls were not recorded: {} has neither Open MPI's ABI "
                                                         "nor MPICH's; link with a library that has one of them",
                                                         text.empty() ? "the program's MPI" : text)});
  } else {
    if constexpr (kIsOneOf<Body, Aborting>) rank_.abort_code = body.code;
    (kIsOneOf<Body, Aborting> ? rank_.abort_ns : rank_.finalize_ns) = event.time;
    if (rank_.rank != kNull) context_.router.define(rank_);
  }
}

void MpiLog::initialised(const Initialised& initialised, const SpoolEvent& event, std::string_view version) {
  if (initialised.rank < 0 || initialised.rank >= initialised.size) return note_corruption(context_, 1);
  library_ = version;
  first_thread_ = event.thread;
  rank_ = {context_.process, initialised.job, initialised.rank, initialised.size, library_};
  context_.router.define(rank_);
  communicators_.begin(initialised);
}

void MpiLog::count_stranger() {
  context_.router.count_loss(context_.process,
                             {"outside_world",
                              "messages and collectives outside MPI_COMM_WORLD, as in sessions or with spawned "
                              "processes, appear only as their calls"},
                             1);
}

template <class Body>
void MpiLog::begin(const Body& body, const SpoolEvent& event) {
  const CommunicatorRef& communicator = communicators_.find(body.communicator);
  if (!communicator) return count_stranger();
  if (body.mode != Mode::kPersistent) return act(body, communicator, event);
  persistent_[body.request] = {communicator, body};
}

void MpiLog::activated(const Activated& activated, const SpoolEvent& event) {
  const auto found = persistent_.find(activated.request);
  if (found == persistent_.end()) return;
  std::visit(
      [&](auto body) {
        if constexpr (requires { body.start; }) body.start = activated.start;
        act(body, found->second.communicator, event);
      },
      found->second.operation);
}

void MpiLog::act(const Send& send, const CommunicatorRef& on, const SpoolEvent& event) {
  if (send.mode != Mode::kBlocking && send.request != 0) await(send.request, send.start, event.time);
  const int64_t receiver = on->world_rank(send.peer);
  if (receiver == kNull) return count_stranger();
  context_.router.add(context_.process,
                      report::Sends::Row{send.start, context_.process, event.thread, rank_.job, rank_.rank, receiver,
                                         on->number, send.tag, send.bytes, on->order.send({send.peer, send.tag})});
}

void MpiLog::act(const Posted& posted, const CommunicatorRef& on, const SpoolEvent& event) {
  const MessageOrder::Pattern pattern{posted.peer, posted.tag};
  add_pending(posted.request, event.time) = {event.time, on, pattern, on->order.post(pattern)};
}

void MpiLog::act(const Collective& collective, const CommunicatorRef& on, const SpoolEvent& event) {
  const std::string_view operation(collective.operation.data(),
                                   strnlen(collective.operation.data(), collective.operation.size()));
  if (collective.mode != Mode::kBlocking) await(collective.request, collective.start, event.time);
  const Communicator::Members& members = *on->members;
  const RangeTracker::Innermost range = ranges_.innermost(event.thread);
  report::Collectives::Row row{.start_ns = collective.start,
                               .end_ns = event.time,
                               .operation = operation,
                               .process = context_.process,
                               .thread = event.thread,
                               .range = range.id,
                               .range_path = range.path,
                               .input_bytes = collective.input_bytes,
                               .output_bytes = collective.output_bytes,
                               .group_name = on->name,
                               .group_size = std::ssize(members.ranks),
                               .library = "mpi",
                               .communicator = on->number,
                               .sequence = on->collectives++};
  if (collective.root >= 0) row.root = (members.peers.data() - members.ranks.data()) + collective.root;
  if (collective.root == kOwnRank) row.root = static_cast<int64_t>(members.own_place);
  const auto type = collective.type == 0 ? type_names_.end() : type_names_.find(collective.type);
  if (type != type_names_.end()) row.data_type = report::or_null(type->second);
  context_.router.add(context_.process, row);
}

MpiLog::Pending& MpiLog::add_pending(Handle request, int64_t time) {
  if (pending_.size() > sweep_at_ + kIdleRequestsKept) {
    const bool only_receives = pending_.size() > kMostRequests;
    std::erase_if(pending_, [&](const auto& entry) {
      return only_receives ? std::ranges::none_of(entry.second, is_receive) : entry.second.empty();
    });
    sweep_at_ = 2 * pending_.size();
  }
  return pending_[request].emplace_back(Pending{time});
}

void MpiLog::await(Handle request, int64_t begun, int64_t time) {
  const auto found = pending_.find(request);
  if (found != pending_.end() && found->second.size() >= kMostUses && std::ranges::none_of(found->second, is_receive))
    found->second.clear();
  add_pending(request, time).begun = begun;
}

// A call can only have meant the latest use that had begun before itself.
std::optional<MpiLog::Pending> MpiLog::take_pending(Handle request, int64_t call_start) {
  const auto found = pending_.find(request);
  if (found == pending_.end() || found->second.empty()) return std::nullopt;
  std::vector<Pending>& uses = found->second;
  auto use = std::prev(uses.end());
  while (use != uses.begin() && use->since > call_start) --use;
  if (use->since > call_start) return std::nullopt;
  Pending taken = std::move(*use);
  uses.erase(use);
  return taken;
}

void MpiLog::completed(const Completed& completed, const SpoolEvent& event) {
  const std::optional<Pending> pending = take_pending(completed.request, completed.start);
  if (!pending) return;
  if (!is_receive(*pending)) {
    if (!completed.is_test && event.time - completed.start < report::kShortestHoldNs) return;
    return context_.router.add(
        context_.process, report::Completions::Row{completed.start, pending->begun, context_.process, event.thread});
  }
  const Status& status = completed.status;
  MessageOrder& order = pending->communicator->order;
  const MessageOrder::Pattern from =
      pending->pattern.is_wild() ? MessageOrder::Pattern{status.peer, status.tag} : pending->pattern;
  if (status.bytes < 0 || from.is_wild()) {
    order.cancel(pending->pattern, pending->ticket, numbered_);
  } else {
    order.complete(pending->pattern, pending->ticket, {from, completed.start, event.time, status.bytes, event.thread},
                   numbered_);
  }
  write_numbered(pending->communicator);
}

// A receive that is freed still takes its message.
void MpiLog::released(Handle request) {
  persistent_.erase(request);
  const std::optional<Pending> pending = take_pending(request, kNever);
  if (!pending || !is_receive(*pending)) return;
  MessageOrder& order = pending->communicator->order;
  if (pending->pattern.is_wild()) {
    order.cancel(pending->pattern, pending->ticket, numbered_);
  } else {
    order.complete(pending->pattern, pending->ticket, {pending->pattern, -1}, numbered_);
  }
  write_numbered(pending->communicator);
}

void MpiLog::write_numbered(const CommunicatorRef& communicator) {
  for (const MessageOrder::Receipt& receipt : numbered_) {
    const int64_t sender = communicator->world_rank(receipt.from.peer);
    if (sender == kNull) count_stranger();
    if (sender == kNull || receipt.start < 0) continue;
    context_.router.add(
        context_.process,
        report::Receives::Row{receipt.start, receipt.end, context_.process, receipt.thread, rank_.job, sender,
                              rank_.rank, communicator->number, receipt.from.tag, receipt.bytes, receipt.sequence});
  }
  numbered_.clear();
  if (communicator->order.holds_receipts()) {
    holding_.insert(communicator);
  } else if (!holding_.empty()) {
    holding_.erase(communicator);
  }
  if (communicator->order.overflowed() && !std::exchange(told_of_overflow_, true)) {
    context_.router.note(context_.process, {"too_many_tags",
                                            "a rank used over 500,000 pairs of peer and tag on one communicator: if it "
                                            "used those again, such messages may be matched wrongly or not at all",
                                            false});
  }
}

void MpiLog::close() {
  for (const CommunicatorRef& communicator : std::exchange(holding_, {})) {
    communicator->order.flush(numbered_);
    write_numbered(communicator);
  }
  if (rank_.rank == kNull || rank_.finalize_ns != kNull) return;
  for (ScopeRef scope = ranges_.scope_of(first_thread_); scope; scope = scope->outer()) {
    if (scope->range()->annotation.kind != "mpi") continue;
    report::MpiRanks::Row row = rank_;
    row.last_call = scope->range()->annotation.name;
    return context_.router.define(row);
  }
}

}  // namespace warpglass::record
