#include "check/ptx/sites.h"

#include <fmt/core.h>

#include "check/device/abi.h"
#include "report/code_owner.h"

namespace warpglass::check::ptx {

Sites::Line Sites::line_of(const Statement& statement) const {
  Line innermost;
  for (uint32_t at = statement.origin; at != 0; at = module_.origins[at].caller) {
    const Location& location = module_.origins[at].location;
    const auto file = module_.files.find(location.file);
    if (file == module_.files.end()) continue;
    const Line line{file->second, location.line};
    if (line.file.starts_with('.') || !report::is_library_path(line.file)) return line;
    if (innermost.file.empty()) innermost = line;
  }
  return innermost;
}

size_t Sites::add(const Function& function, const Statement& statement, const std::string& what, bool apart) {
  const Line line = line_of(statement);
  // A long path keeps its end.
  constexpr size_t kLongest = sizeof SiteText::file - 1;
  const std::string_view file = line.file.substr(line.file.size() - std::min(line.file.size(), kLongest));
  const Row row{text(function.name), text(file), text(what), static_cast<uint32_t>(line.line)};
  const size_t number = apart ? rows_.size() : numbers_.try_emplace(row, rows_.size()).first->second;
  if (number == rows_.size()) rows_.push_back(row);
  return number * sizeof(Site);
}

uint32_t Sites::text(std::string_view value) {
  if (const auto found = text_offsets_.find(value); found != text_offsets_.end()) return found->second;
  const uint32_t offset = text_offsets_[std::string(value)] = texts_.size();
  texts_.append(value).push_back('\0');
  return offset;
}

std::string Sites::declaration() const {
  std::string bytes;
  for (size_t i = 0; i < rows_.size(); ++i) {
    const auto from_site = [&](uint32_t offset) {
      return static_cast<int32_t>((rows_.size() - i) * sizeof(Site) + offset);
    };
    const Site site{from_site(rows_[i][0]), from_site(rows_[i][1]), from_site(rows_[i][2]), rows_[i][3]};
    bytes.append(reinterpret_cast<const char*>(&site), sizeof site);
  }
  return array_of("", kSymbol, bytes + texts_);
}

std::string array_of(std::string_view linkage, std::string_view name, std::string_view bytes) {
  std::string text = fmt::format("{} .global .align 16 .b8 {}[{}] = {{", linkage, name, bytes.size() + 1);
  for (size_t i = 0; i < bytes.size(); ++i)
    text += fmt::format("{},{}", static_cast<unsigned>(static_cast<uint8_t>(bytes[i])), i % 64 == 63 ? "\n" : "");
  return text + "0};\n";
}

}  // namespace warpglass::check::ptx
