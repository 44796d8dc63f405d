#include "record/drain/nvtx_names.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>

namespace warpglass::record {
namespace {

constexpr size_t kMaxLatestBytes = size_t{24} << 20;
constexpr size_t kMaxReusedBytes = size_t{8} << 20;
constexpr size_t kBytesPerEntry = 48;

// With a decimal point even when whole, so that it reads back as a real.
template <class Real>
std::string real_text(Real value) {
  std::string text = fmt::format("{}", value);
  if (text.find_first_not_of("-0123456789") == std::string::npos) text += ".0";
  return text;
}

}  // namespace

void NvtxNames::register_string(uint64_t id, std::string_view text) {
  latest_.push_back({id, std::string(text)});
  latest_bytes_ += text.size() + kBytesPerEntry;
  for (; latest_bytes_ > kMaxLatestBytes; latest_.pop_front()) {
    Registered& oldest = latest_.front();
    const size_t bytes = oldest.text.size() + kBytesPerEntry;
    latest_bytes_ -= bytes;
    if (oldest.uses < 2 || reused_bytes_ >= kMaxReusedBytes) continue;
    reused_.emplace(oldest.id, std::move(oldest.text));
    reused_bytes_ += bytes;
  }
}

std::string_view NvtxNames::registered_string(uint32_t id) {
  const auto is_older = [&](const Registered& entry) { return entry.id < id; };
  const bool is_newest = !latest_.empty() && latest_.back().id == id;
  const auto found = is_newest ? latest_.end() - 1 : std::partition_point(latest_.begin(), latest_.end(), is_older);
  if (found != latest_.end() && found->id == id) {
    ++found->uses;
    return found->text;
  }
  if (const auto reused = reused_.find(id); reused != reused_.end()) return reused->second;
  context_.router.count_loss(
      context_.process,
      {"names_forgotten",
       "the program registered more NVTX strings than are kept, and some ranges are named (forgotten); put changing "
       "values in a payload instead of the name"},
      0);
  return "(forgotten)";
}

std::optional<std::string> NvtxNames::payload_text(const spool::Annotation& raw, int32_t thread) {
  switch (raw.payload_type) {
    case spool::PayloadType::kUnsigned:
      return std::to_string(raw.payload);
    case spool::PayloadType::kSigned:
      return std::to_string(static_cast<int64_t>(raw.payload));
    case spool::PayloadType::kDouble:
      return real_text(std::bit_cast<double>(raw.payload));
    case spool::PayloadType::kFloat:
      return real_text(std::bit_cast<float>(static_cast<uint32_t>(raw.payload)));
    case spool::PayloadType::kStructured: {
      auto waiting = structured_payloads_.extract(thread);
      return waiting.empty() ? std::nullopt : std::optional(std::move(waiting.mapped()));
    }
    default:
      return std::nullopt;
  }
}

Annotation NvtxNames::resolve(const spool::Annotation& raw, const SpoolEvent& event) {
  Annotation annotation{
      .name = std::string(raw.registered_string == 0 ? event.text : registered_string(raw.registered_string)),
      .payload = payload_text(raw, event.thread),
      .color = raw.has_color ? raw.color : report::kNull,
      .process = context_.process,
      .thread = event.thread};
  if (raw.domain != 0) {
    const auto found = domains_.find(raw.domain);
    annotation.domain = found == domains_.end() ? std::string_view("(unknown)") : found->second;
  }
  if (raw.category != 0) {
    const auto found = categories_.find(uint64_t{raw.domain} << 32 | raw.category);
    annotation.category = found == categories_.end() ? std::to_string(raw.category) : found->second;
  }
  return annotation;
}

}  // namespace warpglass::record
