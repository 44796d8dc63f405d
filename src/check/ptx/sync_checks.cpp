// Barriers and warp primitives. A thread may leave before one, and the others go on without it. It is at fault only if
// it has first run code that comes after it, which shows that it was meant to take part.
#include <algorithm>
#include <bit>
#include <utility>

#include "check/ptx/draft.h"

namespace warpglass::check::ptx {
namespace {

using Flow = Effects::Flow;

std::vector<std::vector<size_t>> successors_in(const Draft& draft) {
  const std::vector<Statement>& body = draft.function.body;
  std::map<std::pair<uint32_t, std::string_view>, size_t> labels;
  for (size_t i = 0; i < body.size(); ++i) {
    if (body[i].type == Statement::Type::kLabel) labels[{body[i].scope, body[i].opcode}] = i;
  }
  std::vector<std::vector<size_t>> successors(body.size());
  for (size_t i = 0; i < body.size(); ++i) {
    const Flow flow = draft.effects[i].flow;
    if (i + 1 < body.size() && ((flow != Flow::kBranch && flow != Flow::kEnd) || !body[i].guard.empty()))
      successors[i].push_back(i + 1);
    if (flow != Flow::kBranch || body[i].operands.size() != 1) continue;
    for (uint32_t scope = body[i].scope;; scope = draft.function.scopes[scope].parent) {
      const auto label = labels.find({scope, body[i].operands[0]});
      if (label != labels.end()) successors[i].push_back(label->second);
      if (label != labels.end() || scope == 0) break;
    }
  }
  return successors;
}

// For each statement, the `bits` of all that lead to it without going round a loop.
std::vector<uint32_t> bits_before(const std::vector<std::vector<size_t>>& successors,
                                  const std::vector<uint32_t>& bits) {
  std::vector<size_t> finished;
  std::vector<size_t> ranks(bits.size());
  std::vector<bool> is_seen(bits.size());
  std::vector<std::pair<size_t, size_t>> path = {{0, 0}};
  is_seen[0] = true;
  while (!path.empty()) {
    auto& [at, next] = path.back();
    if (next == successors[at].size()) {
      ranks[at] = finished.size();
      finished.push_back(at);
      path.pop_back();
    } else if (const size_t to = successors[at][next++]; !is_seen[to]) {
      is_seen[to] = true;
      path.emplace_back(to, 0);
    }
  }
  std::vector<uint32_t> before(bits.size());
  for (auto at = finished.rbegin(); at != finished.rend(); ++at) {
    for (const size_t to : successors[*at]) {
      if (ranks[to] < ranks[*at]) before[to] |= before[*at] | bits[*at];
    }
  }
  return before;
}

// Gives the first statements of this flow in a kernel one of the `usable` bits each, and notes it in `to` at the writes
// that follow them.
std::vector<uint32_t> follow_sequels(Draft& draft, Flow flow, uint32_t usable, std::string_view to) {
  std::vector<uint32_t> bits(draft.effects.size());
  if (!draft.function.is_kernel) return bits;
  uint32_t left = usable;
  for (size_t i = 0; i < bits.size(); ++i) {
    if (draft.effects[i].flow == flow) left -= bits[i] = left & (0 - left);
  }
  if (left == usable) return bits;
  const std::vector<uint32_t> before = bits_before(successors_in(draft), bits);
  for (size_t i = 0; i < bits.size(); ++i) {
    const bool writes = std::ranges::any_of(draft.effects[i].accesses, [](const Access& access) {
      return access.action != Access::Action::kRead && access.space != Space::kLocal;
    });
    if (writes && before[i] != 0)
      draft.edits[i].before += draft.guarded(i, fmt::format("or.b32 {0}, {0}, {1};", to, before[i]));
  }
  return bits;
}

std::string with_guard(const Statement& statement, std::string_view opcode,
                       const std::vector<std::string_view>& operands) {
  std::string text = statement.guard.empty() ? std::string(opcode) : fmt::format("@{} {}", statement.guard, opcode);
  for (size_t i = 0; i < operands.size(); ++i) text += fmt::format("{} {}", i == 0 ? "" : ",", operands[i]);
  return text + ";";
}

// Threads store their barrier's site before it, and load that after it. They compare only at their next barrier, call
// or end, so that the load holds nothing up.
class Barriers {
 public:
  Barriers(Draft& draft, ToolSet tools)
      : draft_(draft),
        is_checked_((tools & kSync) != 0),
        has_calls_(std::ranges::count(draft.effects, Flow::kCall, &Effects::flow) != 0),
        shares_epoch_((tools & kRace) != 0 || has_calls_ || !draft.function.is_kernel),
        own_(draft.new_register("b32")),
        seen_(draft.new_register("b32")),
        skipped_(draft.new_register("b32")) {
    emit(draft.prologue, "mov.b32 {}, 0; mov.b32 {}, 0; mov.b32 {}, 0;", own_, seen_, skipped_);
    if (is_checked_) draft.epilogue += comparison(0);
  }

  void at_barrier(size_t index, uint32_t bit) {
    const Statement& statement = draft_.function.body[index];
    Draft::Edit& edit = draft_.edits[index];
    std::string after;
    if (is_checked_) {
      std::string before = comparison(index);
      // Only for these must all threads be at the same instruction.
      if (statement.operation() == "bar" || statement.has("aligned")) {
        emit(before, "{0} cvt.u32.u64 {1}, %wg_d; or.b32 {1}, {1}, {2};",
             draft_.load_site(index, statement.has("red") ? "bar.red" : "bar.sync", true), own_,
             bit == 0 ? 0 : std::countr_zero(bit));
        emit(after, "{} @%wg_q ld.relaxed.cta.global.v2.b32 {{{}, {}}}, [%wg_a];", kLoadCell, seen_, skipped_);
        // In divergent code this form is undefined, and the other waits for every thread.
        std::string opcode = "barrier" + std::string(statement.opcode.substr(statement.operation().size()));
        if (const size_t at = opcode.find(".aligned"); at != std::string::npos) opcode.erase(at, 8);
        edit.instead = with_guard(statement, opcode, statement.operands);
      }
      emit(before, "{} @%wg_q st.relaxed.cta.global.b32 [%wg_a], {};", kLoadCell, own_);
      edit.before += draft_.guarded(index, before);
    }
    emit(after, "add.u32 %wg_epoch, %wg_epoch, 1; mov.b32 %wg_barriers, 0;");
    if (shares_epoch_) emit(after, "call warpglass_new_epoch, (%wg_block, %wg_epoch);");
    edit.after += draft_.guarded(index, after);
  }

  // A call's arguments are set up in a block of their own, which no other call may interrupt.
  void at_call(size_t index) {
    const std::vector<Statement>& body = draft_.function.body;
    size_t first = index;
    size_t last = index;
    while (first > 0 && body[first].scope == body[index].scope && body[first].scope != 0) --first;
    while (last + 1 < body.size() && body[last].scope != 0 && body[last + 1].scope == body[index].scope) ++last;
    if (is_checked_) draft_.edits[first].before += comparison(index);
    emit(draft_.edits[last].after, "call (%wg_epoch), warpglass_epoch, (%wg_block);");
  }

  void at_end(size_t index) {
    if (is_checked_) draft_.edits[index].before += comparison(index);
  }

 private:
  // Puts this epoch's BlockHead::Barrier into %wg_a, and into %wg_q whether there is one.
  static constexpr std::string_view kLoadCell =
      "setp.ne.b64 %wg_q, %wg_block, 0; and.b32 %wg_u, %wg_epoch, 1; mad.wide.u32 %wg_a, %wg_u, 8, %wg_block;";

  std::string comparison(size_t index) {
    return fmt::format(
        "{{ sub.u32 %wg_w, %wg_epoch, 1; setp.ne.u32 %wg_q, {0}, {1}; setp.eq.or.u32 %wg_q, {2}, %wg_w, %wg_q;\n"
        "setp.ne.and.u32 %wg_q, {0}, 0, %wg_q; @!%wg_q bra $wg_agreed;\n"
        "{3} call warpglass_barrier, (%wg_block, %wg_d, {0}, %wg_w);\n$wg_agreed: mov.b32 {0}, 0; }}\n",
        own_, seen_, skipped_, draft_.load_site(index, ""));
  }

  Draft& draft_;
  bool is_checked_;
  bool has_calls_;
  bool shares_epoch_;
  std::string own_;  // the site of the last barrier; 0 once it is compared
  std::string seen_;
  std::string skipped_;
};

void check_primitive(Draft& draft, size_t index, ToolSet tools, uint32_t bit) {
  const Statement& statement = draft.function.body[index];
  const bool is_barrier = statement.has("warp");
  if ((tools & kSync) == 0 && !is_barrier) return;
  draft.needs_block = true;
  Draft::Edit& edit = draft.edits[index];
  const std::string mask = draft.new_register("b32");
  emit(edit.before, "mov.b32 {}, {};", mask, statement.operands.back());
  if ((tools & kSync) != 0) {
    const std::string name = is_barrier ? "bar.warp.sync" : fmt::format("{}.sync", statement.operation());
    edit.before += draft.guarded(index, fmt::format("{0} call ({1}), warpglass_mask, (%wg_block, %wg_d, {1}, {2});",
                                                    draft.load_site(index, name), mask, bit));
    std::vector<std::string_view> operands = statement.operands;
    operands.back() = mask;
    edit.instead = with_guard(statement, statement.opcode, operands);
  }
  // No lane may go on before all have ticked, and none may tick before all have arrived.
  if (is_barrier && (tools & kRace) != 0)
    edit.after += draft.guarded(index, fmt::format("call warpglass_tick, (%wg_block, {0}); bar.warp.sync {0};", mask));
}

}  // namespace

void add_sync_checks(Draft& draft, ToolSet tools) {
  if (draft.effects.empty()) return;
  const bool is_checked = (tools & kSync) != 0;
  const std::vector<uint32_t> none(draft.effects.size());
  const std::vector<uint32_t> barriers =
      is_checked ? follow_sequels(draft, Flow::kBarrier, 0xfffe, "%wg_barriers") : none;
  const std::vector<uint32_t> primitives =
      is_checked ? follow_sequels(draft, Flow::kWarp, ~0U, "%wg_primitives") : none;
  Barriers checks(draft, tools);
  for (size_t i = 0; i < draft.effects.size(); ++i) {
    const Flow flow = draft.effects[i].flow;
    if (flow == Flow::kBarrier) {
      draft.needs_block = true;
      checks.at_barrier(i, barriers[i]);
    } else if (flow == Flow::kCall) {
      checks.at_call(i);
    } else if (flow == Flow::kEnd) {
      checks.at_end(i);
    } else if (flow == Flow::kWarp) {
      check_primitive(draft, i, tools, primitives[i]);
    } else if (flow == Flow::kOrder && (tools & kRace) != 0) {
      draft.needs_block = true;
      draft.edits[i].before += draft.guarded(i, "call warpglass_tick, (%wg_block, 0);");
    }
  }
}

}  // namespace warpglass::check::ptx
