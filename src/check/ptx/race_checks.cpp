// Tells the GPU's side of `race` of each access to shared memory. The reads of a run that step evenly are one call.
#include <algorithm>

#include "check/ptx/draft.h"

namespace warpglass::check::ptx {
namespace {

class RaceChecks {
 public:
  explicit RaceChecks(Draft& draft)
      : draft_(draft), has_fence_(std::ranges::any_of(draft.function.body, [](const Statement& statement) {
          return statement.operation() == "membar" || statement.operation() == "fence";
        })) {}

  void check(const Draft::Run& run) {
    std::vector<Reads> all_reads;
    for (size_t i = run.first; i <= run.last; ++i) {
      if ((draft_.effects[i].unfollowed & kRace) != 0 ||
          draft_.function.body[i].opcode.find("mbarrier") != std::string::npos)
        continue;
      for (const Access& access : draft_.effects[i].accesses) {
        if (!draft_.may_be_shared(access)) continue;
        draft_.needs_block = true;
        if (access.action != Access::Action::kRead) {
          draft_.edits[i].before += draft_.guarded(i, write(i, access));
        } else {
          add_read(all_reads, i, access);
        }
      }
    }
    for (const Reads& reads : all_reads) {
      const std::string call =
          fmt::format("call warpglass_reads, (%wg_block, %wg_d, %wg_w, {}, {}, {}, {});",
                      std::min(reads.first.bytes, 4U), reads.stride, reads.count, is_atomic(reads.first));
      draft_.edits[reads.index].before += draft_.guarded(reads.index, in_shared(reads.first, reads.site + call));
    }
  }

 private:
  struct Reads {
    size_t index;
    Access first;
    std::string site;
    int64_t stride;
    int64_t count;
  };

  // Before the memory model, threads passed flags through volatile accesses and fences.
  int is_atomic(const Access& access) const { return access.is_ordered || (access.is_volatile && has_fence_) ? 1 : 0; }

  void add_read(std::vector<Reads>& all_reads, size_t index, const Access& access) {
    const std::string site = draft_.load_site(index, draft_.describe(access));
    const int64_t words = std::max(access.bytes / 4, 1U);
    const auto is_plain = [&](size_t at) { return draft_.function.body[at].guard.empty(); };
    for (Reads& reads : all_reads) {
      if (reads.site != site || reads.first.base != access.base || reads.first.bytes != access.bytes ||
          reads.first.space != access.space || is_atomic(reads.first) != is_atomic(access) || !is_plain(index) ||
          !is_plain(reads.index))
        continue;
      const int64_t distance = access.offset - reads.first.offset;
      if (reads.count == 1 && distance > 0 && distance < (1 << 20)) reads.stride = distance;
      if (distance != reads.count * reads.stride) continue;
      reads.count += words;
      return;
    }
    all_reads.push_back({index, access, site, 4, words});
  }

  // `code`, with the address in %wg_w, if that is in shared memory.
  static std::string in_shared(const Access& access, const std::string& code) {
    const std::string address = Draft::load_address("%wg_a", access);
    if (access.space == Space::kShared) return fmt::format("{} cvt.u32.u64 %wg_w, %wg_a;\n{}", address, code);
    return fmt::format(
        "{{ {} isspacep.shared %wg_q, %wg_a; @!%wg_q bra $wg_elsewhere;\n"
        "cvta.to.shared.u64 %wg_a, %wg_a; cvt.u32.u64 %wg_w, %wg_a;\n{}\n$wg_elsewhere: }}",
        address, code);
  }

  std::string write(size_t index, const Access& access) {
    std::string code = "mov.b32 %wg_v, 0;\n";
    const auto mix_in = [&](const std::string& load) {
      emit(code, "{} mad.lo.u32 %wg_v, %wg_v, 1000003, %wg_u;", load.empty() ? "mov.u32 %wg_u, %tid.x;" : load);
    };
    if (const std::vector<Access>& both = draft_.effects[index].accesses; both.size() == 2) {
      mix_in(Draft::load_address("%wg_c", both[0]) + " cvt.u32.u64 %wg_u, %wg_c;");  // copies of one source agree
    } else if (access.values.empty() || access.action == Access::Action::kAtomic) {
      mix_in("");
    } else {
      for (const std::string_view value : access.values) {
        for (uint32_t word = 0; word * 4 < access.element_bytes; ++word)
          mix_in(draft_.load_value(index, value, access.element_bytes, word));
      }
    }
    emit(code, "{} call warpglass_write, (%wg_block, %wg_d, %wg_w, {}, %wg_v, {});",
         draft_.load_site(index, draft_.describe(access)), access.bytes, is_atomic(access));
    return in_shared(access, code);
  }

  Draft& draft_;
  bool has_fence_;
};

}  // namespace

void add_race_checks(Draft& draft) {
  RaceChecks checks(draft);
  for (const Draft::Run& run : draft.runs) checks.check(run);
}

}  // namespace warpglass::check::ptx
