#include "collect/nvtx/strings.h"

#include <map>
#include <unordered_set>

#include "collect/attachment.h"
#include "collect/guard.h"
#include "collect/lane.h"
#include "collect/settings.h"

namespace warpglass::collect::nvtx {
namespace {

// Python's nvtx registers every message, so the strings kept here need a bound. Later ones go to `record`, and their
// handle is a number with the lowest bit set, which no pointer to a string has.
constexpr size_t kMaxKeptBytes = size_t{8} << 20;
constexpr size_t kBytesPerEntry = 80;

struct Registry {
  std::map<std::string, uint32_t, std::less<>> domains;
  std::unordered_set<std::string> strings;
  size_t kept_bytes = 0;
  uint32_t last_number = 0;
};

void append_utf8(uint32_t code, std::string& out) {
  if (code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff)) code = 0xfffd;
  if (code < 0x80) {
    out += static_cast<char>(code);
    return;
  }
  const int trailing = 1 + (code >= 0x800 ? 1 : 0) + (code >= 0x10000 ? 1 : 0);
  out += static_cast<char>((0xff80U >> trailing) | (code >> (6 * trailing)));
  for (int i = trailing - 1; i >= 0; --i) out += static_cast<char>(0x80 | ((code >> (6 * i)) & 0x3f));
}

template <class Handle>
Handle as_handle(uintptr_t value) {
  return reinterpret_cast<Handle>(value);  // NOLINT(performance-no-int-to-ptr): handles are opaque
}

}  // namespace

std::string text_of(const wchar_t* text) {
  std::string out;
  for (; text != nullptr && *text != 0 && out.size() <= spool::kMaxText; ++text) {
    append_utf8(static_cast<uint32_t>(*text), out);
  }
  return out;
}

nvtxDomainHandle_t create_domain(std::string_view name) {
  uint32_t id = 0;
  guarded([&] {
    const std::lock_guard lock(state_mutex());
    auto& domains = immortal<Registry>().domains;
    const auto [entry, is_new] = domains.emplace(name, domains.size() + 1);
    id = entry->second;
    if (is_new) define_name(spool::Named::kDomain, id, name);
  });
  return as_handle<nvtxDomainHandle_t>(id);
}

nvtxStringHandle_t register_string(std::string_view text) {
  uintptr_t handle = 0;
  guarded([&] {
    const std::lock_guard lock(state_mutex());
    Registry& registry = immortal<Registry>();
    const std::string key(text);
    auto entry = registry.strings.find(key);
    if (entry == registry.strings.end() && (registry.kept_bytes < kMaxKeptBytes || text == settings().capture_range)) {
      entry = registry.strings.insert(key).first;
      registry.kept_bytes += key.size() + kBytesPerEntry;
    }
    if (entry != registry.strings.end()) {
      handle = reinterpret_cast<uintptr_t>(&*entry);
      return;
    }
    if (++registry.last_number == 0) ++registry.last_number;
    emit(spool::Name{spool::Named::kRegisteredString, registry.last_number}, text);
    handle = uintptr_t{registry.last_number} << 1 | 1;
  });
  return as_handle<nvtxStringHandle_t>(handle);
}

Message::Message(int32_t type, const nvtxMessageValue_t& value) {
  if (type == NVTX_MESSAGE_TYPE_ASCII) {
    text_ = text_of(value.ascii);
  } else if (type == NVTX_MESSAGE_TYPE_UNICODE) {
    text_ = converted_ = text_of(value.unicode);
  } else if (type == NVTX_MESSAGE_TYPE_REGISTERED && value.registered != nullptr) {
    const auto handle = reinterpret_cast<uintptr_t>(value.registered);
    if ((handle & 1) != 0) {
      number_ = static_cast<uint32_t>(handle >> 1);
    } else {
      text_ = *reinterpret_cast<const std::string*>(value.registered);
    }
  }
}

}  // namespace warpglass::collect::nvtx
