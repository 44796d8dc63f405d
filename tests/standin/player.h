#pragma once

#include <map>
#include <string>

#include "controls.h"
#include "script.h"

namespace standin {

// How a replay departs from its capture.
struct Variation {
  uint32_t device = 0;
  uint32_t correlation_shift = 0;
  int kernels_to_drop = 0;
  int kernels_to_omit = 0;
  int kernels_without_times = 0;
  int kernels_never_to_finish = 0;
  int kernels_to_spoil = 0;
  int graphs_begun_on_host = 0;
  uint32_t current_context = 0;  // of every call, if not 0
};

// The stand-in for CUPTI, if the collector has loaded it.
void* loaded_cupti();

// Plays a capture at its own pace, as the program, the driver and the GPU. What follows a delay happens that much
// later.
class Player {
 public:
  explicit Player(Variation& variation) : variation_(variation) {}

  // Leaves the variation's correlation ids past those that it has used.
  void play(const std::string& path);

 private:
  void perform(const Event& event);
  void notify_call(const Event& event);
  void notify_resource(const Event& event) const;
  void add_record(Record record);
  template <class Typed>
  void relocate(Typed& record) const;
  uint64_t delay_at(uint64_t captured_time) const;
  uint32_t context_id(uint32_t captured) const;
  void notify(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void* data) const;

  Variation& variation_;
  std::map<uint64_t, uint64_t> delays_;     // from each captured time on, what to add to it
  std::map<uint32_t, uint64_t> call_data_;  // by domain: what the client keeps from a call's entry to its exit
  uint32_t last_correlation_ = 0;
  void* cupti_ = nullptr;  // if the collector has loaded it
};

}  // namespace standin
