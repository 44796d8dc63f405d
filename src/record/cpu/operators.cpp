#include "record/cpu/operators.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include "spool/cpu_events.h"

namespace warpglass::record {
namespace {

struct TensorType {
  uint8_t number;
  std::string_view name;
  std::string_view precision;
};
constexpr auto kTypes = std::to_array<TensorType>({
    {0, "u8", {}},        {1, "i8", "int8"},     {2, "i16", {}},        {3, "i32", {}},  {4, "i64", {}},
    {5, "f16", "fp16"},   {6, "f32", "fp32"},    {7, "f64", "fp64"},    {8, "c32", {}},  {9, "c64", {}},
    {10, "c128", {}},     {11, "bool", {}},      {12, "qi8", {}},       {13, "qu8", {}}, {14, "qi32", {}},
    {15, "bf16", "bf16"}, {23, "f8e5m2", "fp8"}, {24, "f8e4m3", "fp8"}, {27, "u16", {}}, {28, "u32", {}},
    {29, "u64", {}},      {44, "f8e8m0", {}},    {45, "f4x2", {}},
});

struct Argument {
  uint8_t kind;
  std::vector<uint64_t> sizes;

  const TensorType* type() const {
    const auto* found = std::ranges::find(kTypes, kind, &TensorType::number);
    return found == kTypes.end() ? nullptr : found;
  }
  // An optional tensor that is absent comes as an empty one of no type.
  bool is_tensor() const {
    return type() != nullptr || (kind < spool::kZeroArgument && sizes != std::vector<uint64_t>{0});
  }
  double size_from_end(size_t place) const { return static_cast<double>(sizes[sizes.size() - place]); }
  double elements() const {
    double count = 1;
    for (const uint64_t size : sizes) count *= static_cast<double>(size);
    return count;
  }
};

std::vector<Argument> read_arguments(std::string_view bytes) {
  const auto next = [&]() -> uint8_t {
    const char byte = bytes.empty() ? '\0' : bytes.front();
    bytes.remove_prefix(bytes.empty() ? 0 : 1);
    return byte;
  };
  std::vector<Argument> arguments;
  while (!bytes.empty()) {
    Argument& argument = arguments.emplace_back(Argument{next(), {}});
    if (argument.kind < spool::kZeroArgument) argument.sizes.resize(next());
    for (uint64_t& size : argument.sizes) {
      for (unsigned shift = 0, byte = 0x80; (byte & 0x80) != 0 && shift < 64; shift += 7) {
        byte = next();
        size |= uint64_t{byte & 0x7f} << shift;
      }
    }
  }
  return arguments;
}

// The position of the first factor; the second follows it.
constexpr auto kProducts = std::to_array<std::pair<std::string_view, size_t>>({
    {"aten::mm", 0},
    {"aten::bmm", 0},
    {"aten::_scaled_mm", 0},
    {"aten::_scaled_mm_v2", 0},
    {"aten::_int_mm", 0},
    {"aten::addmm", 1},
    {"aten::addmm_", 1},
    {"aten::_addmm_activation", 1},
    {"aten::baddbmm", 1},
    {"aten::baddbmm_", 1},
    {"aten::addbmm", 1},
});

// Keys and values follow the queries, which a backward step has after the gradient.
struct Attention {
  std::string_view name;
  size_t is_causal;
};
constexpr std::string_view kAttentionPrefix = "aten::_scaled_dot_product_";
constexpr auto kAttentions = std::to_array<Attention>({
    {"flash_attention", 4},
    {"flash_attention_backward", 11},
    {"efficient_attention", 6},
    {"efficient_attention_backward", 11},
    {"cudnn_attention", 6},
    {"cudnn_attention_backward", 14},
});

bool are_matrices(const std::vector<Argument>& arguments, size_t first, size_t count) {
  return first + count <= arguments.size() &&
         std::ranges::all_of(std::span(arguments).subspan(first, count),
                             [](const Argument& argument) { return argument.sizes.size() >= 2; });
}

struct Arithmetic {
  double flop = 0;
  const Argument* operand = nullptr;
};

Arithmetic of_product(std::string_view name, const std::vector<Argument>& arguments) {
  const auto* product = std::ranges::find(kProducts, name, [](const auto& entry) { return entry.first; });
  if (product == kProducts.end() || !are_matrices(arguments, product->second, 2)) return {};
  const Argument& left = arguments[product->second];
  return {2 * left.elements() * arguments[product->second + 1].size_from_end(1), &left};
}

// Forward there are two products. Backward there are five, one of which computes the scores again.
Arithmetic of_attention(std::string_view name, const std::vector<Argument>& arguments) {
  if (!name.starts_with(kAttentionPrefix)) return {};
  const auto* attention = std::ranges::find(kAttentions, name.substr(kAttentionPrefix.size()), &Attention::name);
  const bool backward = name.ends_with("_backward");
  const size_t first = backward ? 1 : 0;
  if (attention == kAttentions.end() || !are_matrices(arguments, first, 3) || attention->is_causal >= arguments.size())
    return {};
  const Argument& query = arguments[first];
  const double queries = query.size_from_end(2);
  const double keys = arguments[first + 1].size_from_end(2);
  const double key_width = query.size_from_end(1);
  const double value_width = arguments[first + 2].size_from_end(1);
  double pairs = queries * keys;
  if (arguments[attention->is_causal].kind == spool::kOtherArgument) {
    const double triangle = std::min(queries, keys);
    pairs = triangle * (triangle + 1) / 2 + (queries - triangle) * keys;
  }
  const double heads = query.elements() / (queries * key_width);
  return {2 * heads * pairs * (backward ? 3 * key_width + 2 * value_width : key_width + value_width), &query};
}

}  // namespace

Operator::Operator(std::string_view text) : name(text.substr(0, text.find('\0'))) {
  const std::vector<Argument> arguments = read_arguments(text.substr(std::min(text.size(), name.size() + 1)));
  for (const Argument& argument : arguments) {
    if (!argument.is_tensor()) continue;
    shapes += fmt::format("{}{}[{}]", shapes.empty() ? "" : ", ",
                          argument.type() != nullptr ? argument.type()->name : "other", fmt::join(argument.sizes, ","));
  }
  for (const Arithmetic& found : {of_product(name, arguments), of_attention(name, arguments)}) {
    constexpr double kMostFlop = 9e18;
    const TensorType* type = found.flop > 0 && found.flop < kMostFlop ? found.operand->type() : nullptr;
    if (type == nullptr || type->precision.empty()) continue;
    flop = static_cast<int64_t>(found.flop);
    precision = type->precision;
  }
}

bool names_tf32_kernel(std::string_view kernel) {
  constexpr auto kWords = std::to_array<std::string_view>({"tf32", "tensorop", "s1688", "nvjet"});
  return std::ranges::any_of(kWords, [&](std::string_view word) { return kernel.find(word) != kernel.npos; });
}

}  // namespace warpglass::record
