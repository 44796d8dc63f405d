#pragma once

#include <mutex>
#include <span>
#include <string>

#include "record/source/cubin.h"
#include "record/source/disassembler.h"

namespace warpglass::record {

// A cubin that has run, kept for all of a run's reports. Their threads may use it at once.
class Module {
 public:
  // Throws Error if it is no cubin.
  explicit Module(std::string image) : image_(std::move(image)), cubin_(image_) {}
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;

  const Cubin& cubin() const { return cubin_; }

  // Disassembles those that have not been yet. Throws Error, with the reason.
  void disassemble(std::vector<const Cubin::Function*> functions, std::span<const std::string> tools,
                   Deadline deadline);
  // Null if it has not been disassembled.
  const Listing* listing(const Cubin::Function& function) const;

 private:
  const std::string image_;
  const Cubin cubin_;
  std::mutex disassembling_;
  mutable std::mutex listings_mutex_;
  Listings listings_;
};

}  // namespace warpglass::record
