#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "analysis/timeline/critical_path.h"
#include "analysis/timeline/events.h"
#include "analysis/timeline/messages.h"
#include "analysis/timeline/search.h"
#include "report/counter_tables.h"
#include "report/rank_tables.h"
#include "report/writer.h"
#include "support/scratch_folder.h"

namespace warpglass::analysis::timeline {
namespace {

using namespace report;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

struct Planted {
  int64_t start;
  int64_t end;
  std::string name;
  int64_t stream;
};

class TimelineTest : public ::testing::Test {
 protected:
  void open(size_t events_in_a_mark = 0) {
    writer.finish();
    run = std::make_unique<Report>(std::span(&path, 1));
    index = std::make_unique<Index>(*run, events_in_a_mark);
    layout = index->lay_out();
  }

  void kernel(std::string_view name, int64_t start, int64_t end, int64_t stream = 7, int64_t correlation = kNull) {
    writer.add(Kernels::Row{.start_ns = start,
                            .end_ns = end,
                            .name = name,
                            .process = 0,
                            .device = 0,
                            .stream = stream,
                            .correlation = correlation});
  }
  void call(std::string_view name, int64_t start, int64_t end, int64_t correlation) {
    writer.add(ApiCalls::Row{.start_ns = start,
                             .end_ns = end,
                             .name = name,
                             .process = 0,
                             .thread = 1,
                             .correlation = correlation,
                             .nested = 0});
  }
  void range(std::string_view name, int64_t start, int64_t end, int64_t depth, int64_t process = 0,
             std::string_view style = "push_pop") {
    writer.add(Ranges::Row{.start_ns = start,
                           .end_ns = end,
                           .name = name,
                           .kind = "nvtx",
                           .process = process,
                           .thread = 1,
                           .style = style,
                           .depth = depth});
  }

  // Bursts and silences, with lengths from nothing to a millisecond, in frames of many sizes.
  std::vector<Planted> plant(unsigned seed) {
    std::mt19937_64 random(seed);
    const auto up_to = [&](int bits) { return static_cast<int64_t>(random() % (uint64_t{1} << random() % bits)); };
    std::vector<Planted> events;
    int64_t now[2] = {-5000, 0};
    for (int i = 0; i < 3000; ++i) {
      const int64_t stream = random() % 10 == 0 ? 1 : 0;
      const int64_t start = now[stream] + 1 + up_to(random() % 100 == 0 ? 24 : 10);
      now[stream] = start + up_to(random() % 50 == 0 ? 20 : 10);
      events.push_back({start, now[stream], "Kernel" + std::to_string(random() % 5), stream});
      kernel(events.back().name, start, now[stream], stream);
      if (random() % 400 == 0) writer.flush();
    }
    return events;
  }

  const Node& node(const std::string& id) const { return layout->nodes.at(layout->by_id.at(id)); }
  uint32_t number(const std::string& id) const { return layout->by_id.at(id); }
  Drawn drawn(const std::string& id, int row, const View& view) {
    const Strip strip{&node(id), row};
    pictures.push_back(draw(*index, *layout, {&strip, 1}, view));
    return pictures.back().strips[0];
  }
  static std::vector<std::string> told(const Drawn& strip) {
    std::vector<std::string> words;
    for (const Mark& mark : strip.marks)
      words.push_back(std::string(mark.label->text) + " " + std::to_string(mark.start) + "-" +
                      std::to_string(mark.end));
    return words;
  }

  const View exact = View::of({0, 10'000}, 0);
  testing::ScratchFolder folder;
  std::string path = folder.path("run.wgr");
  FileWriter writer{path};
  std::unique_ptr<Report> run;
  std::unique_ptr<Index> index;
  std::shared_ptr<const Layout> layout;
  std::vector<Picture> pictures;
};

class RandomTimeline : public TimelineTest, public ::testing::WithParamInterface<unsigned> {
 protected:
  Span some_span() {
    const int64_t start =
        layout->extent.start + static_cast<int64_t>(random() % (layout->extent.end - layout->extent.start));
    const int64_t ns = 1 + static_cast<int64_t>(random() % (uint64_t{1} << (8 + random() % 22)));
    return {start - ns / 2, start + ns};
  }

  std::mt19937_64 random{GetParam()};
};
INSTANTIATE_TEST_SUITE_P(Seeds, RandomTimeline, ::testing::Range(1U, 5U));

TEST_P(RandomTimeline, EveryViewIsWhatMergingAllEventsGives) {
  const std::vector<Planted> events = plant(GetParam());
  open(4 << GetParam());
  for (int round = 0; round < 60; ++round) {
    const Span span = some_span();
    const View view = View::of(span, shift_for(span.end - span.start, 4 << random() % 9));
    const int64_t stream = round % 2;
    // By bin, and by whether they are longer than one: the start, the end, the time and the count.
    std::map<std::pair<int64_t, bool>, std::array<int64_t, 4>> bins;
    for (const Planted& event : events) {
      if (event.stream != stream) continue;
      const int64_t ns = event.end - event.start;
      auto& bin =
          bins.try_emplace({event.start >> view.shift, ns >> view.shift > 0}, std::array<int64_t, 4>{event.start})
              .first->second;
      bin = {bin[0], event.end, bin[2] + ns, bin[3] + 1};
    }
    std::vector<std::array<int64_t, 4>> expected;
    for (const auto& [key, bin] : bins) {
      if (view.touches(bin[0], bin[1])) expected.push_back(bin);
    }
    std::vector<std::array<int64_t, 4>> found;
    for (const Mark& mark : drawn("p0.g0.stream" + std::to_string(stream), 0, view).marks)
      found.push_back({mark.start, mark.end, mark.busy, mark.count});
    ASSERT_EQ(found, expected) << "round " << round;
  }
}

TEST_P(RandomTimeline, SelectionsAndMatchesCountEveryEvent) {
  const std::vector<Planted> events = plant(GetParam());
  open(4 << GetParam());
  for (int round = 0; round < 20; ++round) {
    const Span span = some_span();
    std::map<std::string, std::pair<int64_t, double>> expected;
    for (const Planted& event : events) {
      if (event.stream != 0 || !span.overlaps(event.start, event.end)) continue;
      ++expected[event.name].first;
      expected[event.name].second +=
          static_cast<double>(std::min(event.end, span.end) - std::max(event.start, span.start));
    }
    std::map<std::string, std::pair<int64_t, double>> found;
    for (const Selected& each : select(*index, *layout, {number("p0.g0.stream0")}, span, 100).names)
      found[each.name] = {each.tally.count, each.tally.inside_ns};
    ASSERT_EQ(found, expected);

    const Matches matches = find_matches(*index, *layout, "kernel3", View::of(span, 0));
    EXPECT_EQ(matches.count, std::ranges::count(events, "Kernel3", &Planted::name));
    for (const Planted& event : events) {
      if (event.name != "Kernel3" || !span.overlaps(event.start, event.end)) continue;
      ASSERT_TRUE(std::ranges::any_of(matches.spans,
                                      [&](Span each) { return each.start <= event.start && each.end >= event.end; }));
    }
  }
}

TEST_F(TimelineTest, SearchVisitsEachMatchOnceAndWrapsAround) {
  for (int i = 0; i < 6; ++i) {
    kernel(i % 2 == 0 ? "Wanted" : "other", 1000 - i / 4 * 500, 1010, i);
    if (i == 2) writer.flush();
  }
  open();
  for (const bool forward : {true, false}) {
    std::vector<std::string> visited;
    Cursor cursor{forward ? 0 : 2000, {}};
    for (int i = 0; i < 4; ++i) {
      const Place place = *next_match(*index, *layout, "want", cursor, forward);
      visited.push_back(layout->nodes[place.at.node].title);
      cursor = {place.span.start, place.id};
    }
    if (forward) {
      EXPECT_THAT(visited, ElementsAre("Stream 4", "Stream 0", "Stream 2", "Stream 4"));
    } else {
      EXPECT_THAT(visited, ElementsAre("Stream 2", "Stream 0", "Stream 4", "Stream 2"));
    }
  }
  EXPECT_FALSE(next_match(*index, *layout, "absent", {}, true));
}

TEST_F(TimelineTest, OverlappingEventsGetRowsOfTheirOwn) {
  kernel("first", 0, 100);
  kernel("early", 90, 200);
  kernel("third", 200, 300);
  range("request 1", 0, 500, 0, 0, "start_end");
  writer.flush();
  range("request 2", 100, 600, 0, 0, "start_end");
  open();
  EXPECT_THAT(told(drawn("p0.g0.stream7", 0, exact)), ElementsAre("first 0-100", "third 200-300"));
  EXPECT_THAT(told(drawn("p0.g0.stream7", 1, exact)), ElementsAre("early 90-200"));
  EXPECT_THAT(told(drawn("p0.spans", 1, exact)), ElementsAre("request 2 100-600"));
}

TEST_F(TimelineTest, AFoldedProcessShowsItsInnermostRanges) {
  range("main", 0, 1000, 0);
  range("solve", 100, 900, 1);
  range("send", 100, 200, 2);
  range("wait", 500, 600, 2);
  open();
  EXPECT_THAT(told(drawn("p0", Strip::kFolded, exact)), ElementsAre("main 0-100", "send 100-200", "solve 200-500",
                                                                    "wait 500-600", "solve 600-900", "main 900-1000"));
  const auto name_at = [&](int64_t time) {
    return details_of(*index, *layout, event_at(*index, *layout, {&node("p0"), Strip::kFolded}, time, time)->id)->name;
  };
  EXPECT_EQ(name_at(100), "send");
  EXPECT_EQ(name_at(200), "solve");
  EXPECT_EQ(name_at(900), "main");
}

TEST_F(TimelineTest, ACounterKeepsItsPeakAndItsValueFromBeforeTheView) {
  for (int64_t i = 0; i < 1000; ++i)
    writer.add(Allocations::Row{.start_ns = 10 * i, .process = 0, .device = 0, .live_bytes = i == 400 ? 9000 : i});
  writer.add(GpuMetrics::Row{.start_ns = 0, .end_ns = 1000, .device = 0, .sm_active_ns = 250});
  open();
  const auto id_of = [&](std::string_view title) { return std::ranges::find(layout->nodes, title, &Node::title)->id; };
  const std::vector<Reading> whole = drawn(id_of("Memory allocated"), 0, View::of({0, 10'000}, 14)).readings;
  ASSERT_EQ(whole.size(), 1);
  EXPECT_EQ(whole[0].high, 9000);
  EXPECT_EQ(whole[0].count, 1000);
  for (const int shift : {0, 12})
    EXPECT_EQ(drawn(id_of("Memory allocated"), 0, View::of({50'000, 51'000}, shift)).readings.at(0).last, 999);
  EXPECT_EQ(drawn(id_of("SMs active"), 0, exact).readings.at(0).mean, 25);
}

TEST_F(TimelineTest, WorkIsTiedToItsCallAndTheLongerStreamIsCritical) {
  call("launch", 0, 10, 1);
  call("launch", 20, 30, 2);
  call("launch", 40, 50, 3);
  kernel("first", 3000, 5000, 7, 1);
  kernel("beside", 3100, 3200, 8, 2);
  kernel("last", 5100, 9000, 7, 3);
  open();
  const Details work =
      *details_of(*index, *layout, event_at(*index, *layout, {&node("p0.g0.stream8"), 0}, 3150, 3150)->id);
  ASSERT_EQ(work.relatives.size(), 1);
  EXPECT_EQ(work.relatives[0].place.span.start, 20);
  EXPECT_EQ(details_of(*index, *layout, work.relatives[0].place.id)->relatives.at(0).name, "beside");
  EXPECT_FALSE(details_of(*index, *layout, {0, 99}));

  const uint32_t stream = number("p0.g0.stream7");
  EXPECT_EQ(launches_in(*index, *layout, {&stream, 1}, {5000, 6000}, 10)->at(0).call.span.start, 40);
  EXPECT_FALSE(launches_in(*index, *layout, {&stream, 1}, {0, 6000}, 1));

  CriticalPath critical(*run);
  int64_t budget = 6;
  EXPECT_THAT(told(critical.draw(0, exact, budget)),
              ElementsAre("first 3000-5000", "Launch latency 5000-5100", "last 5100-9000"));
  EXPECT_TRUE(critical.draw(0, exact, budget).too_wide);
}

TEST_F(TimelineTest, AFrameOfRareEventsDoesNotWidenTheCriticalPathsWork) {
  constexpr int64_t kLaunches = 600'000;
  // Only the bounds of these frames are read, since nothing is in view.
  for (int64_t i = 0; i < kLaunches; ++i) kernel("k", 10 * i, 10 * i + 5, 7, i);
  for (const int64_t i : {int64_t{0}, 2 * kLaunches})
    writer.add(Memsets::Row{.start_ns = 10 * i, .end_ns = 10 * i, .process = 0, .device = 0, .correlation = i});
  writer.finish();
  const Report report({&path, 1});
  int64_t budget = 0;
  EXPECT_FALSE(CriticalPath(report).draw(0, View::of({15 * kLaunches, 16 * kLaunches}, 0), budget).too_wide);
}

TEST_F(TimelineTest, RanksAreInOrderAndTooManyMessagesAreSampled) {
  for (int64_t process = 0; process < 3; ++process) {
    writer.add(Processes::Row{.process = process, .rank = 2 - process});
    range("main", 0, 2000, 0, process);
  }
  for (int64_t i = 0; i < 100; ++i)
    writer.add(
        Messages::Row{.send_ns = 10 * i, .receive_ns = 10 * i + 5, .sender = 0, .receiver = 1, .send_thread = 1});
  writer.add(Messages::Row{.send_ns = 0, .sender = 0, .receiver = 1});
  open();
  EXPECT_EQ(layout->nodes[0].title, "Rank 0");
  MessageFinder finder(*run);
  const MessagesInView found = finder.find(*layout, {2}, {0, 500}, 10);
  EXPECT_EQ(found.count, 50);
  ASSERT_EQ(found.shown.size(), 10);
  EXPECT_EQ(found.shown[0].send.node->id, "p2.t1.ranges");
  EXPECT_EQ(found.shown[0].receive.node->id, "p1");
  EXPECT_THAT(finder.find(*layout, {0}, {0, 500}, 10).shown, IsEmpty());
}

TEST_F(TimelineTest, AReportWithoutEventsHasNoTracks) {
  open();
  EXPECT_THAT(layout->nodes, IsEmpty());
  EXPECT_TRUE(index->is_whole(*layout));
}

}  // namespace
}  // namespace warpglass::analysis::timeline
