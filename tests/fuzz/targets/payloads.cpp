// The schemas of NVTX's structured payloads, and payloads read by them.
#include "fuzz/target.h"

#if WARPGLASS_HAVE_NVTX_PAYLOADS
#include <deque>

#include "collect/attachment.h"
#include "collect/guard.h"
#include "collect/nvtx/payloads/render.h"
#include "collect/nvtx/payloads/schema.h"

// In place of the rest of the collector. A pointer in a payload is the program's to get right, and is not followed.
namespace warpglass::collect {
std::recursive_mutex& state_mutex() { return immortal<std::recursive_mutex>(); }
std::string nvtx::text_of(const wchar_t* text) { return std::string(std::wcslen(text), 'w'); }
nvtx::Message::Message(int32_t /*type*/, const nvtxMessageValue_t& /*value*/) : text_("pointed to") {}
}  // namespace warpglass::collect

namespace warpglass::fuzz {
namespace {

namespace nvtx = collect::nvtx;

constexpr uint64_t kFirstId = NVTX_PAYLOAD_SCHEMA_ID_STATIC_START;
constexpr uint8_t kEnumByte = 0x80;  // as a type; the schemas follow it

uint64_t type_of(uint8_t byte) { return byte < kEnumByte ? byte : kFirstId + byte - kEnumByte; }

struct Entry {
  uint8_t type;
  uint8_t unused;
  uint16_t flags;
  uint32_t length;
  uint64_t offset;
};

void register_schema(uint64_t id, Input in) {
  nvtxPayloadSchemaAttr_t schema{.fieldMask = ~uint64_t{0}, .type = NVTX_PAYLOAD_SCHEMA_TYPE_STATIC, .schemaId = id};
  schema.payloadStaticSize = in.number<uint32_t>();
  schema.packAlign = in.number<uint8_t>();
  std::vector<nvtxPayloadSchemaEntry_t> entries;
  std::deque<std::string> names;
  while (!in.empty()) {
    const auto entry = in.number<Entry>();
    const char* name = names.emplace_back(in.until("\n")).c_str();
    entries.push_back({entry.flags, type_of(entry.type), name, nullptr, entry.length, entry.offset});
  }
  schema.numEntries = entries.size();
  entries.emplace_back();
  schema.entries = entries.data();
  nvtx::register_schema(nullptr, &schema);
}

// The size of an enum, a payload's type and bytes, and then schemas.
void render(std::string_view input) {
  collect::immortal<std::map<std::pair<uint32_t, uint64_t>, nvtx::Schema>>().clear();
  Input in(input);
  const nvtxPayloadEnum_t enumerator{"one", 1};
  const nvtxPayloadEnumAttr_t enumeration{~uint64_t{0}, "enum", &enumerator, 1, in.number<uint8_t>(), kFirstId};
  nvtx::register_enum(nullptr, &enumeration);
  const uint64_t type = type_of(in.number<uint8_t>());
  const std::string_view given = in.sized();
  const std::vector<char> bytes(given.begin(), given.end());
  for (uint64_t id = kFirstId + 1; !in.empty(); ++id) register_schema(id, Input(in.sized()));

  const nvtxPayloadData_t payload{type, bytes.size(), bytes.data()};
  nvtx::Described event("");
  nvtx::add_payloads(nullptr, {&payload, 1}, event);
  if (!event.json.empty()) insist_on_json(event.json);
}

Seeds payload_seeds() {
  const auto entry = [](uint8_t type, uint16_t flags = 0, uint32_t length = 0) {
    return bytes_of(Entry{type, 0, flags, length}) + "name\n";
  };
  const std::string head = bytes_of(0, '\0');
  const std::string inner = sized(head + entry(NVTX_PAYLOAD_ENTRY_TYPE_INT16) + entry(kEnumByte));
  const std::string outer = sized(head + entry(kEnumByte + 1, NVTX_PAYLOAD_ENTRY_FLAG_ARRAY_FIXED_SIZE, 2) +
                                  entry(NVTX_PAYLOAD_ENTRY_TYPE_DOUBLE) + entry(NVTX_PAYLOAD_ENTRY_TYPE_CSTRING, 0, 8));
  return {bytes_of('\4', uint8_t{kEnumByte + 2}) + sized(std::string(40, '\1')) + inner + outer};
}

}  // namespace

Targets payload_targets() { return {{"nvtx_payloads", render, payload_seeds}}; }

}  // namespace warpglass::fuzz
#else
warpglass::fuzz::Targets warpglass::fuzz::payload_targets() { return {}; }
#endif
