// What the timeline's routes and its part of the HTML export share.
#pragma once

#include <set>

#include "analysis/timeline/picture.h"
#include "serve/json.h"
#include "serve/route.h"

namespace warpglass::serve {

constexpr int64_t kMostEventsOnAPath = 1'500'000;

// A report's index, with the layout that the viewer was last given.
struct OpenTimeline {
  explicit OpenTimeline(OpenReport& of)
      : open(of), index(of.kept<analysis::timeline::Index>()), kept_layout(index.layout()) {}

  OpenReport& open;
  analysis::timeline::Index& index;
  std::shared_ptr<const analysis::timeline::Layout> kept_layout;
  const analysis::timeline::Layout& layout = *kept_layout;
};

std::set<uint32_t> all_tracks(const analysis::timeline::Layout& layout);

// Fills those of the strips that are critical paths, by analysing at most `budget` events.
void add_critical_paths(const OpenTimeline& timeline, std::span<const analysis::timeline::Strip> strips,
                        const analysis::timeline::View& view, int64_t budget, analysis::timeline::Picture& picture);

void write_picture(const analysis::timeline::Picture& picture, const analysis::timeline::View& view, Json& json);

// Leaves out a kind of arrow whose limit is 0.
void write_arrows(const OpenTimeline& timeline, const std::set<uint32_t>& tracks, analysis::Span span,
                  size_t most_launches, size_t most_messages, Json& json);

void embed_timeline(Embedder& embedder);

}  // namespace warpglass::serve
