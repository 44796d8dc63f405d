#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace warpglass {

// The items of lists with commas, such as the values of a repeated option.
std::vector<std::string> split_lists(std::span<const std::string> lists);

// "a, b or c".
std::string listed(std::span<const std::string> words, std::string_view conjunction);

// Of ASCII letters only.
std::string lower_case(std::string_view text);

}  // namespace warpglass
