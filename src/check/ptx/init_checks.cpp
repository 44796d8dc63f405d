// Compares what is loaded and stored with the poison. Loads are judged as late as can be, so that they still overlap.
#include <algorithm>
#include <set>
#include <utility>

#include "check/device/abi.h"
#include "check/ptx/draft.h"

namespace warpglass::check::ptx {
namespace {

constexpr size_t kMaxWaitingLoads = 16;

constexpr uint32_t repeated(uint8_t byte, uint32_t bytes) {
  return byte * (0x01010101U >> 8 * (4 - std::min(bytes, 4U)));
}

class InitChecks {
 public:
  explicit InitChecks(Draft& draft) : draft_(draft), suspect_(draft.new_register("pred")) {
    emit(draft.prologue, "mov.pred {}, 0;", suspect_);
    for (size_t i = 0; i < draft.effects.size(); ++i) {
      const Statement& statement = draft.function.body[i];
      const bool has_results = !results_of(statement).empty();
      for (size_t position = has_results ? 1 : 0; position < statement.operands.size(); ++position) {
        if (statement.operation() == "st" && position == 1) continue;
        for (const std::string_view name : names_in(statement.operands[position])) computed_with_.insert(name);
      }
    }
  }

  void check(size_t index) {
    const Statement& statement = draft_.function.body[index];
    const Effects& effects = draft_.effects[index];
    if (statement.type == Statement::Type::kLocation) return;
    const bool only_reads = std::ranges::all_of(effects.accesses, [](const Access& access) {
      return access.action == Access::Action::kRead && !access.is_volatile && !access.is_ordered;
    });
    if (statement.type != Statement::Type::kInstruction || effects.flow != Effects::Flow::kStraight || !only_reads ||
        waiting_ == kMaxWaitingLoads)
      judge_loads(draft_.edits[index].before);

    if (effects.may_write_shared_unseen) {
      draft_.needs_block = true;
      draft_.edits[index].before += draft_.guarded(index, "call warpglass_all_written, (%wg_block);");
    }
    if ((effects.unfollowed & kInit) != 0 || statement.opcode.find("mbarrier") != std::string::npos) return;
    for (const Access& access : effects.accesses) {
      const Root root = draft_.roots.of(access);
      const Space space = root.variable == nullptr || root.is_parameter() ? access.space : root.variable->space;
      if (space > Space::kShared || (space == Space::kGlobal && root.variable != nullptr && !root.is_parameter()))
        continue;
      draft_.needs_block |= draft_.may_be_shared(access);
      if (access.action == Access::Action::kRead && load(index, access)) continue;
      std::string code = Draft::load_generic_address("%wg_a", access) + "\n";
      // An exchange may be the first write.
      if (access.action != Access::Action::kWrite && !statement.has("exch")) code += judgement(index, access, ~0U);
      if (access.action != Access::Action::kRead) code += mark(index, access);
      draft_.edits[index].before += draft_.guarded(index, code);
    }
  }

  void judge_loads(std::string& code) {
    if (waiting_ == 0) return;
    emit(code, "{{ @!{0} bra $wg_written;\n{1}mov.pred {0}, 0;\n$wg_written: }}", suspect_,
         std::exchange(judgements_, ""));
    waiting_ = 0;
  }

 private:
  // Of the address in %wg_a.
  std::string judgement(size_t index, const Access& access, uint32_t used) {
    return fmt::format("{} {} call warpglass_loaded, (%wg_block, %wg_d, %wg_a, %wg_v, {}, {});\n",
                       draft_.load_site(index, draft_.describe(access)), draft_.load_bytes(index, access),
                       access.element_bytes, used);
  }

  // False if its values cannot be looked at.
  bool load(size_t index, const Access& access) {
    std::string compare;
    uint32_t used = 0;
    for (size_t element = 0; element < access.values.size(); ++element) {
      if (access.values[element] == "_") continue;
      const std::string value = draft_.load_value(index, access.values[element], access.element_bytes, 0);
      if (value.empty()) return false;
      // Part of a vector that is only passed on may be a structure's padding.
      if (computed_with_.contains(access.values[element])) used |= 1U << element;
      emit(compare, "{0} setp.eq.or.u32 {1}, %wg_u, {2}, {1};", value, suspect_,
           repeated(kPoison, access.element_bytes));
    }
    if (compare.empty()) return false;

    // The base may be overwritten before the load is judged.
    Access kept = access;
    std::string base;
    if (access.variable != nullptr && access.variable->space == Space::kRegister) {
      kept.base = base = draft_.new_register(access.variable->bits == 32 ? "b32" : "b64");
      emit(draft_.edits[index].before, "mov.b{} {}, {};", access.variable->bits, base, access.base);
    }
    const std::string code = Draft::load_generic_address("%wg_a", kept) + judgement(index, access, used);
    draft_.edits[index].after += draft_.guarded(index, compare);
    ++waiting_;
    judgements_ += draft_.guarded(index, code);
    // The guard may be overwritten too; and a flag may be written by another thread at any moment.
    if (!draft_.function.body[index].guard.empty() || access.is_volatile || access.is_ordered)
      judge_loads(draft_.edits[index].after);
    return true;
  }

  // Marks the bytes at %wg_a as written, if any may look like poison.
  std::string mark(size_t index, const Access& access) const {
    std::string call = fmt::format("call warpglass_written, (%wg_block, %wg_a, {});\n", access.bytes);
    if (access.action == Access::Action::kAtomic || access.values.empty()) return call;
    std::string code = "mov.b32 %wg_w, 0;\n";
    for (const std::string_view value : access.values) {
      for (uint32_t word = 0; word * 4 < access.element_bytes; ++word) {
        const std::string load = draft_.load_value(index, value, access.element_bytes, word);
        if (load.empty()) return call;
        // A byte that is poison becomes 0, and then borrows.
        emit(code, "{} xor.b32 %wg_u, %wg_u, {}; sub.u32 %wg_v, %wg_u, 0x01010101; not.b32 %wg_u, %wg_u;", load,
             repeated(kPoison, 4));
        emit(code, "and.b32 %wg_u, %wg_u, %wg_v; or.b32 %wg_w, %wg_w, %wg_u;");
      }
    }
    return fmt::format("{}and.b32 %wg_w, %wg_w, 0x80808080; setp.ne.u32 %wg_q, %wg_w, 0; @%wg_q {}", code, call);
  }

  Draft& draft_;
  std::string suspect_;  // set when a waiting load has brought poison
  std::set<std::string_view> computed_with_;
  std::string judgements_;
  size_t waiting_ = 0;
};

}  // namespace

void add_init_checks(Draft& draft) {
  InitChecks checks(draft);
  for (size_t i = 0; i < draft.edits.size(); ++i) checks.check(i);
  if (!draft.edits.empty()) checks.judge_loads(draft.edits.back().after);
}

}  // namespace warpglass::check::ptx
