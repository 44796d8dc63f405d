#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <type_traits>
#include <vector>

#include "base/temporary.h"

namespace warpglass {

// Sorts any number of records in bounded memory, by their `<`, and keeps equal ones in order. What does not fit goes
// to a temporary file in sorted runs, which are merged as they are read.
template <class Record>
  requires std::is_trivially_copyable_v<Record>
class Sorter {
 public:
  explicit Sorter(size_t memory_bytes) : capacity_(std::max<size_t>(1, memory_bytes / sizeof(Record))) {}

  void add(const Record& record) {
    if (records_.size() == capacity_) spill();
    records_.push_back(record);
  }

  // Ends adding, and starts reading.
  void sort() {
    if (file_) {
      spill();
      records_ = std::vector<Record>();
    } else {
      std::stable_sort(records_.begin(), records_.end());
      runs_.push_back({.block = std::move(records_)});
    }
    for (size_t run = 0; run < runs_.size(); ++run) enqueue(run);
  }

  // The least record that is left, or null.
  const Record* front() const { return heap_.empty() ? nullptr : &runs_[heap_.front()].front(); }

  void pop() {
    std::pop_heap(heap_.begin(), heap_.end(), later());
    const size_t run = heap_.back();
    heap_.pop_back();
    ++runs_[run].taken;
    enqueue(run);
  }

 private:
  struct Run {
    uint64_t offset = 0;  // of what is still in the file
    uint64_t unread = 0;
    std::vector<Record> block;
    size_t taken = 0;

    const Record& front() const { return block[taken]; }
  };

  void spill() {
    if (!file_) file_.emplace();
    std::stable_sort(records_.begin(), records_.end());
    runs_.push_back({file_->size(), records_.size()});
    file_->append({reinterpret_cast<const char*>(records_.data()), records_.size() * sizeof(Record)});
    records_.clear();
  }

  void enqueue(size_t index) {
    constexpr size_t kLargestBlock = 4096;
    Run& run = runs_[index];
    if (run.taken == run.block.size()) {
      if (run.unread == 0) return;
      run.block.resize(std::min<uint64_t>(run.unread, std::clamp<size_t>(capacity_ / runs_.size(), 1, kLargestBlock)));
      file_->read(run.offset, run.block.data(), run.block.size() * sizeof(Record));
      run.offset += run.block.size() * sizeof(Record);
      run.unread -= run.block.size();
      run.taken = 0;
    }
    heap_.push_back(index);
    std::push_heap(heap_.begin(), heap_.end(), later());
  }

  auto later() const {
    return [this](size_t a, size_t b) {
      return a > b ? !(runs_[a].front() < runs_[b].front()) : runs_[b].front() < runs_[a].front();
    };
  }

  size_t capacity_;
  std::vector<Record> records_;
  std::optional<TemporaryFile> file_;
  std::vector<Run> runs_;
  std::vector<size_t> heap_;  // the runs that have records left
};

}  // namespace warpglass
