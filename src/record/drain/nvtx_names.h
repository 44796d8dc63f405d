#pragma once

#include <deque>
#include <string>
#include <unordered_map>

#include "record/drain/context.h"
#include "record/drain/scope.h"
#include "record/drain/spool_reader.h"

namespace warpglass::record {

// Turns the numbers in NVTX events into the names that the process gave them.
class NvtxNames {
 public:
  explicit NvtxNames(ProcessContext& context) : context_(context) {}

  void name_domain(uint64_t id, std::string_view name) {
    domains_.emplace(id, name);
    if (name == "NCCL") nccl_domain_ = id;
  }
  bool is_nccl(uint32_t domain) const { return domain == nccl_domain_; }
  void name_category(uint64_t id, std::string_view name) { categories_[id] = name; }
  void register_string(uint64_t id, std::string_view text);
  void set_structured_payload(int32_t thread, std::string_view json) { structured_payloads_[thread] = json; }

  Annotation resolve(const spool::Annotation& raw, const SpoolEvent& event);

 private:
  std::string_view registered_string(uint32_t id);
  std::optional<std::string> payload_text(const spool::Annotation& raw, int32_t thread);

  ProcessContext& context_;
  std::unordered_map<uint64_t, std::string> domains_;  // never changed: annotations point into it
  std::optional<uint64_t> nccl_domain_;
  std::unordered_map<uint64_t, std::string> categories_;
  std::unordered_map<int32_t, std::string> structured_payloads_;

  // Programs that register so many use most strings once, at once. So the latest are kept, and older ones if reused.
  struct Registered {
    uint64_t id;
    std::string text;
    uint64_t uses = 0;
  };
  std::deque<Registered> latest_;
  size_t latest_bytes_ = 0;
  std::unordered_map<uint64_t, std::string> reused_;
  size_t reused_bytes_ = 0;
};

}  // namespace warpglass::record
