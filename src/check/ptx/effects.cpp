#include "check/ptx/effects.h"

#include <algorithm>

#include "base/text.h"

namespace warpglass::check::ptx {
namespace {

using Action = Access::Action;
using Flow = Effects::Flow;

constexpr ToolSet kMemoryTools = kMemory | kRace | kInit;
constexpr int64_t kMaxOffset = int64_t{1} << 31;

bool is_any(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

bool has_any(const Statement& statement, std::initializer_list<std::string_view> modifiers) {
  return std::ranges::any_of(modifiers, [&](std::string_view modifier) { return statement.has(modifier); });
}

Space space_of(const Statement& statement) {
  if (has_any(statement, {"shared", "shared::cta"})) return Space::kShared;
  if (has_any(statement, {"param", "param::entry", "param::func"})) return Space::kParam;
  for (const Space space : {Space::kGlobal, Space::kLocal, Space::kConst}) {
    if (statement.has(name_of(space))) return space;
  }
  return Space::kGeneric;
}

Flow flow_of(const Statement& statement) {
  const std::string_view operation = statement.operation();
  if (is_any(operation, {"bra", "brx"})) return Flow::kBranch;
  if (is_any(operation, {"ret", "exit", "trap"})) return Flow::kEnd;
  if (operation == "call") return Flow::kCall;
  const bool is_barrier = is_any(operation, {"bar", "barrier"});
  if (statement.has("sync") && !statement.operands.empty() &&
      (is_any(operation, {"shfl", "vote", "match", "redux"}) || (is_barrier && statement.has("warp"))))
    return Flow::kWarp;
  if (is_barrier && !has_any(statement, {"arrive", "cluster"}) &&
      statement.operands.size() == (statement.has("red") ? 3U : 1U))
    return Flow::kBarrier;
  if (is_barrier || is_any(operation, {"membar", "fence"}) || (operation == "mbarrier" && !statement.has("init")) ||
      has_any(statement, {"mbarrier", "acquire", "release", "acq_rel"}))
    return Flow::kOrder;
  // A call between two instructions would lose the carry.
  if (has_any(statement, {"sync", "aligned", "cc"}) ||
      is_any(operation, {"shfl", "vote", "activemask", "mbarrier", "tcgen05", "griddepcontrol"}))
    return Flow::kTogether;
  return Flow::kStraight;
}

class Reader {
 public:
  Reader(const Module& module, const Function& function, const Statement& statement)
      : module_(module), function_(function), statement_(statement), operands_(statement.operands) {}

  // False if the instruction is not one of those that are followed.
  bool read(Effects& effects) const {
    const std::string_view operation = statement_.operation();
    if (has_any(statement_, {"shared::cluster", "bulk", "mmio"})) return false;
    if (is_any(operation, {"ld", "ldu", "st", "atom", "red"})) return !statement_.has("async") && plain(effects);
    if (operation == "cp" && has_any(statement_, {"ca", "cg"})) return copy(effects);
    if (statement_.has("mbarrier") || operation == "mbarrier") return object(effects, Action::kAtomic, 8);
    if (is_any(operation, {"ldmatrix", "stmatrix"}) && statement_.has("x4") && statement_.has("m8n8")) {
      effects.unfollowed = kRace | kInit;  // each lane gives an address for others
      return object(effects, operation == "ldmatrix" ? Action::kRead : Action::kWrite, 16);
    }
    return false;
  }

 private:
  std::optional<Access> address(std::string_view operand, Action action, Space space, uint32_t bytes) const {
    if (!operand.starts_with('[') || !operand.ends_with(']')) return std::nullopt;
    const std::string_view inside = trimmed(operand.substr(1, operand.size() - 2));
    Access access{.action = action, .space = space, .bytes = bytes, .element_bytes = bytes};
    std::optional<int64_t> offset = integer_of(inside);
    if (!offset) {
      const size_t sign = std::min(inside.find_first_of("+-"), inside.size());
      access.base = trimmed(inside.substr(0, sign));
      access.variable = module_.find(function_, statement_.scope, access.base);
      offset = sign == inside.size() ? 0 : integer_of(inside.substr(sign + (inside[sign] == '+' ? 1 : 0)));
      if (access.variable == nullptr) return std::nullopt;
      if (access.variable->space != Space::kRegister) {
        access.space = access.variable->space;
      } else if (access.variable->bits != 64 && (access.variable->bits != 32 || space <= Space::kGlobal)) {
        return std::nullopt;
      }
    }
    if (!offset || *offset > kMaxOffset || *offset < -kMaxOffset) return std::nullopt;
    access.offset = *offset;
    return access;
  }

  bool plain(Effects& effects) const {
    const Space space = space_of(statement_);
    if (space == Space::kParam) return true;
    const std::string_view operation = statement_.operation();
    const Action action = operation == "st" ? Action::kWrite : operation[0] == 'l' ? Action::kRead : Action::kAtomic;
    const size_t position = is_any(operation, {"st", "red"}) ? 0 : 1;
    uint32_t element_bytes = 0;
    for (std::string_view rest = statement_.opcode; element_bytes == 0 && rest.find('.') != rest.npos;) {
      rest.remove_prefix(rest.find('.') + 1);
      element_bytes = bits_of_type(rest.substr(0, rest.find('.'))) / 8;
    }
    const uint32_t elements = statement_.has("v2") ? 2 : statement_.has("v4") ? 4 : statement_.has("v8") ? 8 : 1;
    if (operands_.size() < 2 || element_bytes == 0 || element_bytes * elements > 32) return false;
    std::optional<Access> access = address(operands_[position], action, space, element_bytes * elements);
    if (!access) return false;
    if (access->space == Space::kParam) return true;
    access->element_bytes = element_bytes;
    access->is_volatile = statement_.has("volatile");
    access->is_ordered = action == Action::kAtomic || has_any(statement_, {"relaxed", "acquire", "release"});
    if (operation != "red") access->values = values_in(operands_[1 - position]);
    if (access->values.size() != elements) access->values.clear();
    effects.accesses.push_back(std::move(*access));
    return true;
  }

  static std::vector<std::string_view> values_in(std::string_view operand) {
    std::vector<std::string_view> values;
    while (true) {
      operand.remove_prefix(std::min(operand.size(), operand.find_first_not_of("{}, \t\r\n")));
      if (operand.empty()) return values;
      values.push_back(operand.substr(0, operand.find_first_of("}, \t\r\n")));
      operand.remove_prefix(values.back().size());
    }
  }

  bool copy(Effects& effects) const {
    const int64_t bytes = operands_.size() < 3 ? 0 : integer_of(operands_[2]).value_or(0);
    if (bytes != 4 && bytes != 8 && bytes != 16) return false;
    std::optional<Access> source = address(operands_[1], Action::kRead, Space::kGlobal, bytes);
    const std::optional<Access> destination = address(operands_[0], Action::kWrite, Space::kShared, bytes);
    if (!source || !destination) return false;
    if (operands_.size() > (statement_.has("L2::cache_hint") ? 4U : 3U) && integer_of(operands_[3]) != bytes)
      source->limit = operands_[3];
    effects.accesses = {*source, *destination};
    return true;
  }

  bool object(Effects& effects, Action action, uint32_t bytes) const {
    const auto operand = std::ranges::find_if(operands_, [](std::string_view text) { return text[0] == '['; });
    std::optional<Access> access = address(*operand, action, space_of(statement_), bytes);
    if (!access) return false;
    access->is_ordered = true;
    effects.accesses.push_back(*access);
    return true;
  }

  const Module& module_;
  const Function& function_;
  const Statement& statement_;
  const std::vector<std::string_view>& operands_;
};

}  // namespace

Effects effects_of(const Module& module, const Function& function, const Statement& statement) {
  Effects effects;
  if (statement.type != Statement::Type::kInstruction) return effects;
  effects.flow = flow_of(statement);
  const std::string_view operation = statement.operation();
  const bool names_memory =
      std::ranges::any_of(statement.operands, [](std::string_view operand) { return operand[0] == '['; });
  if (operation == "mapa") {
    effects.unfollowed = kMemoryTools;  // it leads to another block's shared memory
    return effects;
  }
  const bool uses_descriptors =
      statement.has("mma_async") || (operation == "tcgen05" && has_any(statement, {"mma", "cp"}));
  const bool is_hint = statement.has("prefetch") || is_any(operation, {"prefetch", "prefetchu", "applypriority",
                                                                       "discard", "createpolicy", "fence"});
  if (uses_descriptors || (names_memory && !is_hint && !Reader(module, function, statement).read(effects)))
    effects.unfollowed = kMemoryTools;
  if (effects.unfollowed != 0) {
    effects.may_write_shared_unseen =
        !is_any(operation, {"ld", "ldmatrix", "tex", "tld4", "txq", "suld", "sust", "suq"}) &&
        !has_any(statement, {"load", "mma_async"});
    if (effects.flow == Flow::kStraight) effects.flow = Flow::kTogether;
  }
  return effects;
}

std::vector<std::string_view> results_of(const Statement& statement) {
  if (statement.operands.empty() || statement.operands[0][0] == '[') return {};
  const std::string_view operation = statement.operation();
  if (is_any(operation, {"bra", "brx", "nanosleep"}) || (operation == "call" && statement.operands[0][0] != '(') ||
      (is_any(operation, {"bar", "barrier"}) && !statement.has("red")))
    return {};
  return names_in(statement.operands[0]);
}

std::string_view callee_of(const Statement& statement) {
  for (const std::string_view operand : statement.operands) {
    if (operand[0] != '(') return operand;
  }
  return {};
}

}  // namespace warpglass::check::ptx
