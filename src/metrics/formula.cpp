#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "metrics/formula_node.h"
#include "metrics/names.h"

// NOLINTBEGIN(misc-no-recursion): the parser bounds the size of a tree
namespace warpglass::metrics {
namespace {

using Node = Formula::Node;
using State = Value::State;

Value evaluate(const Node& node, const Lookup& lookup);

double apply(Operation operation, double left, double right) {
  switch (operation) {
    case Operation::kSubtract:
      return left - right;
    case Operation::kMultiply:
      return left * right;
    case Operation::kDivide:
      return left / right;
    case Operation::kMax:
      return std::max(left, right);
    case Operation::kMin:
      return std::min(left, right);
    default:
      return left + right;
  }
}

Value combine(Operation operation, Value left, Value right) {
  if (!left.known() || !right.known()) return Value::missing(std::max(left.state, right.state));
  return Value::of(apply(operation, left.number, right.number));
}

// sum(), max() and min() leave out what the chip lacks; the last two also what is undefined.
Value fold(const Node& node, const Lookup& lookup) {
  Value result = Value::missing(State::kUnavailable);
  const auto left_out = [&](Value value) {
    return value.state == State::kUnavailable ||
           (value.state == State::kUndefined && node.operation != Operation::kSum);
  };
  for (const auto& operand : node.operands) {
    const Value value = evaluate(*operand, lookup);
    if (!left_out(value)) {
      result = left_out(result) ? value : combine(node.operation, result, value);
    } else if (left_out(result)) {
      result.state = std::min(result.state, value.state);
    }
  }
  return result;
}

Value evaluate(const Node& node, const Lookup& lookup) {
  const auto operand = [&](size_t index) { return evaluate(*node.operands[index], lookup); };
  switch (node.operation) {
    case Operation::kNumber:
      return Value::of(node.number);
    case Operation::kMetric:
      return lookup(node.metric);
    case Operation::kSum:
    case Operation::kMax:
    case Operation::kMin:
      return fold(node, lookup);
    case Operation::kEither:
    case Operation::kFallback: {
      const Value first = operand(0);
      if (first.state <= State::kUndefined) return first;
      const Value second = operand(1);
      if (node.operation == Operation::kFallback) return second.known() ? second : first;
      return second.state < first.state ? second : first;
    }
    default:
      return combine(node.operation, operand(0), operand(1));
  }
}

void gather(const Node& node, std::vector<std::string>& inputs) {
  if (node.operation == Operation::kMetric) inputs.push_back(node.metric);
  for (const auto& operand : node.operands) {
    gather(*operand, inputs);
    if (node.operation == Operation::kFallback) break;
  }
}

bool is_constant(const Node& node) {
  return node.operation != Operation::kMetric &&
         std::ranges::all_of(node.operands, [](const auto& operand) { return is_constant(*operand); });
}

bool adds_up(const Node& node) {
  const auto& operands = node.operands;
  switch (node.operation) {
    case Operation::kMetric:
      return is_additive(node.metric);
    case Operation::kMultiply:
      return (adds_up(*operands[0]) && is_constant(*operands[1])) ||
             (is_constant(*operands[0]) && adds_up(*operands[1]));
    case Operation::kDivide:
      return adds_up(*operands[0]) && is_constant(*operands[1]);
    case Operation::kFallback:
      return adds_up(*operands[0]);
    case Operation::kNumber:
    case Operation::kMax:
    case Operation::kMin:
      return false;
    default:
      return std::ranges::all_of(operands, [](const auto& operand) { return adds_up(*operand); });
  }
}

// In parentheses if it binds less tightly than `binding`.
std::string spell(const Node& node, int binding) {
  if (node.operation == Operation::kNumber) return fmt::format("{}", node.number);
  if (node.operation == Operation::kMetric) return node.metric;
  if (node.operation == Operation::kFallback) return spell(*node.operands[0], binding);
  const Spelling& spelling = *std::ranges::find(kSpellings, node.operation, &Spelling::operation);
  if (spelling.binding == kFunction) {
    std::string arguments;
    for (const auto& operand : node.operands) arguments += (arguments.empty() ? "" : ", ") + spell(*operand, 0);
    return fmt::format("{}({})", spelling.text, arguments);
  }
  const std::string text = fmt::format("{} {} {}", spell(*node.operands[0], spelling.binding), spelling.text,
                                       spell(*node.operands[1], spelling.binding + 1));
  return spelling.binding < binding ? "(" + text + ")" : text;
}

}  // namespace

Value Value::of(double number) {
  return std::isfinite(number) ? Value{State::kKnown, number} : missing(State::kUndefined);
}

Value Formula::evaluate(const Lookup& lookup) const { return metrics::evaluate(*root_, lookup); }

std::vector<std::string> Formula::inputs() const {
  std::vector<std::string> inputs;
  gather(*root_, inputs);
  return inputs;
}

bool Formula::is_additive() const { return adds_up(*root_); }

std::string Formula::text() const { return spell(*root_, 0); }

}  // namespace warpglass::metrics
// NOLINTEND(misc-no-recursion)
