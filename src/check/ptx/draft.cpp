#include "check/ptx/draft.h"

#include <algorithm>
#include <set>

namespace warpglass::check::ptx {
namespace {

constexpr size_t kLongestRun = 256;

std::vector<Effects> effects_in(const Module& module, const Function& function) {
  std::vector<Effects> effects;
  for (const Statement& statement : function.body) effects.push_back(effects_of(module, function, statement));
  return effects;
}

}  // namespace

Draft::Draft(const Module& source, const Function& original, Sites& table)
    : module(source),
      function(original),
      effects(effects_in(source, original)),
      roots(source, original, effects),
      runs(find_runs()),
      edits(original.body.size()),
      sites_(table) {}

std::vector<Draft::Run> Draft::find_runs() const {
  std::vector<Run> found;
  std::set<std::string_view> written;
  bool is_open = false;
  for (size_t i = 0; i < effects.size(); ++i) {
    const Statement& statement = function.body[i];
    if (statement.type == Statement::Type::kLocation) continue;
    const bool is_straight =
        statement.type == Statement::Type::kInstruction && effects[i].flow == Effects::Flow::kStraight;
    const std::vector<Access>& accesses = effects[i].accesses;
    is_open = is_open && is_straight && i - found.back().first < kLongestRun &&
              std::ranges::none_of(accesses, [&](const Access& access) { return written.contains(access.base); });
    if (!accesses.empty() && is_open) {
      found.back().last = i;
    } else if (!accesses.empty()) {
      found.push_back({i, i});
      written.clear();
      is_open = is_straight;
    }
    if (!is_open) continue;
    for (const std::string_view name : results_of(statement)) written.insert(name);
  }
  return found;
}

std::string Draft::new_register(std::string_view type) {
  std::string name = fmt::format("%wg_{}_", registers_++);
  emit(declarations_, ".reg .{} {};", type, name);
  return name;
}

std::string Draft::load_site(size_t index, const std::string& what, bool apart) {
  return fmt::format("cvta.global.u64 %wg_d, {}; add.s64 %wg_d, %wg_d, {};", Sites::kSymbol,
                     sites_.add(function, function.body[index], what, apart));
}

std::string Draft::describe(const Access& access) const {
  constexpr std::array<std::string_view, 3> kActions = {"read", "write", "atomic"};
  const Root root = roots.of(access);
  const bool is_variable = root.variable != nullptr && !root.is_parameter();
  return fmt::format("{}\t{}\t{}", kActions[static_cast<size_t>(access.action)],
                     name_of(is_variable ? root.variable->space : access.space),
                     is_variable ? root.variable->name : "");
}

std::string Draft::load_address(std::string_view to, const Access& access) {
  if (access.variable == nullptr) return fmt::format("mov.u64 {}, {};", to, access.offset);
  const bool is_register = access.variable->space == Space::kRegister;
  const bool is_narrow = is_register && access.variable->bits == 32;
  std::string code = fmt::format("{} {}, {};", is_narrow ? "cvt.u64.u32" : "mov.b64", to, access.base);
  if (access.offset != 0) code += fmt::format(" add.s64 {0}, {0}, {1};", to, access.offset);
  if (access.space > Space::kGlobal) code += fmt::format(" and.b64 {0}, {0}, 0xffffffff;", to);
  return code;
}

std::string Draft::load_generic_address(std::string_view to, const Access& access) {
  if (access.space == Space::kGeneric) return load_address(to, access);
  return fmt::format("{0} cvta.{1}.u64 {2}, {2};", load_address(to, access), name_of(access.space), to);
}

std::string Draft::load_bytes(size_t index, const Access& access) const {
  if (access.limit.empty()) return fmt::format("mov.b32 %wg_v, {};", access.bytes);
  const Variable* limit = find(index, access.limit);
  if (limit != nullptr && limit->bits == 1)
    return fmt::format("selp.b32 %wg_v, 0, {}, {};", access.bytes, access.limit);
  return fmt::format("min.u32 %wg_v, {}, {};", access.limit, access.bytes);
}

std::string Draft::load_value(size_t index, std::string_view value, uint32_t bytes, uint32_t word) const {
  const Variable* variable = find(index, value);
  std::string code;
  if (const std::optional<int64_t> number = integer_of(value); number && word < 2) {
    code = fmt::format("mov.b32 %wg_u, {};", static_cast<uint32_t>(static_cast<uint64_t>(*number) >> 32 * word));
  } else if (value.starts_with("0f") || (variable != nullptr && variable->bits == 32 && word == 0)) {
    code = fmt::format("mov.b32 %wg_u, {};", value);
  } else if (value.starts_with("0d") || (variable != nullptr && variable->bits == 64)) {
    code = fmt::format("mov.b64 %wg_c, {}; shr.u64 %wg_c, %wg_c, {}; cvt.u32.u64 %wg_u, %wg_c;", value, 32 * word);
  } else if (variable == nullptr || variable->bits < 8 || variable->bits > 64 || word > 0) {
    return "";
  } else if (variable->bits == 16) {
    code = fmt::format("mov.b32 %wg_u, {{{0}, {0}}};", value);
  } else {
    code = fmt::format("cvt.u32.u8 %wg_u, {};", value);
  }
  return bytes >= 4 ? code : fmt::format("{} and.b32 %wg_u, %wg_u, {};", code, (1U << 8 * bytes) - 1);
}

std::string Draft::guarded(size_t index, const std::string& code) const {
  const std::string_view guard = function.body[index].guard;
  if (guard.empty()) return code + "\n";
  return fmt::format("{{ @{}{} bra $wg_unguarded;\n{}\n$wg_unguarded: }}\n", guard[0] == '!' ? "" : "!",
                     guard.substr(guard[0] == '!' ? 1 : 0), code);
}

const Variable* Draft::find(size_t index, std::string_view name) const {
  return module.find(function, function.body[index].scope, name);
}

bool Draft::may_be_shared(const Access& access) const {
  if (access.space != Space::kGeneric) return access.space == Space::kShared;
  const Root root = roots.of(access);
  return root.variable == nullptr || root.variable->space == Space::kShared ||
         (root.is_parameter() && !function.is_kernel);
}

std::string Draft::text_of(size_t index) const {
  const Edit& edit = edits[index];
  return fmt::format("{}{}\n{}", edit.before, edit.instead.empty() ? function.body[index].text : edit.instead,
                     edit.after);
}

std::string Draft::finish(std::string_view directives) const {
  std::string text = fmt::format(
      "{}\n{}{{\n.reg .b64 %wg_a, %wg_b, %wg_c, %wg_d, %wg_block;\n"
      ".reg .b32 %wg_u, %wg_v, %wg_w, %wg_epoch, %wg_barriers, %wg_primitives;\n.reg .pred %wg_p, %wg_q;\n{}"
      "mov.b64 %wg_block, 0; mov.b32 %wg_epoch, 1; mov.b32 %wg_barriers, 0; mov.b32 %wg_primitives, 0;\n{}",
      function.head, directives, declarations_, prologue);
  for (size_t i = 0; i < edits.size(); ++i) text += text_of(i);
  return text + epilogue + "}\n";
}

}  // namespace warpglass::check::ptx
