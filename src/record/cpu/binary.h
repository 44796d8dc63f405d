#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "record/cpu/dwarf_reader.h"

namespace warpglass::record {

// A program or library that a stack passes through. It is opened at once, since it may be deleted or rebuilt during
// the run, and read only when a report is finished. Any thread may use it.
class Binary {
 public:
  enum class Role : uint8_t {
    kOther,
    kShim,      // ours, but only passing the program's calls on
    kProfiler,  // the collector, and CUPTI
    kDriver,
  };
  enum class Names : uint8_t { kUnreadable, kExportedOnly, kFunctions, kLinesUnread, kLines };

  explicit Binary(std::string path);
  Binary(const Binary&) = delete;
  Binary& operator=(const Binary&) = delete;
  ~Binary();

  const std::string& path() const { return path_; }
  Role role() const { return role_; }

  // How much it says of its code.
  Names names();
  // For each address at least one, innermost first. Ask before names(), which then knows whether lines could be read.
  std::vector<std::vector<SourcePlace>> places(std::span<const uint64_t> addresses);

 private:
  class Content;

  const std::string path_;
  const Role role_;
  std::mutex mutex_;
  std::unique_ptr<Content> content_;
};

// One for each file, however many processes load it.
class Binaries {
 public:
  std::shared_ptr<Binary> open(const std::string& path);

 private:
  std::map<std::tuple<std::string, uint64_t, int64_t>, std::shared_ptr<Binary>> opened_;  // with inode and time
};

}  // namespace warpglass::record
