// What a file is, by its first bytes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace warpglass::importer {

enum class Content : uint8_t { kReport, kJson, kSqlite, kOtf2, kTar, kText, kOther };

constexpr size_t kHeadBytes = 4096;
Content recognise(std::string_view head);

// For a profiler's file that only that profiler reads: what it is, and the command that exports it.
std::optional<std::string> explain_closed_format(const std::string& path, std::string_view head);

// Why any other file that no importer took cannot be read.
std::string explain_unknown_format(const std::string& path, std::string_view head);

}  // namespace warpglass::importer
