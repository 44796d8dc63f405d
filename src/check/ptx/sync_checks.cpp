// Barriers and warp primitives. A thread may leave before one, and the others go on without it. It is at fault only if
// it has first run code that comes after it, which shows that it was meant to take part.
#include <algorithm>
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
std::vector<uint32_t> bits_before(const std::vector<std::vector<size_t>>& successors, const std::vector<uint32_t>& bits) {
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

// Gives the first 32 statements of this flow in a kernel a bit, and notes it in `to` at the writes that follow them.
std::vector<uint32_t> follow_sequels(Draft& draft, Flow flow, std::string_view to) {
  std::vector<uint32_t> bits(draft.effects.size());
  uint32_t next = draft.function.is_kernel ? 1 : 0;
  for (size_t i = 0; i < bits.size(); ++i) {
    if (draft.effects[i].flow == flow) bits[i] = std::exchange(next, next << 1);
  }
  if (next == 1 || !draft.function.is_kernel) return bits;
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

std::string with_guard(const Statement& statement, std::string_view opcode, const std::vector<std::string_view>& operands) {
  std::string text = statement.guard.empty() ? std::string(opcode) : fmt::format("@{} {}", statement.guard, opcode);
  for (size_t i = 0; i < operands.size(); ++i) text += fmt::format("{} {}", i == 0 ? "" : ",", operands[i]);
  return text + ";";
}

void check_barrier(Draft& draft, size_t index, bool is_checked, uint32_t bit) {
  const Statement& statement = draft.function.body[index];
  Draft::Edit& edit = draft.edits[index];
  // Only for these must all threads be at the same instruction.
  const bool is_aligned = statement.operation() == "bar" || statement.has("aligned");
  std::string site = "mov.b64 %wg_d, 0;";
  if (is_checked && is_aligned) {
    site = draft.load_site(index, statement.has("red") ? "bar.red" : "bar.sync", true);
    // In divergent code this form is undefined, and the other waits for every thread.
    std::string opcode = "barrier" + std::string(statement.opcode.substr(statement.operation().size()));
    if (const size_t at = opcode.find(".aligned"); at != std::string::npos) opcode.erase(at, 8);
    edit.instead = with_guard(statement, opcode, statement.operands);
  }
  if (is_checked) edit.before += draft.guarded(index, site + " call warpglass_arrive, (%wg_block, %wg_d);");
  edit.after += draft.guarded(
      index, fmt::format("{} call warpglass_depart, (%wg_block, %wg_d, {}); mov.b32 %wg_barriers, 0;", site, bit));
}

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
    edit.after += draft.guarded(index, fmt::format("call warpglass_tick, (%wg_block, 0); bar.warp.sync {};", mask));
}

}  // namespace

void add_sync_checks(Draft& draft, ToolSet tools) {
  if (draft.effects.empty()) return;
  const bool is_checked = (tools & kSync) != 0;
  const std::vector<uint32_t> none(draft.effects.size());
  const std::vector<uint32_t> barriers = is_checked ? follow_sequels(draft, Flow::kBarrier, "%wg_barriers") : none;
  const std::vector<uint32_t> primitives = is_checked ? follow_sequels(draft, Flow::kWarp, "%wg_primitives") : none;
  for (size_t i = 0; i < draft.effects.size(); ++i) {
    const Flow flow = draft.effects[i].flow;
    if (flow == Flow::kBarrier) {
      draft.needs_block = true;
      check_barrier(draft, i, is_checked, barriers[i]);
    } else if (flow == Flow::kWarp) {
      check_primitive(draft, i, tools, primitives[i]);
    } else if (flow == Flow::kOrder && (tools & kRace) != 0) {
      draft.needs_block = true;
      draft.edits[i].before += draft.guarded(i, "call warpglass_tick, (%wg_block, 1);");
    }
  }
}

}  // namespace warpglass::check::ptx
