#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "record/options.h"
#include "record/output/output_file.h"
#include "record/output/output_name.h"

namespace warpglass::record {

// Gives the reports that were made elsewhere the names that `-o` asks for here, by the rules of `record`.
class Delivery {
 public:
  // Claims the first name, or throws Error. %h stands for `host`, and %p for our pid.
  Delivery(const Options& options, const std::string& host);
  Delivery(const Delivery&) = delete;
  Delivery& operator=(const Delivery&) = delete;
  ~Delivery();

  // The folder of the first report.
  std::string folder() const;

  // Writes the next report from the blocks that `read` gives, up to an empty one. If either throws Error, none is left.
  void take(const std::function<std::string()>& read);
  const std::vector<std::string>& reports() const { return reports_; }

  // The process that has forked leaves the rest to its child.
  void leave_to_child() { first_.reset(); }

 private:
  OutputFile claim();

  const bool force_;
  const OutputName name_;
  int64_t number_ = 0;
  std::optional<OutputFile> first_;
  std::vector<std::string> reports_;
};

}  // namespace warpglass::record
