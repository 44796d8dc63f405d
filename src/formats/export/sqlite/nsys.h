// The main tables of Nsight Systems' SQLite export, by their published names.
#pragma once

#include <span>

#include "formats/export/io/numbered_texts.h"
#include "formats/export/sqlite/new_database.h"
#include "formats/export/tables.h"
#include "formats/export/timeline/names.h"

namespace warpglass::exporter {

// A row of an ENUM_ table, and our word for it.
struct Enumerator {
  int64_t id;
  std::string_view word;
  std::string_view name;
  std::string_view label;
};

class NsysExport {
 public:
  NsysExport(const Job& job, const std::filesystem::path& file);

  const Names& names() const { return names_; }
  NewDatabase& database() { return database_; }

  // In StringIds; NULL for NULL.
  int64_t string_id(std::string_view text);
  // A globalPid, or with a thread a globalTid.
  int64_t global_id(int64_t process, int64_t thread = 0) const;
  void write_enum(std::string_view table, std::string_view prefix, std::span<const Enumerator> values);

  template <class T, class Visit>
  void for_each(const Visit& visit) const {
    read_frames(job_, frames_of(job_, T::kTable), [&](const std::shared_ptr<const report::Frame>& frame) {
      for (size_t row = 0; row < frame->rows; ++row) visit(frame->row<T>(row));
    });
  }

 private:
  const Job& job_;
  Names names_;
  NewDatabase database_;
  Inserter strings_;
  NumberedTexts string_ids_;
};

void write_nsys_gpu_events(NsysExport& out);
void write_nsys_host_events(NsysExport& out);

}  // namespace warpglass::exporter
