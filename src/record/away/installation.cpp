#include "record/away/installation.h"

#include <algorithm>
#include <cstring>

#include "base/elf_file.h"
#include "base/file.h"
#include "base/text.h"
#include "record/launch/injection.h"

namespace warpglass::record {

namespace fs = std::filesystem;

Installation Installation::of_this_program() {
  Installation ours{fs::path(collector_path()).parent_path().parent_path(), {kProgramFile}};
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(ours.root / "lib", ignored)) {
    const std::string name = entry.path().filename();
    if (name == "warpglass" || (name.starts_with("libwarpglass_") && name.ends_with(".so")))
      ours.parts.push_back("lib/" + name);
  }
  std::sort(ours.parts.begin(), ours.parts.end());
  ours.is_bundle = fs::exists(ours.root / "share/doc/warpglass/THIRD_PARTY_NOTICES.txt", ignored);
  return ours;
}

std::vector<std::string> Installation::files() const {
  std::vector<std::string> found;
  for (const std::string& part : parts) {
    if (!fs::is_directory(root / part)) {
      found.push_back(part);
      continue;
    }
    for (const auto& entry : fs::recursive_directory_iterator(root / part)) {
      if (entry.is_regular_file()) found.push_back(entry.path().lexically_relative(root));
    }
  }
  std::sort(found.begin(), found.end());
  return found;
}

std::string Installation::glibc_needed() const {
  constexpr std::string_view kPrefix = "GLIBC_";
  std::string newest = "2";
  for (const std::string& part : parts) {
    const std::string image = read_file(root / part).value_or("");
    if (!image.starts_with(ELFMAG)) continue;
    const ElfFile elf(image);
    const ElfFile::Section* names = elf.section(".dynstr");
    for (size_t at = 0; names != nullptr && (at = names->bytes.find(kPrefix, at)) != std::string_view::npos;) {
      const std::string version(string_at(names->bytes, at += kPrefix.size()));
      if (is_digit(version[0]) && is_older(newest, version)) newest = version;
    }
  }
  return newest;
}

bool is_older(const std::string& version, const std::string& other) {
  return strverscmp(version.c_str(), other.c_str()) < 0;
}

}  // namespace warpglass::record
