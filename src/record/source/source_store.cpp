#include "record/source/source_store.h"

#include "base/error.h"
#include "record/output/recording.h"
#include "record/source/module.h"

namespace warpglass::record {

void SourceStore::add_module(uint64_t crc, std::string image) {
  const size_t size = image.size();
  if (bytes_ + size > kMaxBytes) throw Error("the modules that ran take more than the limit of 1 GiB");
  modules_.emplace(crc, std::make_shared<Module>(std::move(image)));
  bytes_ += size;
}

Tallies& SourceStore::tallies(Recording& recording, const SourceOptions& options, uint64_t crc,
                              const std::string& symbol) {
  const std::string_view id = recording.facts().recording;
  auto found = gathered_.find(id);
  if (found == gathered_.end()) {
    std::erase_if(gathered_, [](const auto& entry) { return entry.second.expired(); });
    auto fresh = std::make_shared<Gathered>(Gathered{std::string(id), options});
    recording.add_finisher([fresh](report::Writer& writer) { write_source_tables(*fresh, writer); });
    found = gathered_.emplace(id, fresh).first;
  }
  GatheredModule& sums = found->second.lock()->modules[crc];
  if (!sums.module && has_module(crc)) sums.module = modules_.at(crc);
  return sums.functions[symbol];
}

}  // namespace warpglass::record
