// A capture, read back: what happened in order, and the records that each happening completed.
#pragma once

#include <cupti.h>

#include <cstdint>
#include <string>
#include <vector>

namespace standin {

struct Record {
  std::vector<uint64_t> words;  // aligned as CUPTI's are
  const char* name = nullptr;   // never freed: the collector reads it as late as in an exit handler

  CUpti_Activity* activity() { return reinterpret_cast<CUpti_Activity*>(words.data()); }
};

struct Event {
  std::string kind;
  uint64_t time = 0;
  std::string details;  // the rest of its line
  std::vector<Record> records;
};

// A record goes with the end of the call that caused it, or else with the first event after its time.
std::vector<Event> read_script(const std::string& path);

}  // namespace standin
