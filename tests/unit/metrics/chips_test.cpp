// The built-in sections and nvprof's names against every chip that CUPTI knows.
#include "metrics/chips.h"

#include <gmock/gmock.h>

#include <map>

#include "metrics/catalog.h"
#include "metrics/names.h"
#include "metrics/plan.h"

namespace warpglass::metrics {
namespace {

using ::testing::IsEmpty;
using ::testing::MatchesRegex;

class Chips : public ::testing::Test {
 protected:
  void SetUp() override {
    if (known_chips().empty()) GTEST_SKIP() << "no CUPTI with a host API was found";
  }

  const Catalog catalog_;
};

std::vector<std::string> names_in(const Plan& plan) {
  std::vector<std::string> names;
  for (const Counter& counter : plan.counters) names.push_back(counter.name);
  return names;
}

// What a chip may lack, as a pattern of figures' ids.
std::string may_lack(const std::string& chip) {
  std::string ids = "tensor_.*|pipe_tma_.*|state_(gmma|imc_miss)_.*|(host|peer)_memory_.*";
  if (chip.starts_with("TU11")) ids += "|pipe_tensor_.*";
  const bool shares_the_cpus_memory = chip.ends_with('B');
  if (shares_the_cpus_memory) ids += "|.*dram.*|memory_throughput|.*_(intensity|roof)";
  return ids;
}

TEST_F(Chips, RangeFromTuringToBlackwell) {
  EXPECT_THAT(known_chips(), ::testing::IsSupersetOf({"TU102", "GA100", "GA102", "AD102", "GH100", "GB100", "GB202"}));
}

TEST_F(Chips, EachHasEveryFigureButThoseOfUnitsThatItLacks) {
  for (const std::string& name : known_chips()) {
    const ChipMetrics chip(name);
    for (const Section& section : catalog_.sections()) {
      for (const Figure& figure : section.figures) {
        if (can_measure(chip, figure.formula)) continue;
        EXPECT_THAT(figure.id, MatchesRegex(may_lack(name))) << name;
      }
    }
  }
}

TEST_F(Chips, EachTypeThatIsCountedHasItsOwnPeak) {
  for (const std::string& name : known_chips()) {
    const ChipMetrics chip(name);
    for (const Figure& figure : catalog_.select(std::vector<std::string>{"roofline"})[0]->figures) {
      if (!figure.id.ends_with("_operations")) continue;
      const Figure* peak = catalog_.figure(figure.id.substr(0, figure.id.rfind('_')) + "_peak");
      EXPECT_TRUE(!can_measure(chip, figure.formula) || can_measure(chip, peak->formula)) << name << ' ' << figure.id;
    }
  }
}

TEST_F(Chips, SomeChipHasEachCounterThatIsAskedFor) {
  Request everything{"full"};
  for (const NvprofName& old : catalog_.nvprof_names()) everything.metrics.push_back(old.name);
  std::vector<std::string> unknown = names_in(plan_for(everything));
  for (const std::string& name : known_chips()) {
    const ChipMetrics chip(name);
    std::erase_if(unknown, [&](const std::string& metric) { return chip.has(metric); });
  }
  EXPECT_THAT(unknown, IsEmpty());
}

TEST_F(Chips, NvprofsNamesWorkOnEachGeneration) {
  for (const char* name : {"TU102", "GA100", "GA102", "AD102", "GH100", "GB100", "GB202"}) {
    const ChipMetrics chip(name);
    for (const NvprofName& old : catalog_.nvprof_names()) {
      if (!old.formula || can_measure(chip, *old.formula)) continue;
      EXPECT_STRNE(name, "GH100") << old.name;
      EXPECT_THAT(old.name, MatchesRegex("(nvlink|ecc|sysmem)_.*|stall_constant_memory_dependency")) << name;
    }
  }
}

TEST_F(Chips, TheBasicSetTakesOnePassOnEach) {
  const Plan plan = plan_for({"basic"});
  for (const std::string& name : known_chips()) {
    EXPECT_EQ(ChipMetrics(name).passes(names_in(plan)), 1) << name;
  }
}

TEST_F(Chips, EachSectionTakesFewPassesOnEach) {
  const std::map<std::string, size_t> most_passes = {
      {"summary", 1}, {"speed_of_light", 6}, {"roofline", 12},    {"compute", 8}, {"instructions", 4},
      {"memory", 18}, {"scheduler", 3},      {"warp_states", 12}, {"launch", 1},  {"occupancy", 1}};
  for (const Section& section : catalog_.sections()) {
    if (section.set == Set::kBasic) continue;
    const std::vector<std::string> counters = names_in(plan_for({.sections = {section.name}}));
    for (const std::string& name : known_chips()) {
      EXPECT_LE(ChipMetrics(name).passes(counters), most_passes.at(section.name)) << name << ' ' << section.name;
    }
  }
}

TEST_F(Chips, TheSetsTakeFewPassesOnHopper) {
  const ChipMetrics chip("GH100");
  EXPECT_LE(chip.passes(names_in(plan_for({"sol"}))), 9);
  EXPECT_LE(chip.passes(names_in(plan_for({"full"}))), 20);
}

TEST_F(Chips, UnitsReadFromNamesAreCuptis) {
  const std::map<std::string, std::string> in_cupti = {{"ns", "nanosecond"}, {"inst", "instruction"}};
  const ChipMetrics chip("GH100");
  for (const Counter& counter : plan_for({"full"}).counters) {
    if (!counter.additive || !chip.has(counter.name) || counter.unit.empty()) continue;
    EXPECT_THAT(chip.facts(std::string(base_name(counter.name)))->unit,
                ::testing::HasSubstr(in_cupti.contains(counter.unit) ? in_cupti.at(counter.unit) : counter.unit))
        << counter.name;
  }
}

}  // namespace
}  // namespace warpglass::metrics
