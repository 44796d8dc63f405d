#include "check/ptx/roots.h"

#include <algorithm>
#include <utility>

namespace warpglass::check::ptx {
namespace {

constexpr int kMaxRounds = 64;

bool is_integer(const Statement& statement) {
  return statement.opcode.find(".f") == std::string_view::npos &&
         statement.opcode.find(".bf") == std::string_view::npos;
}

}  // namespace

Roots::Roots(const Module& module, const Function& function, const std::vector<Effects>& effects)
    : module_(module), function_(function) {
  find_pointer_parameters(effects);
  for (const auto& [name, variable] : function.scopes[0].variables) {
    if (variable.is_formal && variable.space == Space::kRegister) values_[{&variable, name}] = {Value::Kind::kOpaque};
  }
  // The order of instructions is ignored: a register has one value for all that are ever assigned to it.
  bool has_changed = true;
  for (int round = 0; has_changed && round < kMaxRounds; ++round) {
    has_changed = false;
    for (const Statement& statement : function.body) {
      size_t element = 0;
      for (const std::string_view name : results_of(statement)) {
        const Variable* result = module.find(function, statement.scope, name);
        ++element;
        if (result == nullptr || result->space != Space::kRegister) continue;
        const Value next = computed(statement, element - 1, *result);
        Value& value = values_[{result, name}];
        const Value before = std::exchange(value, either(value, next));
        has_changed |= before != value;
      }
    }
  }
  if (has_changed) values_.clear();
}

// Those that are declared as pointers, converted to global addresses, or used as addresses as they are.
void Roots::find_pointer_parameters(const std::vector<Effects>& effects) {
  std::unordered_map<std::string_view, Root> loaded;
  const auto note = [&](std::string_view name) {
    const auto found = loaded.find(name);
    if (found != loaded.end() && std::ranges::count(pointer_parameters_, found->second) == 0)
      pointer_parameters_.push_back(found->second);
  };
  for (size_t i = 0; i < function_.body.size(); ++i) {
    const Statement& statement = function_.body[i];
    if (statement.opcode.starts_with("cvta.to.global") && statement.operands.size() == 2) note(statement.operands[1]);
    for (const Access& access : effects[i].accesses) note(access.base);
    size_t element = 0;
    for (const std::string_view name : results_of(statement)) {
      const std::optional<Root> root = parameter_loaded(statement, element++);
      if (root) loaded[name] = *root;
      if (root && root->variable->is_pointer) note(name);
      if (!root) loaded.erase(name);
    }
  }
}

std::optional<Root> Roots::parameter_loaded(const Statement& statement, size_t element) const {
  if (!statement.opcode.starts_with("ld.param") || statement.operands.size() != 2 || !is_integer(statement) ||
      !statement.opcode.ends_with("64"))
    return std::nullopt;
  const std::string_view operand = statement.operands[1];
  const std::vector<std::string_view> names = names_in(operand);
  const Variable* parameter = names.size() == 1 ? module_.find(function_, statement.scope, names[0]) : nullptr;
  if (parameter == nullptr || !parameter->is_formal || parameter->space != Space::kParam) return std::nullopt;
  const size_t plus = operand.find('+');
  const auto offset = plus == operand.npos ? 0 : integer_of(operand.substr(plus + 1, operand.size() - plus - 2));
  if (!offset || *offset < 0 || static_cast<uint64_t>(*offset) >= std::min<uint64_t>(parameter->bytes, 1 << 20))
    return std::nullopt;
  return Root{parameter, *offset + static_cast<int64_t>(element) * 8};
}

Roots::Value Roots::value_of(const Statement& statement, std::string_view operand) const {
  using enum Value::Kind;
  const std::vector<std::string_view> names = names_in(operand);
  if (names.size() > 1) return {kTangled};
  const Variable* variable = names.empty() ? nullptr : module_.find(function_, statement.scope, names[0]);
  if (variable == nullptr) return {kNumber};
  if (variable->space == Space::kParam) return {kTangled};
  if (variable->space != Space::kRegister) return {kPointer, {variable}};
  const auto found = values_.find({variable, names[0]});
  return found == values_.end() ? Value() : found->second;
}

Roots::Value Roots::computed(const Statement& statement, size_t element, const Variable& result) const {
  using enum Value::Kind;
  if (result.bits < 32 || !is_integer(statement)) return {kNumber};
  if (const std::optional<Root> root = parameter_loaded(statement, element)) {
    return {std::ranges::count(pointer_parameters_, *root) != 0 ? kPointer : kGuess, *root,
            static_cast<size_t>(&statement - function_.body.data())};
  }
  const std::string_view operation = statement.operation();
  const size_t count = statement.operands.size();
  const auto operand = [&](size_t i) { return value_of(statement, statement.operands[i]); };
  const Value unknown{
      result.bits == 64 ? kOpaque : kNumber, {}, static_cast<size_t>(&statement - function_.body.data())};

  if (statement.operands[0][0] == '{') return unknown;
  if (count == 2 && (operation == "mov" || operation == "cvta" || operation == "cvt")) {
    const Value source = operand(1);
    const bool is_whole = source.kind == kPointer && source.root.variable->space > Space::kGlobal;
    return operation != "cvt" || is_whole || source.kind == kUnset || source.kind == kTangled ? source : Value{kNumber};
  }
  if (count == 3 && (operation == "add" || operation == "or" || operation == "xor")) return sum(operand(1), operand(2));
  if (count == 4 && operation == "mad") return sum({kNumber}, operand(3));
  if (count == 4 && operation == "selp") return either(operand(1), operand(2));
  if ((count == 3 && operation == "sub") || (count == 2 && (operation == "neg" || operation == "not"))) {
    const Value taken = operand(count - 1);
    if (taken.kind == kNumber) return count == 3 ? operand(1) : taken;
    return {taken.kind == kUnset ? kUnset : kTangled};
  }
  if (count == 3 && operation == "and") {
    const std::optional<int64_t> mask = integer_of(statement.operands[2]);
    if (mask) return *mask < 0 ? operand(1) : Value{kNumber};
    const Value both = sum(operand(1), operand(2));
    return both.kind > kNumber ? Value{kTangled} : both;
  }
  const bool is_arithmetic = operation == "mul" || operation == "shl" || operation == "shr" || operation == "div" ||
                             operation == "rem" || operation == "bfi";
  return is_arithmetic ? Value{kNumber} : unknown;
}

Roots::Value Roots::sum(const Value& a, const Value& b) {
  using enum Value::Kind;
  const Value& lesser = a.kind < b.kind ? a : b;
  const Value& greater = a.kind < b.kind ? b : a;
  if (lesser.kind == kUnset) return lesser;
  if (lesser.kind == kNumber || greater.kind == kTangled) return greater;
  if (lesser.kind == kPointer) return {kTangled};
  return greater.kind == kPointer ? greater : Value{kOpaque, {}, lesser.family};
}

Roots::Value Roots::either(const Value& a, const Value& b) {
  using enum Value::Kind;
  if (a.kind == kUnset) return b;
  if (b.kind == kUnset || (a.kind == b.kind && a.root == b.root)) return a;
  return {std::max(a.kind, b.kind) < kPointer ? kOpaque : kTangled, {}, a.family};
}

Root Roots::of(const Access& access) const {
  if (access.variable == nullptr) return {};
  if (access.variable->space != Space::kRegister) return {access.variable};
  const auto found = values_.find({access.variable, access.base});
  const Root root = found == values_.end() ? Root() : found->second.root;
  if (root.variable == nullptr || access.space == Space::kGeneric) return root;
  return access.space == (root.is_parameter() ? Space::kGlobal : root.variable->space) ? root : Root();
}

size_t Roots::family_of(const Access& access) const {
  const auto found = values_.find({access.variable, access.base});
  return found == values_.end() ? 0 : found->second.family;
}

}  // namespace warpglass::check::ptx
