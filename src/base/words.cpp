#include "base/words.h"

namespace warpglass {

std::vector<std::string> split_lists(std::span<const std::string> lists) {
  std::vector<std::string> items;
  for (const std::string& list : lists) {
    for (size_t begin = 0, end = 0; end != std::string::npos; begin = end + 1) {
      end = list.find(',', begin);
      items.push_back(list.substr(begin, end - begin));
    }
  }
  return items;
}

std::string listed(std::span<const std::string> words, std::string_view conjunction) {
  std::string text;
  for (size_t i = 0; i < words.size(); ++i) {
    if (i > 0) text += i + 1 < words.size() ? ", " : " " + std::string(conjunction) + " ";
    text += words[i];
  }
  return text;
}

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

}  // namespace warpglass
