// The layouts of structured payloads, as the program registers them.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "collect/nvtx/api.h"

namespace warpglass::collect::nvtx {

struct Schema;

// One value's type.
struct ValueType {
  enum Kind {
    kOpaque,  // takes up room, but is not shown
    kSigned,
    kUnsigned,
    kReal,
    kCategory,
    kColor,
    kText,      // in place, ended by NUL or by `size`
    kWideText,  // UTF-16 or UTF-32, by its alignment
    kTextPointer,
    kRegisteredText,
    kEnum,
    kStruct,
  };
  Kind kind = kOpaque;
  size_t size = 0;  // 0 if only the value itself can tell, or nothing
  size_t alignment = 1;
  const Schema* schema = nullptr;  // of an enum or a struct
};

struct Field {
  std::string name;
  ValueType type;
  size_t offset = 0;
  size_t array_length = 0;  // 0 for a single value
  bool is_message = false;
};

struct Schema {
  ValueType type;
  std::vector<Field> fields;  // those that can be shown
  std::map<uint64_t, std::string> enumerators;
  int depth = 0;
};

// One of NVTX's own types, or one registered in the domain. Opaque if it is neither.
ValueType find_type(nvtxDomainHandle_t domain, uint64_t id);

// Both return the new type's id, or 0.
uint64_t register_schema(nvtxDomainHandle_t domain, const nvtxPayloadSchemaAttr_t* attributes);
uint64_t register_enum(nvtxDomainHandle_t domain, const nvtxPayloadEnumAttr_t* attributes);

}  // namespace warpglass::collect::nvtx
