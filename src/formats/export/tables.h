// What the exports of whole tables share.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <vector>

#include "formats/export/exporters.h"

namespace warpglass::exporter {

using Frames = std::vector<const report::FrameInfo*>;
using FrameVisitor = std::function<void(const std::shared_ptr<const report::Frame>&)>;

// Every table, also if it is empty, and last one of the report's warnings.
void for_each_table(const Job& job, const std::function<void(const report::Table&, const Frames&)>& visit);

Frames frames_of(const Job& job, const report::Table& table);
// Passes over damaged frames, which the report then warns of.
void read_frames(const Job& job, const Frames& frames, const FrameVisitor& visit);

// For frames of events. Those that are of no process are under kNull.
std::map<int64_t, Frames> by_process(const Frames& frames);

}  // namespace warpglass::exporter
