#include "analysis/sample_sharing.h"

#include <deque>
#include <map>
#include <optional>
#include <utility>

#include "analysis/time_order.h"
#include "report/counter_tables.h"

namespace warpglass::analysis {
namespace {

using namespace report;
using Account = SampledAccount;

constexpr std::array<size_t, Account::kAmounts> kColumns = {
    GpuMetrics::sm_active_ns,         GpuMetrics::tensor_active_ns, GpuMetrics::dram_read_bytes,
    GpuMetrics::dram_write_bytes,     GpuMetrics::pcie_read_bytes,  GpuMetrics::pcie_write_bytes,
    GpuMetrics::nvlink_receive_bytes, GpuMetrics::nvlink_send_bytes};

struct Sample {
  Span span;
  std::array<int64_t, Account::kAmounts> amounts;
};

struct Piece {
  Span span;
  bool is_copy;
  std::vector<Account*> accounts;
};

double overlap(Span first, Span second) {
  return std::max(0.0, static_cast<double>(std::min(first.end, second.end)) -
                           static_cast<double>(std::max(first.start, second.start)));
}

void credit(Account& account, const Sample& sample, size_t amount, double share) {
  if (sample.amounts[amount] == kNull) return;
  account.amounts[amount] += share * static_cast<double>(sample.amounts[amount]);
  account.counted[amount] = true;
}

// One GPU, whose rows come in the order of their starts.
struct Sweep {
  std::deque<Sample> waiting;
  std::vector<Piece> running;

  void advance(int64_t now, int64_t device, const SampleOwners& owners) {
    const size_t before = waiting.size();
    for (; !waiting.empty() && waiting.front().span.end <= now; waiting.pop_front()) {
      if (!share(waiting.front())) give_whole(waiting.front(), owners.of_idle(waiting.front().span, device));
    }
    if (before > 0 && waiting.size() == before) return;
    const int64_t needed_from = waiting.empty() ? now : waiting.front().span.start;
    std::erase_if(running, [&](const Piece& piece) { return piece.span.end <= needed_from; });
  }

  static void give_whole(const Sample& sample, Account* account) {
    if (account == nullptr) return;
    account->time_ns += overlap(sample.span, sample.span);
    for (size_t amount = 0; amount < Account::kAmounts; ++amount) credit(*account, sample, amount, 1);
  }

  // False if no work ran in it.
  bool share(const Sample& sample) const {
    double kernels = 0;
    double copies = 0;
    for (const Piece& piece : running) (piece.is_copy ? copies : kernels) += overlap(piece.span, sample.span);
    const double all = kernels + copies;
    if (all == 0) return false;

    for (const Piece& piece : running) {
      const double time = overlap(piece.span, sample.span);
      if (time == 0) continue;
      const double of_sms = kernels == 0 ? time / all : piece.is_copy ? 0 : time / kernels;
      const double of_links = copies == 0 ? time / all : piece.is_copy ? time / copies : 0;
      for (Account* account : piece.accounts) {
        account->in_sample_ns += time;
        for (size_t amount = 0; amount < Account::kAmounts; ++amount) {
          credit(*account, sample, amount,
                 amount < Account::kDramRead   ? of_sms
                 : amount < Account::kPcieRead ? time / all
                                               : of_links);
        }
      }
    }
    for (const Piece& piece : running) {
      for (Account* account : piece.accounts) {
        const double time = std::exchange(account->in_sample_ns, 0);
        account->time_ns += time;
        if (time < all) account->mixed_ns += time;
      }
    }
    return true;
  }
};

template <class T>
SampledWork work_in(const Frame& frame, size_t row, std::string_view name) {
  return {{frame.column(T::start_ns)[row], frame.column(T::end_ns)[row]},
          frame.column(T::process)[row],
          frame.column(T::device)[row],
          name,
          frame.text(frame.column(T::range_path)[row])};
}

std::string_view copy_name(std::string_view direction) {
  for (const std::string_view name : {"[copy HtoD]", "[copy DtoH]", "[copy DtoD]", "[copy PtoP]", "[copy HtoH]"}) {
    if (name.substr(6, 4) == direction) return name;
  }
  return "[copy]";
}

// Nothing for a graph whose nodes have rows of their own.
std::optional<SampledWork> work_of(const Frame& frame, size_t row) {
  const auto text = [&](size_t position) { return frame.text(frame.column(position)[row]); };
  if (frame.table->id == Kernels::kTable.id) return work_in<Kernels>(frame, row, text(Kernels::name));
  if (frame.table->id == Copies::kTable.id) return work_in<Copies>(frame, row, copy_name(text(Copies::direction)));
  if (frame.table->id == Memsets::kTable.id) return work_in<Memsets>(frame, row, "[memset]");
  if (frame.column(GraphLaunches::nodes)[row] != kNull) return std::nullopt;
  return work_in<GraphLaunches>(frame, row, "[whole graph]");
}

}  // namespace

void share_samples(const Report& report, const SampleOwners& owners) {
  std::vector<const FrameInfo*> frames;
  for (const Table* table :
       {&GpuMetrics::kTable, &Kernels::kTable, &Copies::kTable, &Memsets::kTable, &GraphLaunches::kTable}) {
    for (const FrameInfo& info : report.frames(*table)) frames.push_back(&info);
    if (frames.empty()) return;
  }
  std::map<int64_t, Sweep> sweeps;
  const auto sweep_at = [&](int64_t device, int64_t now) -> Sweep& {
    sweeps[device].advance(now, device, owners);
    return sweeps[device];
  };
  visit_in_time_order(report, frames, [&](const std::shared_ptr<const Frame>& frame, size_t row) {
    if (frame->table->id == GpuMetrics::kTable.id) {
      Sample sample{{frame->column(GpuMetrics::start_ns)[row], frame->column(GpuMetrics::end_ns)[row]}, {}};
      for (size_t i = 0; i < kColumns.size(); ++i) sample.amounts[i] = frame->column(kColumns[i])[row];
      sweep_at(frame->column(GpuMetrics::device)[row], sample.span.start).waiting.push_back(sample);
    } else if (const std::optional<SampledWork> work = work_of(*frame, row)) {
      sweep_at(work->device, work->span.start)
          .running.push_back({work->span, frame->table->id == Copies::kTable.id, owners.of_work(*work)});
    }
    return true;
  });
  for (auto& [device, sweep] : sweeps) sweep.advance(Span().end, device, owners);
}

}  // namespace warpglass::analysis
