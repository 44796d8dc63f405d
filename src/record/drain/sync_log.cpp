#include "record/drain/sync_log.h"

namespace warpglass::record {

SyncLog::Event& SyncLog::event_at(uint64_t handle) {
  constexpr size_t kMaxEvents = 1'000'000;  // handles are reused, so only a program that leaks events has so many
  if (const auto found = events_.find(handle); found != events_.end()) return found->second;
  if (events_.size() >= kMaxEvents) events_.clear();
  return events_[handle] = {++last_event_};
}

void SyncLog::add(const spool::EventRecord& record) {
  const Window* window = context_.router.window_at(context_.process, record.time);
  if (window == nullptr) return;
  Event& event = event_at(record.event);
  event.earlier = std::exchange(event.latest, {++last_record_, record.time, window->serial});
  window->recording->add(report::EventRecords::Row{
      record.time, context_.process, context_.device_of_context(record.context), record.context,
      id_or_null(record.stream), event.number, event.latest.id, context_.widen(record.correlation)});
}

void SyncLog::add(const spool::Sync& sync) {
  const Window* window = context_.router.window_at(context_.process, sync.start);
  if (window == nullptr) return;
  report::Syncs::Row row{sync.start,
                         sync.end,
                         word_for(sync.kind, {"event", "stream_wait", "stream", "context"}),
                         context_.process,
                         context_.device_of_context(sync.context),
                         sync.context,
                         id_or_null(sync.stream)};
  row.correlation = context_.widen(sync.correlation);
  if (sync.event != 0) {
    const Event& event = event_at(sync.event);
    row.event = event.number;
    const Use& awaited = event.latest.time <= sync.start ? event.latest : event.earlier;
    if (awaited.time <= sync.start && awaited.window == window->serial) row.event_record = awaited.id;
  }
  window->recording->add(row);
}

}  // namespace warpglass::record
