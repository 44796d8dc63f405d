#include "collect/nvtx/payloads/schema.h"

#include <algorithm>
#include <optional>

#include "collect/attachment.h"
#include "collect/guard.h"
#include "collect/nvtx/strings.h"

namespace warpglass::collect::nvtx {
namespace {

constexpr size_t kMaxSchemas = 10'000;
constexpr int kMaxNesting = 8;
constexpr size_t kMaxLength = size_t{1} << 30;

// By domain and id. None is ever changed or removed, so they are read without the lock.
using Schemas = std::map<std::pair<uint32_t, uint64_t>, Schema>;

ValueType plain(ValueType::Kind kind, size_t size) { return {kind, size, size}; }

ValueType predefined_type(uint64_t id) {
#define TYPE(name) NVTX_PAYLOAD_ENTRY_TYPE_##name
  using enum ValueType::Kind;
  // clang-format off
  switch (id) {
    case TYPE(CHAR): case TYPE(INT8): return plain(kSigned, 1);
    case TYPE(SHORT): case TYPE(INT16): return plain(kSigned, 2);
    case TYPE(INT): case TYPE(INT32): return plain(kSigned, 4);
    case TYPE(LONG): case TYPE(LONGLONG): case TYPE(INT64): return plain(kSigned, 8);
    case TYPE(UCHAR): case TYPE(UINT8): case TYPE(CHAR8): case TYPE(BYTE): return plain(kUnsigned, 1);
    case TYPE(USHORT): case TYPE(UINT16): case TYPE(CHAR16): return plain(kUnsigned, 2);
    case TYPE(UINT): case TYPE(UINT32): case TYPE(WCHAR): case TYPE(CHAR32): case TYPE(PID_UINT32):
    case TYPE(TID_UINT32): return plain(kUnsigned, 4);
    case TYPE(ULONG): case TYPE(ULONGLONG): case TYPE(UINT64): case TYPE(SIZE): case TYPE(ADDRESS):
    case TYPE(PID_UINT64): case TYPE(TID_UINT64): case TYPE(SCOPE_ID): return plain(kUnsigned, 8);
    case TYPE(FLOAT): case TYPE(FLOAT32): return plain(kReal, 4);
    case TYPE(DOUBLE): case TYPE(FLOAT64): return plain(kReal, 8);
    case TYPE(CATEGORY): return plain(kCategory, 4);
    case TYPE(COLOR_ARGB): return plain(kColor, 4);
    case TYPE(CSTRING): case TYPE(CSTRING_UTF8): return {kText, 0, 1};
    case TYPE(CSTRING_UTF16): return {kWideText, 0, 2};
    case TYPE(CSTRING_UTF32): return {kWideText, 0, 4};
    case TYPE(NVTX_REGISTERED_STRING_HANDLE): return plain(kRegisteredText, 8);
    case TYPE(FLOAT16): case TYPE(BF16): return plain(kOpaque, 2);
    case TYPE(TF32): return plain(kOpaque, 4);
    case TYPE(LONGDOUBLE): case TYPE(INT128): case TYPE(UINT128): case TYPE(FLOAT128): return plain(kOpaque, 16);
    default: return {};
  }
    // clang-format on
#undef TYPE
}

// All but its offset.
Field describe(nvtxDomainHandle_t domain, const nvtxPayloadSchemaEntry_t& entry) {
  constexpr uint64_t kArrayBits = 7 * NVTX_PAYLOAD_ENTRY_FLAG_ARRAY_FIXED_SIZE;
  constexpr uint64_t kRelative = NVTX_PAYLOAD_ENTRY_FLAG_OFFSET_FROM_BASE | NVTX_PAYLOAD_ENTRY_FLAG_OFFSET_FROM_HERE;
  constexpr uint64_t kPointer = NVTX_PAYLOAD_ENTRY_FLAG_POINTER | NVTX_PAYLOAD_ENTRY_FLAG_DEEP_COPY;
  Field field{.name = std::string(text_of(entry.name)),
              .type = find_type(domain, entry.type),
              .is_message = (entry.flags & NVTX_PAYLOAD_ENTRY_FLAG_EVENT_MESSAGE) != 0};
  ValueType& type = field.type;
  const uint64_t array = entry.flags & kArrayBits;
  const uint64_t length = entry.arrayOrUnionDetail;
  const bool text = type.kind == ValueType::kText || type.kind == ValueType::kWideText;
  const bool fixed =
      length > 0 && length <= kMaxLength && (array == NVTX_PAYLOAD_ENTRY_FLAG_ARRAY_FIXED_SIZE || (text && array == 0));
  const bool ends_in_nul =
      text && length == 0 && (array == 0 || array == NVTX_PAYLOAD_ENTRY_FLAG_ARRAY_ZERO_TERMINATED);

  if ((entry.flags & kRelative) != 0) return {};
  if ((entry.flags & kPointer) != 0 || (ends_in_nul && array == 0)) {
    type = plain(ends_in_nul && type.kind == ValueType::kText ? ValueType::kTextPointer : ValueType::kOpaque, 8);
  } else if (fixed && text) {
    type.size = length * type.alignment;
  } else if (fixed && type.size > 0) {
    field.array_length = length;
  } else if (array != 0 && !ends_in_nul) {
    return {};
  }
  if ((entry.flags & NVTX_PAYLOAD_ENTRY_FLAG_HIDE) != 0 && !field.is_message) type.kind = ValueType::kOpaque;
  return field;
}

size_t round_up(size_t size, size_t alignment) { return (size + alignment - 1) / alignment * alignment; }

// An entry without an offset follows the one before it, as in a C struct: after one of unknown size it is left out.
Schema lay_out(nvtxDomainHandle_t domain, const nvtxPayloadSchemaAttr_t& attributes) {
  const auto given = [&](uint64_t bit, size_t value) { return (attributes.fieldMask & bit) != 0 ? value : 0; };
  const size_t count = given(NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_NUM_ENTRIES, attributes.numEntries);
  const size_t packing = given(NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_ALIGNMENT, attributes.packAlign);
  Schema schema{{ValueType::kStruct}};
  std::optional<size_t> end = 0;
  for (size_t i = 0; count > 0 ? i < count : attributes.entries[i].type != NVTX_PAYLOAD_ENTRY_TYPE_INVALID; ++i) {
    const nvtxPayloadSchemaEntry_t& entry = attributes.entries[i];
    if (entry.offset == 0 && !end) continue;
    Field field = describe(domain, entry);
    const size_t alignment = packing > 0 ? std::min(packing, field.type.alignment) : field.type.alignment;
    schema.type.alignment = std::max(schema.type.alignment, alignment);
    field.offset = entry.offset > 0 ? entry.offset : round_up(end.value_or(0), alignment);
    end = field.offset + field.type.size * std::max<size_t>(field.array_length, 1);
    if (field.type.size == 0) end.reset();
    if (field.type.schema != nullptr) schema.depth = std::max(schema.depth, field.type.schema->depth + 1);
    if (field.name.empty()) field.name = std::to_string(i);
    if (field.type.kind != ValueType::kOpaque) schema.fields.push_back(std::move(field));
  }
  if (attributes.type == NVTX_PAYLOAD_SCHEMA_TYPE_STATIC)
    schema.type.size = given(NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_STATIC_SIZE, attributes.payloadStaticSize);
  if (schema.type.size == 0) schema.type.size = round_up(end.value_or(0), schema.type.alignment);
  if (schema.type.size > kMaxLength || schema.depth > kMaxNesting) return {};
  return schema;
}

// The program may choose the id. The first to register one keeps it.
template <class Make>
uint64_t store(nvtxDomainHandle_t domain, uint64_t chosen_id, Make make) {
  uint64_t stored_id = 0;
  guarded([&] {
    const std::lock_guard lock(state_mutex());
    Schemas& schemas = immortal<Schemas>();
    if (schemas.size() >= kMaxSchemas) return;
    const uint64_t id = chosen_id != 0 ? chosen_id : NVTX_PAYLOAD_SCHEMA_ID_DYNAMIC_START + schemas.size();
    const auto [entry, is_new] = schemas.emplace(std::pair(domain_id(domain), id), make());
    if (is_new) entry->second.type.schema = &entry->second;
    stored_id = id;
  });
  return stored_id;
}

}  // namespace

ValueType find_type(nvtxDomainHandle_t domain, uint64_t id) {
  if (id < NVTX_PAYLOAD_SCHEMA_ID_STATIC_START) return predefined_type(id);
  const std::lock_guard lock(state_mutex());
  const Schemas& schemas = immortal<Schemas>();
  const auto found = schemas.find({domain_id(domain), id});
  return found == schemas.end() ? ValueType{} : found->second.type;
}

uint64_t register_schema(nvtxDomainHandle_t domain, const nvtxPayloadSchemaAttr_t* attributes) {
  if (attributes == nullptr) return 0;
  const auto has = [&](uint64_t bit) { return (attributes->fieldMask & bit) != 0; };
  const bool is_struct =
      has(NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_ENTRIES) && attributes->entries != nullptr &&
      (attributes->type == NVTX_PAYLOAD_SCHEMA_TYPE_STATIC || attributes->type == NVTX_PAYLOAD_SCHEMA_TYPE_DYNAMIC);
  return store(domain, has(NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_SCHEMA_ID) ? attributes->schemaId : 0,
               [&] { return is_struct ? lay_out(domain, *attributes) : Schema{}; });
}

uint64_t register_enum(nvtxDomainHandle_t domain, const nvtxPayloadEnumAttr_t* attributes) {
  if (attributes == nullptr) return 0;
  const auto has = [&](uint64_t bit) { return (attributes->fieldMask & bit) != 0; };
  return store(domain, has(NVTX_PAYLOAD_ENUM_ATTR_FIELD_SCHEMA_ID) ? attributes->schemaId : 0, [&] {
    const size_t size = has(NVTX_PAYLOAD_ENUM_ATTR_FIELD_SIZE) ? attributes->sizeOfEnum : 0;
    if (size == 0 || size > sizeof(uint64_t)) return Schema{};
    Schema schema{plain(ValueType::kEnum, size)};
    const bool listed = has(NVTX_PAYLOAD_ENUM_ATTR_FIELD_ENTRIES) && has(NVTX_PAYLOAD_ENUM_ATTR_FIELD_NUM_ENTRIES);
    for (size_t i = 0; listed && attributes->entries != nullptr && i < attributes->numEntries; ++i) {
      schema.enumerators.emplace(attributes->entries[i].value, text_of(attributes->entries[i].name));
    }
    return schema;
  });
}

}  // namespace warpglass::collect::nvtx
