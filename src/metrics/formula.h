// Arithmetic over metrics. docs/metrics.md has the language.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace warpglass::metrics {

// A number, or why there is none. Of several reasons, the later one here wins.
struct Value {
  enum class State : uint8_t {
    kKnown,
    kUndefined,     // it divides by zero
    kNotCollected,  // another recording could have it
    kUnavailable,   // the chip lacks a counter
  };

  State state = State::kKnown;
  double number = 0;

  static Value of(double number);
  static Value missing(State why) { return {why, 0}; }
  bool known() const { return state == State::kKnown; }
};

using Lookup = std::function<Value(const std::string& metric)>;

class Formula {
 public:
  struct Node;
  // Gives the formula that a name stands for, or throws Error.
  using Resolve = std::function<Formula(const std::string& name)>;

  // Names of metrics stand for themselves, and all others are resolved. Throws Error.
  static Formula parse(std::string_view text, const Resolve& resolve);
  static Formula metric(std::string name);

  // `fallback` stands in where this was not collected. Its metrics are no inputs: they are never asked for.
  Formula with_fallback(const Formula& fallback) const;

  Value evaluate(const Lookup& lookup) const;
  // The metrics that it reads, in order of appearance and with repeats.
  std::vector<std::string> inputs() const;
  // Whether its values for several launches add up to something.
  bool is_additive() const;
  // With all names resolved to metrics.
  std::string text() const;

 private:
  class Parser;
  explicit Formula(std::shared_ptr<const Node> root) : root_(std::move(root)) {}

  std::shared_ptr<const Node> root_;
};

}  // namespace warpglass::metrics
