#include "script.h"

#include <algorithm>
#include <fstream>
#include <map>
#include <set>
#include <sstream>
#include <stdexcept>

#include "records.h"

namespace standin {
namespace {

std::string rest_of(std::istream& line) {
  std::string rest;
  std::getline(line >> std::ws, rest);
  return rest;
}

Record read_record(std::istream& line) {
  std::string hex;
  line >> hex;
  Record record;
  record.words.resize((hex.size() / 2 + 7) / 8);
  auto* bytes = reinterpret_cast<uint8_t*>(record.words.data());
  for (size_t at = 0; at < hex.size(); at += 2) bytes[at / 2] = std::stoi(hex.substr(at, 2), nullptr, 16);
  static auto& names = *new std::set<std::string>;
  if (const std::string name = rest_of(line); !name.empty()) record.name = names.insert(name).first->c_str();
  return record;
}

// The last event of each call, by its correlation id.
std::map<uint32_t, size_t> find_exits(const std::vector<Event>& events) {
  std::map<uint32_t, size_t> exits;
  for (size_t index = 0; index < events.size(); ++index) {
    uint32_t domain = 0, function = 0, correlation = 0;
    std::istringstream(events[index].details) >> domain >> function >> correlation;
    if (events[index].kind == "exit" && correlation != 0) exits[correlation] = index;
  }
  return exits;
}

size_t place_of(Record& record, const std::vector<Event>& events, const std::map<uint32_t, size_t>& exits) {
  uint32_t correlation = 0;
  uint64_t latest = 0;
  visit_record(record.activity(), [&](auto typed) {
    if constexpr (requires { typed.correlationId; }) correlation = typed.correlationId;
    change_times(typed, [&](uint64_t time) { return latest = std::max(latest, time); });
  });
  if (const auto exit = exits.find(correlation); exit != exits.end()) return exit->second;
  const auto after = std::ranges::lower_bound(events, latest, {}, &Event::time);
  return std::min<size_t>(after - events.begin(), events.size() - 1);
}

}  // namespace

std::vector<Event> read_script(const std::string& path) {
  std::vector<Event> events;
  std::vector<Record> records;
  std::ifstream file(path);
  for (std::string text; std::getline(file, text);) {
    std::istringstream line(text);
    Event event;
    line >> event.kind;
    if (event.kind == "record") {
      records.push_back(read_record(line));
      continue;
    }
    line >> event.time;
    event.details = rest_of(line);
    events.push_back(event);
  }
  if (events.empty()) throw std::runtime_error("no events in " + path);
  const std::map<uint32_t, size_t> exits = find_exits(events);
  for (Record& record : records) events[place_of(record, events, exits)].records.push_back(record);
  return events;
}

}  // namespace standin
