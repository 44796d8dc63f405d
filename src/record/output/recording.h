#pragma once

#include <deque>
#include <future>
#include <map>
#include <unordered_set>

#include "record/output/definitions.h"
#include "record/output/note.h"
#include "record/output/output_file.h"

namespace warpglass::record {

std::string random_id();

// One report while it is being recorded.
class Recording {
 public:
  Recording(OutputFile file, Definitions definitions, const report::Recordings::Row& facts,
            std::shared_ptr<int64_t> next_kernel_id);
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;

  template <class Row>
  void add(const Row& row) {
    writer_.add(row);
  }
  void add(const report::Ranges::Row& row, report::Writer::Hint& hint) { writer_.add(row, hint); }
  int64_t take_id() { return writer_.take_id(); }
  const OutputFile& file() const { return file_; }
  Definitions& definitions() { return definitions_; }
  report::Recordings::Row& facts() { return facts_; }

  // Adds to the count under the note's code.
  void count_loss(int64_t process, const Note& note, int64_t lost);

  // True the first time only, for ranges from before the window that are written on demand.
  bool first_use_of_range(int64_t id) { return ranges_used_.insert(id).second; }

  // Adds the report's last rows once it is finished. It runs beside the drain, and so may be slow, but must own all
  // that it uses.
  using Finisher = std::function<void(report::Writer&)>;
  void add_finisher(Finisher finisher) { finishers_.push_back(std::move(finisher)); }

  // Writes all that has been added, so that it survives our own death.
  void checkpoint(int64_t complete);
  OutputFile finish();

 private:
  struct Encoding {
    std::future<std::string> bytes;
    int64_t rows;
    bool essential;
  };

  void store(report::Frame frame);
  void store(report::FrameBuilder rows);
  template <class Encode>
  void queue(const report::Table& table, size_t rows, Encode encode);
  void append_encoded(size_t left_waiting);
  void flush();

  OutputFile file_;
  Definitions definitions_;
  std::string id_ = random_id();
  report::Recordings::Row facts_;
  report::Writer writer_;
  std::map<std::pair<int64_t, std::string_view>, int64_t> losses_;
  std::unordered_set<int64_t> ranges_used_;
  std::vector<Finisher> finishers_;
  std::deque<Encoding> encodings_;  // in the order of the file
};

}  // namespace warpglass::record
