#pragma once

#include <array>
#include <cstdint>
#include <deque>
#include <map>
#include <set>
#include <string>

#include "formats/import/run/event.h"
#include "report/writer.h"

namespace warpglass::importer {

// What is known of one file as a whole. An importer fills in what its format tells, at any time.
struct Input {
  std::string path;
  std::string_view format;
  std::string_view producer;
  std::string_view host;
  std::string_view command;
  int64_t rank = kNull;
  int64_t world_size = kNull;
  int64_t unix_ns = kNull;      // the date of its time 0
  bool starts_at_zero = false;  // its run does, and not at its first event

  // Kept by RunBuilder.
  int64_t first_ns = kNull;
  int64_t last_ns = kNull;
  int64_t main_process = kNull;
  int64_t unreadable_events = 0;
  bool collectives_on_gpu = false;
};

// The files, processes and devices of an imported run, and their numbers. Files come one after another, and all that
// follows concerns the latest.
class Catalogue {
 public:
  void begin_input(std::string path);
  void end_input();
  // For a file that turned out to be something else, before anything was added.
  void forget_input() { inputs_.pop_back(); }
  Input& input() { return inputs_.back(); }

  // A copy that lasts as long as the run.
  std::string_view keep(std::string_view text);

  // The process with this id, which is added if it is new. Its row's text must be kept.
  report::Processes::Row& process(int64_t pid);
  report::Processes::Row& add_process();
  // The one that gets the events that name none.
  int64_t main_process();
  void name_thread(int64_t process, int64_t thread, std::string_view name);

  // The run's number for the GPU that has `id` in the file: its CUDA ordinal, if no other has that. Only GPUs that are
  // asked for get into the report.
  int64_t device(int64_t id, int64_t ordinal);
  int64_t device(int64_t ordinal) { return device(ordinal, ordinal); }
  bool has_device(int64_t id) const { return devices_by_id_.contains(id); }
  // For the facts of that GPU. Its text must be kept, and a UUID be there before its number is asked for.
  report::Devices::Row& describe_device(int64_t id);

  // A warning for every command's output. Of those with one code, the first is shown and the others are counted.
  void note(std::string_view code, std::string message, bool incomplete = false, int64_t lost = kNull);
  void note_cut_short();
  void count_unreadable() { ++input().unreadable_events; }

 protected:
  explicit Catalogue(report::Writer& writer) : writer_(writer) {}

  uint32_t input_number() const { return inputs_.size() - 1; }
  uint32_t input_of(int64_t process) const { return process_inputs_[process]; }
  const Input& input(uint32_t number) const { return inputs_[number]; }
  // Writes the definitions. Returns what turns each file's times into the run's.
  std::vector<int64_t> write_definitions();

 private:
  struct Note {
    std::string message;
    bool incomplete;
    int64_t lost;
    int64_t others = 0;
  };
  void note_separate_runs(const std::vector<int64_t>& shifts);
  void write_recording(const std::vector<int64_t>& shifts, int64_t origin_unix_ns);

  report::Writer& writer_;
  std::deque<Input> inputs_;
  std::set<std::string, std::less<>> kept_;
  std::deque<report::Processes::Row> processes_;
  std::vector<uint32_t> process_inputs_;
  std::set<int64_t> device_numbers_;
  std::map<std::string_view, int64_t> devices_by_uuid_;
  std::map<std::string_view, Note> notes_;
  std::map<std::array<int64_t, 4>, std::string_view> spans_;  // the path of each, by date, times and rank
  // Of the latest file.
  std::map<int64_t, int64_t> processes_by_pid_;
  std::map<int64_t, report::Devices::Row> devices_by_id_;
};

}  // namespace warpglass::importer
