#include "collect/nvtx/payloads/render.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>

#include "collect/guard.h"
#include "collect/nvtx/payloads/schema.h"

namespace warpglass::collect::nvtx {
namespace {

// With room for the closing braces, and for what the range's end may add.
constexpr size_t kMaxJson = spool::kMaxText / 2 - 16;

// Part of a payload. The program may leave the size to the schema, and gives SIZE_MAX then.
struct Bytes {
  const char* data;
  size_t size;

  Bytes from(size_t offset) const { return offset < size ? Bytes{data + offset, size - offset} : Bytes{data, 0}; }

  uint64_t integer(size_t width) const {
    static_assert(std::endian::native == std::endian::little);
    uint64_t value = 0;
    std::memcpy(&value, data, width);
    return value;
  }
};

int64_t sign_extended(uint64_t bits, size_t width) {
  const size_t unused = 64 - 8 * width;
  return static_cast<int64_t>(bits << unused) >> unused;
}

std::string read_text(const ValueType& type, Bytes bytes) {
  const size_t size = std::min({type.size > 0 ? type.size : SIZE_MAX, bytes.size, spool::kMaxText});
  if (type.kind == ValueType::kText) return {bytes.data, strnlen(bytes.data, size)};
  if (type.kind == ValueType::kWideText) {
    std::wstring wide;
    const size_t width = type.alignment;
    for (size_t at = 0; at + width <= size && bytes.from(at).integer(width) != 0; at += width) {
      const auto unit = static_cast<wchar_t>(bytes.from(at).integer(width));
      const bool ends_pair = width == 2 && unit >> 10 == 0x37 && !wide.empty() && wide.back() >> 10 == 0x36;
      if (ends_pair) {
        wide.back() = 0x10000 + ((wide.back() & 0x3ff) << 10 | (unit & 0x3ff));
      } else {
        wide += unit;
      }
    }
    return text_of(wide.c_str());
  }
  const bool registered = type.kind == ValueType::kRegisteredText;
  const Message message(registered ? NVTX_MESSAGE_TYPE_REGISTERED : NVTX_MESSAGE_TYPE_ASCII,
                        std::bit_cast<nvtxMessageValue_t>(bytes.integer(sizeof(void*))));
  return std::string(message.text());
}

bool is_text(const ValueType& type) { return type.kind >= ValueType::kText && type.kind <= ValueType::kRegisteredText; }

class Renderer {
 public:
  explicit Renderer(Described& event) : event_(event) {}

  void add_fields(const Schema& schema, Bytes bytes) {
    for (const Field& field : schema.fields) add_field(field, bytes.from(field.offset));
  }

  void add_field(const Field& field, Bytes bytes) {
    const ValueType& type = field.type;
    if (bytes.size == 0 || bytes.size < type.size * std::max<size_t>(field.array_length, 1)) return;
    if (field.array_length == 0 && take_attribute(field, bytes)) return;
    const size_t before = json_.size();
    if (json_.back() != '{') json_ += ',';
    add_text(field.name);
    json_ += ':';
    field.array_length == 0 ? add_value(type, bytes) : add_array(field, bytes);
    if (json_.size() > kMaxJson) json_.resize(before);
  }

  // Empty if there were no fields.
  std::string finish() { return json_.size() > 1 ? std::move(json_) + '}' : ""; }

 private:
  bool take_attribute(const Field& field, Bytes bytes) {
    if (field.is_message && is_text(field.type)) {
      event_.message.replace(read_text(field.type, bytes));
      event_.annotation.registered_string = 0;
    } else if (field.type.kind == ValueType::kCategory) {
      event_.annotation.category = static_cast<uint32_t>(bytes.integer(4));
    } else if (field.type.kind == ValueType::kColor) {
      event_.annotation.color = static_cast<uint32_t>(bytes.integer(4));
      event_.annotation.has_color = true;
    } else {
      return false;
    }
    return true;
  }

  void add_array(const Field& field, Bytes bytes) {
    json_ += '[';
    for (size_t i = 0; i < field.array_length && json_.size() <= kMaxJson; ++i) {
      if (i > 0) json_ += ',';
      add_value(field.type, bytes.from(i * field.type.size));
    }
    json_ += ']';
  }

  void add_value(const ValueType& type, Bytes bytes) {
    if (is_text(type)) return add_text(read_text(type, bytes));
    if (type.kind == ValueType::kStruct) {
      json_ += '{';
      add_fields(*type.schema, bytes);
      json_ += '}';
      return;
    }
    const uint64_t bits = bytes.integer(type.size);
    if (type.kind == ValueType::kEnum) return add_enumerator(type, bits);
    if (type.kind == ValueType::kSigned) return add_number(sign_extended(bits, type.size));
    if (type.kind != ValueType::kReal) return add_number(bits);
    if (type.size == sizeof(double)) return add_number(std::bit_cast<double>(bits));
    add_number(std::bit_cast<float>(static_cast<uint32_t>(bits)));
  }

  void add_enumerator(const ValueType& type, uint64_t bits) {
    const auto& names = type.schema->enumerators;
    auto found = names.find(bits);
    if (found == names.end()) found = names.find(sign_extended(bits, type.size));
    found == names.end() ? add_number(bits) : add_text(found->second);
  }

  template <class Number>
  void add_number(Number number) {
    std::array<char, 32> digits{};
    if (std::isfinite(number)) {
      json_.append(digits.data(), std::to_chars(digits.data(), digits.data() + digits.size(), number).ptr);
    } else {
      json_ += "null";
    }
  }

  void add_text(std::string_view text) {
    constexpr std::string_view kHex = "0123456789abcdef";
    json_ += '"';
    for (const char c : text) {
      if (static_cast<unsigned char>(c) < ' ') {
        json_ += {'\\', 'u', '0', '0', kHex[c >> 4], kHex[c & 15]};
        continue;
      }
      if (c == '"' || c == '\\') json_ += '\\';
      json_ += c;
    }
    json_ += '"';
  }

  Described& event_;
  std::string json_ = "{";
};

}  // namespace

void add_payloads(nvtxDomainHandle_t domain, std::span<const nvtxPayloadData_t> payloads, Described& event) {
  if (payloads.data() == nullptr) return;
  guarded([&] {
    Renderer renderer(event);
    for (size_t i = 0; i < payloads.size(); ++i) {
      const ValueType type = find_type(domain, payloads[i].schemaId);
      const Bytes bytes{static_cast<const char*>(payloads[i].payload), payloads[i].size};
      if (bytes.data == nullptr || type.kind == ValueType::kOpaque) continue;
      if (type.kind == ValueType::kStruct) {
        renderer.add_fields(*type.schema, bytes);
      } else {
        const size_t length = type.size == 0 || bytes.size == SIZE_MAX ? 0 : bytes.size / type.size;
        renderer.add_field({std::to_string(i), type, 0, length > 1 ? length : 0}, bytes);
      }
    }
    event.json = renderer.finish();
    if (!event.json.empty()) event.annotation.payload_type = spool::PayloadType::kStructured;
  });
}

}  // namespace warpglass::collect::nvtx
