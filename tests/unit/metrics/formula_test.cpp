#include "metrics/formula.h"

#include <gmock/gmock.h>

#include <map>

#include "support/error_message.h"

namespace warpglass::metrics {
namespace {

using ::testing::HasSubstr;
using State = Value::State;

Formula parse(std::string_view text) {
  return Formula::parse(text, [](const std::string& name) -> Formula { throw Error("unknown {}", name); });
}

Value lookup(const std::string& metric) {
  static const std::map<std::string, Value> kValues = {{"a__six.sum", Value::of(6)},
                                                       {"a__two.sum", Value::of(2)},
                                                       {"a__zero.sum", Value::of(0)},
                                                       {"a__lacking.sum", Value::missing(State::kUnavailable)}};
  return kValues.contains(metric) ? kValues.at(metric) : Value::missing(State::kNotCollected);
}

double number(std::string_view text) {
  const Value value = parse(text).evaluate(lookup);
  EXPECT_TRUE(value.known()) << text;
  return value.number;
}

State state(std::string_view text) { return parse(text).evaluate(lookup).state; }

TEST(Formula, FollowsTheRulesOfArithmetic) {
  EXPECT_EQ(number("1 + 2 * a__six.sum"), 13);
  EXPECT_EQ(number("(1 + 2) * a__six.sum"), 18);
  EXPECT_EQ(number("a__six.sum - a__two.sum - 1"), 3);
  EXPECT_EQ(number("12 / a__six.sum / a__two.sum"), 1);
  EXPECT_EQ(number("-a__two.sum * 1e3\n + 0.5"), -1999.5);
  EXPECT_EQ(number("max(1, a__six.sum, 3) + min(a__two.sum, 9)"), 8);
}

TEST(Formula, NeverTurnsAMissingCounterIntoZero) {
  EXPECT_EQ(state("0 * a__lacking.sum"), State::kUnavailable);
  EXPECT_EQ(state("1 + a__other.sum"), State::kNotCollected);
  EXPECT_EQ(state("a__other.sum + a__lacking.sum"), State::kUnavailable);
  EXPECT_EQ(state("sum(a__lacking.sum, a__lacking.sum)"), State::kUnavailable);
  EXPECT_EQ(state("max(a__six.sum, a__other.sum)"), State::kNotCollected);
  EXPECT_EQ(state("a__six.sum / a__zero.sum"), State::kUndefined);
  EXPECT_EQ(state("sum(1, 1 / a__zero.sum)"), State::kUndefined);
}

TEST(Formula, BridgesTheDifferencesBetweenChips) {
  EXPECT_EQ(number("a__lacking.sum | a__two.sum | a__six.sum"), 2);
  EXPECT_EQ(number("sum(a__lacking.sum, a__two.sum, a__six.sum)"), 8);
  EXPECT_EQ(state("a__lacking.sum | a__other.sum"), State::kNotCollected);
}

TEST(Formula, UsesAFallbackButNeverAsksForIt) {
  const Formula formula = parse("a__other.sum").with_fallback(parse("a__six.sum"));
  EXPECT_EQ(formula.evaluate(lookup).number, 6);
  EXPECT_EQ(formula.inputs().size(), 1);
}

TEST(Formula, IsAdditiveOnlyIfLinearInSums) {
  EXPECT_TRUE(parse("a__x.sum + 2 * a__y.sum / 32").is_additive());
  EXPECT_FALSE(parse("a__x.sum / a__y.sum").is_additive());
  EXPECT_FALSE(parse("a__x.sum + 1").is_additive());
  EXPECT_FALSE(parse("a__x.sum.per_second").is_additive());
}

TEST(Formula, SpellsItselfWithTheParenthesesThatItNeeds) {
  for (const char* text : {"1 - (2 - a__x.sum)", "(a__x.sum | a__y.sum) / 32", "max(1, 2 * a__x.sum + 3)"}) {
    EXPECT_EQ(parse(text).text(), text);
  }
}

TEST(Formula, SaysWhatIsWrongAndWhere) {
  const auto message = [](const std::string& text) { return testing::error_message([&] { parse(text); }); };
  EXPECT_EQ(message("1 +"), "expected a number or a name at its end");
  EXPECT_EQ(message("1 ^ 2"), "expected an operator at '^ 2'");
  EXPECT_EQ(message("(1"), "expected ')' at its end");
  EXPECT_THAT(message("sqrt(2)"), HasSubstr("no function 'sqrt'"));
  EXPECT_THAT(message(std::string(100000, '(')), HasSubstr("nests"));
  EXPECT_THAT(message(std::string(100000, '-')), HasSubstr("nests"));
}

}  // namespace
}  // namespace warpglass::metrics
