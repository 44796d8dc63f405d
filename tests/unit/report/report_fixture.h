#pragma once

#include <gmock/gmock.h>

#include <memory>
#include <string>
#include <vector>

#include "support/any_table.h"
#include "support/error_message.h"
#include "support/scratch_folder.h"

namespace warpglass::report {

using namespace warpglass::testing;  // NOLINT(google-build-using-namespace)
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

class ReportTest : public ::testing::Test {
 protected:
  // Each call replaces the report that the one before returned.
  const Report& open_paths(const std::vector<std::string>& paths) {
    return *(report_ = std::make_unique<Report>(paths));
  }
  const Report& open_bytes(std::string_view bytes) { return open_paths({folder_.write("run.wgr", bytes)}); }

  std::string refusal(const std::vector<std::string>& paths) {
    return error_message([&] { open_paths(paths); });
  }

  // A line of "code: message" for each.
  std::string warnings() const {
    std::string lines;
    for (const Warning& warning : report_->warnings()) lines += warning.code + ": " + warning.message + '\n';
    return lines;
  }

  // One integer column of a table, through all its intact frames.
  std::vector<int64_t> numbers(const Table& table, size_t position) const {
    std::vector<int64_t> values;
    for (const FrameInfo& info : report_->frames(table)) {
      const auto frame = report_->read(info, columns({position}));
      for (size_t row = 0; frame && row < frame->rows; ++row) values.push_back(frame->column(position)[row]);
    }
    return values;
  }

  ScratchFolder folder_;
  std::unique_ptr<Report> report_;
};

}  // namespace warpglass::report
