// Domains and registered strings. Their handles stay valid for the life of the process, and in its forked children.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "collect/nvtx/api.h"

namespace warpglass::collect::nvtx {

// A null pointer gives empty text.
inline std::string_view text_of(const char* text) { return text == nullptr ? "" : text; }
std::string text_of(const wchar_t* text);

// One name gives one domain, whichever library asks.
nvtxDomainHandle_t create_domain(std::string_view name);
inline uint32_t domain_id(nvtxDomainHandle_t domain) {
  return static_cast<uint32_t>(reinterpret_cast<uintptr_t>(domain));
}

nvtxStringHandle_t register_string(std::string_view text);

// A message, as text or, when only `record` holds the text, as its number.
class Message {
 public:
  explicit Message(const char* text) : text_(text_of(text)) {}
  explicit Message(const wchar_t* text) : converted_(text_of(text)), text_(converted_) {}
  Message(int32_t type, const nvtxMessageValue_t& value);
  Message(const Message&) = delete;
  Message& operator=(const Message&) = delete;

  void replace(std::string text) {
    text_ = converted_ = std::move(text);
    number_ = 0;
  }

  std::string_view text() const { return text_; }
  uint32_t number() const { return number_; }

 private:
  std::string converted_;
  std::string_view text_;
  uint32_t number_ = 0;
};

}  // namespace warpglass::collect::nvtx
