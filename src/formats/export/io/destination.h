// Where an export goes: first into a hidden folder at its final place, and there only once it is whole.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/temporary.h"
#include "formats/export/export.h"

namespace warpglass::exporter {

struct OutputPart {
  std::filesystem::path path;
  // For a folder, a regular expression for the paths of the files in it. One that holds any other is never replaced.
  std::string contents;

  bool is_folder() const { return !contents.empty(); }
};

// Throws Error if the part has no folder to go in, or if what is in its place must stay.
void check_writable(const OutputPart& part, const formats::ExportOptions& options);

class Destination {
 public:
  Destination(std::vector<OutputPart> parts, formats::ExportOptions options);
  Destination(const Destination&) = delete;
  Destination& operator=(const Destination&) = delete;
  ~Destination();

  // Where to write it.
  std::filesystem::path staged(const OutputPart& part) const;
  // Throws if the program was told to end, which it then does once this object has cleaned up.
  void check_signals() const { signals_.check(); }
  // Moves the parts into place, in order.
  void commit() const;

 private:
  HeldSignals signals_;
  std::vector<OutputPart> parts_;
  formats::ExportOptions options_;
  std::filesystem::path staging_;
};

}  // namespace warpglass::exporter
