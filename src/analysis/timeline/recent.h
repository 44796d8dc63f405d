#pragma once

#include <list>
#include <map>
#include <memory>
#include <mutex>

namespace warpglass::analysis::timeline {

// Keeps the values last used, up to a total of their memory_bytes(). Any thread may call it.
template <class Key, class Value>
class Recent {
 public:
  explicit Recent(size_t most_bytes) : most_bytes_(most_bytes) {}

  // `make` returns a shared pointer, which may be null. It runs without the lock.
  template <class Make>
  std::shared_ptr<const Value> get(const Key& key, Make make) {
    std::unique_lock lock(mutex_);
    if (const auto found = places_.find(key); found != places_.end()) {
      entries_.splice(entries_.begin(), entries_, found->second);
      return found->second->value;
    }
    lock.unlock();
    std::shared_ptr<const Value> value = make();
    lock.lock();
    if (!value || places_.contains(key)) return value;
    entries_.push_front({key, value, value->memory_bytes()});
    places_[key] = entries_.begin();
    for (bytes_ += entries_.front().bytes; bytes_ > most_bytes_; entries_.pop_back()) {
      bytes_ -= entries_.back().bytes;
      places_.erase(entries_.back().key);
    }
    return value;
  }

 private:
  struct Entry {
    Key key;
    std::shared_ptr<const Value> value;
    size_t bytes;
  };

  size_t most_bytes_;
  std::mutex mutex_;
  size_t bytes_ = 0;
  std::list<Entry> entries_;  // the last used first
  std::map<Key, typename std::list<Entry>::iterator> places_;
};

}  // namespace warpglass::analysis::timeline
