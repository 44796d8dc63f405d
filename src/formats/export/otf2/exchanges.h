#pragma once

#include <deque>
#include <map>
#include <set>

#include "analysis/frame_rows.h"
#include "analysis/ranks/members.h"
#include "base/sorter.h"
#include "formats/export/otf2/new_archive.h"
#include "formats/export/tables.h"
#include "formats/export/timeline/event.h"
#include "report/interner.h"

namespace warpglass::exporter {

// Messages and collectives as events between a location's regions, and their communicators. Processes must be written
// in the order of their numbers.
class Exchanges {
 public:
  Exchanges(const Job& job, NewArchive& archive, analysis::Span extent);

  const std::set<int64_t>& processes() const { return processes_; }

  // Gives each event up to `time` to its track. `open_track` must lead to set_location().
  void queue_until(int64_t process, int64_t time, const std::function<void(const Track&, int64_t time)>& open_track);
  void set_location(const Track& track, OTF2_EvtWriter* writer) { writers_[track] = writer; }

  // What ends a call goes before its Leave, and what begins one after its Enter.
  void write_until(OTF2_EvtWriter* writer, int64_t time);
  void end_process(int64_t process, OTF2_EvtWriter* main_thread);

  void define_communicators();

 private:
  enum class Kind : uint8_t { kSend, kReceive, kBegin, kEnd };
  enum class Phase : uint8_t { kCloses, kOpens, kClosesAtOnce };
  static constexpr uint32_t kNoText = UINT32_MAX;

  struct Record {
    int64_t process;
    int64_t time;
    int64_t other_time;  // of the message's other end; or a collective's request
    int64_t thread;      // or stream
    int64_t device = report::kNull;
    int64_t peer;  // or root; in the communicator
    int64_t tag;   // or sequence
    int64_t bytes;
    int64_t output_bytes;
    int64_t correlation;
    int64_t group_size;
    OTF2_CommRef communicator;
    uint32_t operation, library, data_type, group_name;
    Kind kind;
    Phase phase;

    bool operator<(const Record& other) const {
      return std::tie(process, time, phase, other_time) <
             std::tie(other.process, other.time, other.phase, other.other_time);
    }
  };
  struct Communicator {
    int64_t number = report::kNull;
    std::string_view name;       // empty if the report does not list it
    std::vector<int64_t> ranks;  // of one that is not listed: none for all, or those that took part
    std::unordered_map<int64_t, int64_t> positions;
  };
  struct Location {
    std::deque<Record> queue;
    std::map<OTF2_CommRef, int64_t> sequences;  // that a reader expects next
  };

  OTF2_CommRef unlisted(std::string_view library, int64_t number, std::string_view group);
  void add_message(const report::Messages::Row& message);
  void add_collective(const report::Collectives::Row& row, int64_t request);
  uint32_t keep(std::string_view text) { return report::is_null(text) ? kNoText : texts_.intern(text); }
  std::string_view text(uint32_t id) const { return id == kNoText ? std::string_view() : texts_.at(id); }
  void write_message(OTF2_EvtWriter* writer, const Record& record);
  void write_collective(OTF2_EvtWriter* writer, const Record& record, Location& location);

  NewArchive& archive_;
  analysis::Span extent_;
  analysis::ranks::Members members_;
  std::unordered_map<int64_t, int64_t> ranks_;  // by process
  int64_t world_size_ = 0;
  std::set<int64_t> processes_;
  Sorter<Record> records_{size_t{64} << 20};
  report::Interner texts_;
  std::vector<Communicator> communicators_;
  std::map<int64_t, OTF2_CommRef> listed_;
  std::map<std::tuple<std::string, int64_t, std::string>, OTF2_CommRef> unlisted_;
  std::map<int64_t, OTF2_LocationRef> rank_locations_;

  // Of the process that is being written.
  std::map<Track, OTF2_EvtWriter*> writers_;
  std::map<OTF2_EvtWriter*, Location> locations_;
  std::map<std::array<int64_t, 3>, int64_t> latest_sends_;  // received so far, by communicator, sender and tag
};

}  // namespace warpglass::exporter
