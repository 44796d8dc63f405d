#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "base/error.h"
#include "formats/import/importers.h"
#include "formats/import/io/tar.h"
#include "formats/import/otf2/archive.h"

namespace warpglass::importer {
namespace {

namespace fs = std::filesystem;

void read_archive([[maybe_unused]] const std::string& anchor, [[maybe_unused]] RunBuilder& run,
                  [[maybe_unused]] const std::function<void()>& check) {
#if WARPGLASS_HAVE_OTF2
  read_otf2_archive(anchor, run, check);
#else
  throw Error("it is an OTF2 archive, and this Warpglass was built without libotf2: see docs/building.md");
#endif
}

// No other file is unpacked, and none outside the folder. macOS adds a "._" file for each.
bool is_part_of_archive(const fs::path& path) {
  const fs::path extension = path.extension();
  return (extension == ".otf2" || extension == ".def" || extension == ".evt") &&
         !path.filename().string().starts_with('.') && std::ranges::count(path, "..") == 0;
}

void unpack(TarReader& tar, const fs::path& target, const TemporaryFolder& folder) {
  std::error_code shows_in_open;
  fs::create_directories(target.parent_path(), shows_in_open);
  const Descriptor file(open(target.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  if (!file) refuse_temporary_space(errno);
  tar.copy([&](std::string_view bytes) {
    folder.check();
    if (const int error = write_all(file.get(), bytes)) refuse_temporary_space(error);
  });
}

}  // namespace

bool import_otf2(ByteStream& stream, RunBuilder& run) {
  if (!stream.is_plain()) throw Error("an OTF2 archive's files cannot be compressed one by one: unpack them");
  read_archive(run.input().path, run, {});
  return true;
}

bool import_otf2_in_tar(ByteStream& stream, RunBuilder& run) {
  const TemporaryFolder folder;
  std::vector<fs::path> anchors;
  TarReader tar(stream);
  while (const std::optional<std::string> name = tar.next()) {
    folder.check();
    if (!is_part_of_archive(*name)) continue;
    const fs::path target = folder.path() / fs::path(*name).relative_path();
    unpack(tar, target, folder);
    if (target.extension() == ".otf2") anchors.push_back(target);
  }
  if (anchors.empty()) return false;
  if (anchors.size() > 1) throw Error("it holds {} OTF2 archives: unpack it, and give one", anchors.size());
  read_archive(anchors[0], run, [&] { folder.check(); });
  return true;
}

}  // namespace warpglass::importer
