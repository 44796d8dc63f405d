#include <algorithm>
#include <charconv>

#include "base/error.h"
#include "metrics/formula_node.h"
#include "metrics/names.h"

namespace warpglass::metrics {
namespace {

using Tree = std::shared_ptr<const Formula::Node>;

// These bound the stack and the time that a formula can take.
constexpr size_t kMostParts = 2000;
constexpr int kDeepest = 50;

Tree combine(Operation operation, std::vector<Tree> operands) {
  size_t size = 1;
  for (const Tree& operand : operands) size += operand->size;
  if (size > kMostParts) throw Error("it has more than {} parts, with those of the names in it", kMostParts);
  return std::make_shared<Formula::Node>(Formula::Node{operation, 0, "", std::move(operands), size});
}

Tree constant(double number) { return std::make_shared<Formula::Node>(Formula::Node{Operation::kNumber, number}); }

}  // namespace

// NOLINTBEGIN(misc-no-recursion): formulas nest, as far as kDeepest
class Formula::Parser {
 public:
  Parser(std::string_view text, const Resolve& resolve) : rest_(text), resolve_(resolve) {}

  Tree whole() {
    Tree tree = expression(0);
    skip_space();
    if (!rest_.empty()) fail("an operator");
    return tree;
  }

 private:
  [[noreturn]] void fail(std::string_view expected) const {
    constexpr size_t kShown = 30;
    if (rest_.empty()) throw Error("expected {} at its end", expected);
    throw Error("expected {} at '{}'", expected, rest_.substr(0, std::min(kShown, rest_.find('\n'))));
  }

  void skip_space() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

  bool take(std::string_view token) {
    skip_space();
    const bool found = rest_.starts_with(token);
    if (found) rest_.remove_prefix(token.size());
    return found;
  }

  const Spelling* take_operator(int binding) {
    for (const Spelling& spelling : kSpellings) {
      if (spelling.binding == binding && take(spelling.text)) return &spelling;
    }
    return nullptr;
  }

  Tree expression(int binding) {
    if (binding == kFunction) {
      if (++depth_ > kDeepest) throw Error("it nests more than {} deep", kDeepest);
      Tree tree = operand();
      --depth_;
      return tree;
    }
    Tree left = expression(binding + 1);
    while (const Spelling* found = take_operator(binding)) {
      left = combine(found->operation, {left, expression(binding + 1)});
    }
    return left;
  }

  Tree operand() {
    if (take("-")) return combine(Operation::kMultiply, {constant(-1), expression(kFunction)});
    if (take("(")) {
      Tree inner = expression(0);
      if (!take(")")) fail("')'");
      return inner;
    }
    if (!rest_.empty() && std::isdigit(static_cast<unsigned char>(rest_[0])) != 0) return number();
    const std::string name = word();
    if (take("(")) return call(name);
    return (looks_like_metric(name) ? Formula::metric(name) : resolve_(name)).root_;
  }

  Tree number() {
    double value = 0;
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), value);
    if (error != std::errc()) fail("a smaller number");
    rest_ = {end, rest_.end()};
    return constant(value);
  }

  std::string word() {
    const auto in_name = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '.'; };
    std::string name(rest_.begin(), std::ranges::find_if_not(rest_, in_name));
    if (name.empty()) fail("a number or a name");
    rest_.remove_prefix(name.size());
    return name;
  }

  Tree call(const std::string& name) {
    const auto* function = std::ranges::find(kSpellings, name, &Spelling::text);
    if (function == kSpellings.end()) throw Error("there is no function '{}', only sum, max and min", name);
    std::vector<Tree> arguments = {expression(0)};
    while (take(",")) arguments.push_back(expression(0));
    if (!take(")")) fail("',' or ')'");
    return combine(function->operation, std::move(arguments));
  }

  std::string_view rest_;
  const Resolve& resolve_;
  int depth_ = 0;
};
// NOLINTEND(misc-no-recursion)

Formula Formula::parse(std::string_view text, const Resolve& resolve) { return Formula(Parser(text, resolve).whole()); }

Formula Formula::metric(std::string name) {
  return Formula(std::make_shared<Node>(Node{Operation::kMetric, 0, std::move(name)}));
}

Formula Formula::with_fallback(const Formula& fallback) const {
  return Formula(combine(Operation::kFallback, {root_, fallback.root_}));
}

}  // namespace warpglass::metrics
