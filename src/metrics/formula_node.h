// The tree of a formula, private to its parser and its evaluator.
#pragma once

#include <array>

#include "metrics/formula.h"

namespace warpglass::metrics {

enum class Operation : uint8_t {
  kNumber,
  kMetric,
  kEither,
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kSum,
  kMax,
  kMin,
  kFallback,
};

struct Formula::Node {
  Operation operation = Operation::kNumber;
  double number = 0;
  std::string metric;
  std::vector<std::shared_ptr<const Node>> operands;
  size_t size = 1;  // of the whole tree, shared parts as often as they are used
};

struct Spelling {
  Operation operation;
  std::string_view text;
  int binding;  // operators with a higher one bind tighter; functions have kFunction
};

constexpr int kFunction = 3;
constexpr auto kSpellings = std::to_array<Spelling>({{Operation::kEither, "|", 0},
                                                     {Operation::kAdd, "+", 1},
                                                     {Operation::kSubtract, "-", 1},
                                                     {Operation::kMultiply, "*", 2},
                                                     {Operation::kDivide, "/", 2},
                                                     {Operation::kSum, "sum", kFunction},
                                                     {Operation::kMax, "max", kFunction},
                                                     {Operation::kMin, "min", kFunction}});

}  // namespace warpglass::metrics
