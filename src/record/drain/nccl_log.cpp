#include "record/drain/nccl_log.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/words.h"

namespace warpglass::record {
namespace {

using report::kNull;

constexpr size_t kMostInGroup = 100'000;
constexpr std::string_view kCommunicatorField = "NCCL communicator ID";

// How many times NCCL's "message size" a rank puts in, or gets out.
enum class Share : uint8_t { kNone, kOne, kAll, kOneAtRoot, kAllAtRoot };
struct Kind {
  std::string_view name;
  Share input, output;
};
constexpr auto kKinds = std::to_array<Kind>({{"allreduce", Share::kOne, Share::kOne},
                                             {"allgather", Share::kOne, Share::kAll},
                                             {"reducescatter", Share::kAll, Share::kOne},
                                             {"alltoall", Share::kAll, Share::kAll},
                                             {"broadcast", Share::kOneAtRoot, Share::kOne},
                                             {"reduce", Share::kOne, Share::kOneAtRoot},
                                             {"gather", Share::kOne, Share::kAllAtRoot},
                                             {"scatter", Share::kAllAtRoot, Share::kOne},
                                             {"send", Share::kOne, Share::kNone},
                                             {"recv", Share::kNone, Share::kOne}});

const Kind* kind_named(std::string_view name) {
  const auto found = std::ranges::find(kKinds, name, &Kind::name);
  return found == kKinds.end() ? nullptr : &*found;
}

// From the flat JSON that the collector makes of a payload.
template <class Number>
std::optional<Number> field(const Range& range, std::string_view name) {
  if (!range.annotation.payload) return std::nullopt;
  const std::string& json = *range.annotation.payload;
  const std::string key = fmt::format("\"{}\":", name);
  const size_t at = json.find(key);
  Number number{};
  if (at == std::string::npos || std::from_chars(&json[at + key.size()], &json.back(), number).ec != std::errc())
    return std::nullopt;
  return number;
}
int64_t count_in(const Range& range, std::string_view name) {
  const int64_t count = field<int64_t>(range, name).value_or(-1);
  return count < 0 ? kNull : count;
}

int64_t bytes_of(Share share, int64_t message, int64_t ranks, int64_t rank, int64_t root) {
  if (share == Share::kOneAtRoot || share == Share::kAllAtRoot) {
    if (rank == kNull || root == kNull) return kNull;
    if (rank != root) return 0;
  }
  if (share == Share::kNone) return 0;
  if (share == Share::kOne || share == Share::kOneAtRoot) return message;
  int64_t all = 0;
  return message == kNull || ranks == kNull || __builtin_mul_overflow(message, ranks, &all) ? kNull : all;
}

}  // namespace

// These calls say what they made only as they end.
void NcclLog::read_new_communicators() {
  std::erase_if(making_communicators_, [&](const RangeRef& call) {
    if (call->end == kNever) return false;
    const auto hash = field<uint64_t>(*call, kCommunicatorField);
    if (!hash) return true;
    Communicator& made = communicators_[*hash];
    const int64_t devices = count_in(*call, "No. of devices");
    const int64_t rank = count_in(*call, "Rank");
    made.several_ranks_here |= devices > 1 || (made.rank != kNull && made.rank != rank);
    made.device = count_in(*call, "CUDA device");
    // Of a split or shrunken one, NCCL gives the size and rank in its parent.
    if (!call->annotation.name.starts_with("ncclCommInit")) return true;
    made.size = std::max(devices, count_in(*call, "No. of ranks"));
    made.rank = devices == 1 ? 0 : rank;
    return true;
  });
}

NcclLog::Operation NcclLog::describe(const RangeRef& call, std::string name) {
  read_new_communicators();
  const Kind& kind = *kind_named(name);
  Operation operation{call, std::move(name), "", kNull};
  report::Collectives::Row& row = operation.row;
  row.root = count_in(*call, "Root");
  int64_t rank = kNull;
  if (const uint64_t hash = field<uint64_t>(*call, kCommunicatorField).value_or(0); hash != 0) {
    Communicator& communicator = communicators_[hash];
    operation.group_name = fmt::format("{:#x}", hash);
    row.communicator = static_cast<int64_t>(hash >> 16 | 1);  // exact in JSON, and never MPI's world
    row.group_size = communicator.size;
    if (!communicator.several_ranks_here) {
      rank = communicator.rank;
      if (communicator.device != kNull) operation.device = context_.device(communicator.device);
      if (kind.input != Share::kNone && kind.output != Share::kNone) row.sequence = communicator.collectives++;
    }
  }
  const int64_t message = std::max(count_in(*call, "Message size [bytes]"), count_in(*call, "Bytes"));
  row.input_bytes = bytes_of(kind.input, message, row.group_size, rank, row.root);
  row.output_bytes = bytes_of(kind.output, message, row.group_size, rank, row.root);
  return operation;
}

void NcclLog::begun(const ScopeRef& scope) {
  const RangeRef& call = scope->range();
  const std::string& name = call->annotation.name;
  if (!name.starts_with("nccl")) return;
  Group& group = groups_[call->annotation.thread];
  std::string operation = lower_case(name.substr(4, name.rfind("Config") - 4));
  if (operation == "groupstart") {
    ++group.depth;
  } else if (operation == "groupend") {
    if (group.depth > 0 && --group.depth == 0 && !group.operations.empty())
      launchers_[call->id] = {call, std::exchange(group.operations, {})};
  } else if (kind_named(operation) == nullptr) {
    read_new_communicators();
    if (operation.starts_with("comminit") || operation == "commsplit" || operation == "commshrink")
      making_communicators_.push_back(call);
  } else if (group.depth > 0 && group.operations.size() < kMostInGroup) {
    group.operations.push_back(describe(call, std::move(operation)));
  } else {
    launchers_[call->id] = {call, {describe(call, std::move(operation))}};
  }
}

NcclLog::Launcher* NcclLog::launcher_in(const ScopeRef& scope) {
  for (const Scope* link = scope.get(); link != nullptr && !launchers_.empty(); link = link->outer().get()) {
    if (const auto found = launchers_.find(link->range()->id); found != launchers_.end()) return &found->second;
  }
  return nullptr;
}

void NcclLog::node_created(const ScopeRef& scope) {
  if (Launcher* launcher = launcher_in(scope)) launcher->captured = true;
}

void NcclLog::add(const PlacedWork& placed) {
  if (launchers_.empty() || !placed.kernel.starts_with("nccl")) return;
  Launcher* launcher = launcher_in(placed.full_scope);
  if (launcher == nullptr) return;
  const auto [entry, is_new] = launcher->runs.try_emplace({launcher->captured ? placed.correlation : 0, placed.device});
  Run& run = entry->second;
  if (is_new) {
    run = {{.start_ns = placed.work.start,
            .device = placed.device,
            .stream = placed.work.stream,
            .correlation = placed.correlation,
            .range = innermost_id(placed.launch_scope)},
           placed.full_scope->path(),
           &placed.recording};
  }
  run.row.start_ns = std::min(run.row.start_ns, placed.work.start);
  run.row.end_ns = std::max(run.row.end_ns, placed.work.end);
}

void NcclLog::write(const Operation& operation, const Run& run, bool replayed) const {
  report::Collectives::Row row = operation.row;
  row.start_ns = run.row.start_ns;
  row.end_ns = run.row.end_ns;
  row.operation = operation.name;
  row.process = context_.process;
  row.thread = run.row.thread;
  row.device = run.row.device;
  row.stream = run.row.stream;
  row.correlation = run.row.correlation;
  row.range = run.row.range;
  row.range_path = view_of(run.path);
  row.group_name = report::or_null(operation.group_name);
  row.library = "nccl";
  if (replayed) row.sequence = kNull;
  run.recording->add(row);
}

void NcclLog::write_as_call(const Operation& operation) const {
  const Range& call = *operation.call;
  const Window* window = context_.router.window_at(context_.process, call.start);
  if (window == nullptr || call.end == kNever) return;
  write(operation,
        {{.start_ns = call.start, .end_ns = call.end, .thread = call.annotation.thread, .range = call.id},
         extended(call.outer_path, call.annotation.name),
         window->recording},
        false);
}

void NcclLog::write(const Launcher& launcher) const {
  for (const Operation& operation : launcher.operations) {
    const auto on_its_device = launcher.runs.find({0, operation.device});
    if (on_its_device != launcher.runs.end()) {
      write(operation, on_its_device->second, false);
    } else if (launcher.runs.size() == 1 && operation.device == kNull) {
      write(operation, launcher.runs.begin()->second, false);
    } else {
      write_as_call(operation);
    }
  }
}

// `done` takes a report, or null if that is not known, and the last time at which work could have joined.
template <class Done>
void NcclLog::write_where(Done done) {
  for (auto entry = launchers_.begin(); entry != launchers_.end();) {
    Launcher& launcher = entry->second;
    bool finished = false;
    if (launcher.captured) {
      std::erase_if(launcher.runs, [&](const auto& replay) {
        const Run& run = replay.second;
        if (!done(run.recording, run.row.end_ns)) return false;
        for (const Operation& operation : launcher.operations) {
          if (operation.device == kNull || operation.device == run.row.device) write(operation, run, true);
        }
        return true;
      });
      // The nodes of a graph keep the ranges of their capture, for as long as they can run.
      const auto own = 1 + std::ranges::count(launcher.operations, launcher.range, &Operation::call);
      finished = launcher.runs.empty() && launcher.range.use_count() == own;
    } else {
      const Window* window = context_.router.window_at(context_.process, launcher.range->start);
      const Recording* recording = window == nullptr ? nullptr : window->recording;
      finished = done(launcher.runs.empty() ? recording : launcher.runs.begin()->second.recording, launcher.range->end);
      if (finished) write(launcher);
    }
    entry = finished ? launchers_.erase(entry) : std::next(entry);
  }
}

void NcclLog::advance(int64_t complete) {
  write_where([&](const Recording*, int64_t last) { return last < complete; });
}

void NcclLog::write_all(const Recording* recording) {
  write_where([&](const Recording* owner, int64_t) { return owner == recording; });
}

}  // namespace warpglass::record
