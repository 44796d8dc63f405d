#include "metrics/chips.h"

#include "base/error.h"

#ifdef WARPGLASS_HAVE_CUPTI

#include <cupti_profiler_target.h>
#include <cupti_target.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include "base/words.h"
#include "chip/chip.h"
#include "metrics/names.h"
#include "spool/cupti_search.h"

namespace warpglass::metrics {
namespace {

struct Cupti {
  SharedLibrary driver;
  SharedLibrary library;
  chip::HostApi api;
  std::vector<std::string> chips;
};

// A CUPTI newer than the driver could not ask a GPU for its chip.
int newest_usable_major(const SharedLibrary& driver) {
  int (*get_version)(int*) = nullptr;
  int version = 0;
  const bool known = driver.bind(get_version, "cuDriverGetVersion") && get_version(&version) == 0;
  return known ? std::max(version / 1000, spool::kOldestCuptiMajor) : spool::kNewestCuptiMajor;
}

// With no driver, CUPTI 13.2 overflows the stack in its first call. So a child makes that call first.
bool crashes(const SharedLibrary& library) {
  CUptiResult (*get_version)(uint32_t*) = nullptr;
  if (!library.bind(get_version, "cuptiGetVersion")) return false;
  const pid_t child = fork();
  if (child == 0) {
    prctl(PR_SET_DUMPABLE, 0);
    uint32_t version = 0;
    get_version(&version);
    _exit(0);
  }
  int status = 0;
  return child > 0 && waitpid(child, &status, 0) == child && status != 0;
}

Cupti load_cupti() {
  const SharedLibrary driver = SharedLibrary::open("libcuda.so.1");
  spool::load_libgcc();
  for (const std::string& candidate : spool::cupti_candidates(newest_usable_major(driver))) {
    const SharedLibrary library = SharedLibrary::open(candidate);
    const std::optional<chip::HostApi> api = chip::HostApi::bind(library);
    if (!api || (!driver && crashes(library))) continue;
    try {
      std::vector<std::string> chips = api->chips();
      std::erase_if(chips, [](const std::string& name) { return name.starts_with("GV"); });  // it cannot measure these
      return {driver, library, *api, std::move(chips)};
    } catch (const chip::Refusal&) {
      continue;  // this copy lacks its counter libraries
    }
  }
  return {};
}

const Cupti& cupti() {
  static const Cupti kLoaded = load_cupti();
  return kLoaded;
}

void need_cupti() {
  if (known_chips().empty()) {
    throw Error(
        "the chips' metrics are known only to CUPTI 12.6 or later with its libnvperf_host.so, which was not found{}; "
        "`warpglass doctor` says how to get it",
        SharedLibrary::open("libcuda.so.1") ? "" : " (and 13.2 needs a driver: without one, install 13.1)");
  }
}

std::string known_chip(const std::string& name) {
  need_cupti();
  for (const std::string& known : known_chips()) {
    if (lower_case(known) == lower_case(name)) return known;
  }
  throw Error("there is no chip '{}'; there are {}", name, listed(known_chips(), "and"));
}

template <class Question>
auto ask(const Question& question) {
  try {
    return question();
  } catch (const chip::Refusal& refusal) {
    throw Error("CUPTI refused {} with error {}; see `warpglass doctor`", refusal.what(),
                static_cast<int>(refusal.result));
  }
}

}  // namespace

struct ChipMetrics::Host : chip::Chip {
  using Chip::Chip;
};

const std::vector<std::string>& known_chips() { return cupti().chips; }

ChipMetrics::ChipMetrics(const std::string& name)
    : host_(ask([&] { return std::make_unique<Host>(cupti().api, known_chip(name)); })) {}

const std::string& ChipMetrics::name() const { return host_->name(); }

std::vector<std::string> ChipMetrics::base_names() const {
  std::vector<std::string> names;
  for (const CUpti_MetricType type :
       {CUPTI_METRIC_TYPE_COUNTER, CUPTI_METRIC_TYPE_RATIO, CUPTI_METRIC_TYPE_THROUGHPUT}) {
    const std::vector<std::string> some = ask([&] { return host_->base_metrics(type); });
    names.insert(names.end(), some.begin(), some.end());
  }
  // Those with a dot are only for sampling over time.
  std::erase_if(names, [](const std::string& name) { return name.find('.') != std::string::npos; });
  std::ranges::sort(names);
  return names;
}

std::optional<MetricFacts> ChipMetrics::facts(const std::string& base) const {
  const std::optional<chip::Chip::Properties> found = host_->properties(base);
  if (!found) return std::nullopt;
  MetricFacts facts{base, "counter", found->unit, found->meaning, ".sum"};
  if (found->type == CUPTI_METRIC_TYPE_RATIO) {
    facts.type = "ratio";
    facts.usual_ending = base.ends_with("_rate") ? ".pct" : ".ratio";
  } else if (found->type == CUPTI_METRIC_TYPE_THROUGHPUT) {
    facts.type = "throughput";
    facts.usual_ending = ".avg.pct_of_peak_sustained_elapsed";
  }
  return facts;
}

std::vector<std::string> ChipMetrics::endings(const std::string& base) const {
  const std::optional<chip::Chip::Properties> found = host_->properties(base);
  return found ? ask([&] { return host_->endings(base, found->type); }) : std::vector<std::string>();
}

bool ChipMetrics::has(const std::string& metric) const {
  return ask([&] { return host_->has(metric); });
}

size_t ChipMetrics::passes(std::span<const std::string> metrics) const {
  std::vector<std::string> present;
  std::ranges::copy_if(metrics, std::back_inserter(present), [&](const std::string& metric) { return has(metric); });
  return present.empty() ? 0 : ask([&] { return host_->configure(present).passes; });
}

std::string chip_of_device(int64_t ordinal) {
  need_cupti();
  int (*initialise)(unsigned) = nullptr;
  int (*count_devices)(int*) = nullptr;
  int count = 0;
  if (!cupti().driver.bind(initialise, "cuInit") || !cupti().driver.bind(count_devices, "cuDeviceGetCount") ||
      initialise(0) != 0 || count_devices(&count) != 0 || ordinal < 0 || ordinal >= count) {
    throw Error("this machine has no GPU {}; name a chip instead, as in --chip GH100", ordinal);
  }
  struct {
    WARPGLASS_FUNCTION_POINTER(cuptiProfilerInitialize)
    WARPGLASS_FUNCTION_POINTER(cuptiDeviceGetChipName)
  } functions;
  cupti().library.bind(functions.cuptiProfilerInitialize, "cuptiProfilerInitialize");
  cupti().library.bind(functions.cuptiDeviceGetChipName, "cuptiDeviceGetChipName");
  return ask([&] {
    WARPGLASS_CALL(functions, cuptiProfilerInitialize, CUpti_Profiler_Initialize_Params);
    return WARPGLASS_CALL(functions, cuptiDeviceGetChipName, CUpti_Device_GetChipName_Params,
                          .deviceIndex = static_cast<size_t>(ordinal))
        .pChipName;
  });
}

}  // namespace warpglass::metrics

#else

namespace warpglass::metrics {
namespace {

[[noreturn]] void refuse() { throw Error("this warpglass was built without CUPTI's headers, and knows no chip"); }

}  // namespace

struct ChipMetrics::Host {};

const std::vector<std::string>& known_chips() {
  static const std::vector<std::string> kNone;
  return kNone;
}

ChipMetrics::ChipMetrics(const std::string&) { refuse(); }
const std::string& ChipMetrics::name() const { refuse(); }
std::vector<std::string> ChipMetrics::base_names() const { refuse(); }
std::optional<MetricFacts> ChipMetrics::facts(const std::string&) const { refuse(); }
std::vector<std::string> ChipMetrics::endings(const std::string&) const { refuse(); }
bool ChipMetrics::has(const std::string&) const { refuse(); }
size_t ChipMetrics::passes(std::span<const std::string>) const { refuse(); }
std::string chip_of_device(int64_t) { refuse(); }

}  // namespace warpglass::metrics

#endif

warpglass::metrics::ChipMetrics::~ChipMetrics() = default;
