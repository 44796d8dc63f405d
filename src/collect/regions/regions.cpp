#include "collect/regions/regions.h"

#include <string>
#include <unordered_map>

#include "collect/attachment.h"
#include "collect/guard.h"
#include "collect/regions/loaded_code.h"

namespace warpglass::collect::regions {
namespace {

constexpr size_t kLongestField = 16'000;

constinit thread_local Thread thread_state{};

// By their text in the spool.
struct Sites {
  std::unordered_map<std::string, uint32_t> numbers;
};

std::string encode(const SiteFacts& facts) {
  const LoadedCode code = facts.code == nullptr ? LoadedCode() : find_loaded_code(facts.code);
  spool::SiteHead head;
  std::memset(&head, 0, sizeof head);  // its padding too, as it is part of a key
  head.address = code.address;
  head.line = facts.line;
  head.paradigm = facts.paradigm;
  std::string text(reinterpret_cast<const char*>(&head), sizeof head);
  for (const std::string_view field : {facts.name, facts.category, facts.file, std::string_view(code.binary)})
    (text += field.substr(0, kLongestField)) += '\0';
  return text;
}

}  // namespace

Thread& this_thread_state() {
  if (thread_state.lane == nullptr) [[unlikely]]
    thread_state.lane = &thread_lane;
  return thread_state;
}

uint32_t define_site(const SiteFacts& facts) {
  uint32_t number = spool::kOtherSites;
  guarded([&] {
    const std::string text = encode(facts);  // before our lock, since it takes the loader's
    const std::lock_guard lock(state_mutex());
    auto& numbers = immortal<Sites>().numbers;
    if (const auto known = numbers.find(text); known != numbers.end()) {
      number = known->second;
    } else if (numbers.size() + 1 < spool::kMaxSites) {
      number = static_cast<uint32_t>(numbers.size() + 1);
      define_name(spool::Named::kSite, number, text);
      numbers.emplace(text, number);
    }
  });
  return number;
}

}  // namespace warpglass::collect::regions
