#include "formats/export/chrome/kineto.h"

#include <fmt/core.h>

#include "analysis/typed_cell.h"
#include "formats/conventions/kineto.h"
#include "report/import_tables.h"

namespace warpglass::exporter {
namespace {

using namespace report;
using namespace conventions::kineto;

constexpr int64_t kNone = -1;

int64_t or_none(int64_t id) { return id == kNull ? kNone : id; }
int64_t only_if_set(int64_t flag) { return flag > 0 ? flag : kNull; }

template <class T>
JsonObject work_args(const Event& event) {
  JsonObject args;
  args.add("External id", event.value(T::range))
      .add("device", event.device)
      .add("context", event.value(T::context))
      .add("stream", or_none(event.stream))
      .add("correlation", event.correlation)
      .add("graph id", event.value(T::graph))
      .add("graph node id", event.value(T::graph_node));
  return args;
}

void add_dimensions(JsonObject& args, std::string_view key, const Event& event, size_t x) {
  if (event.value(x) == kNull || event.value(x + 1) == kNull || event.value(x + 2) == kNull) return;
  args.add_json(key, fmt::format("[{}, {}, {}]", event.value(x), event.value(x + 1), event.value(x + 2)));
}

JsonObject kernel_args(const Event& event) {
  JsonObject args = work_args<Kernels>(event);
  args.add("registers per thread", event.value(Kernels::registers))
      .add("shared memory", event.value(Kernels::shared_bytes))
      .add("measured", only_if_set(event.value(Kernels::measured)));
  add_dimensions(args, "grid", event, Kernels::grid_x);
  add_dimensions(args, "block", event, Kernels::block_x);
  return args;
}

template <class T>
JsonObject transfer_args(const Event& event) {
  JsonObject args = work_args<T>(event);
  const int64_t bytes = event.value(T::bytes);
  args.add("bytes", bytes);
  if (bytes != kNull) {
    args.add_cell("memory bandwidth (GB/s)", static_cast<double>(bytes) / static_cast<double>(event.end - event.start));
  }
  if constexpr (requires { T::source_device; }) {
    args.add("fromDevice", event.value(T::source_device)).add("toDevice", event.value(T::destination_device));
  }
  return args;
}

template <class T>
JsonObject annotation_args(const Event& event) {
  JsonObject args;
  args.add("domain", event.text(T::domain))
      .add_cell("category", analysis::typed_cell(*event.frame, T::category, event.row))
      .add("color", event.value(T::color))
      .add_cell("payload", analysis::typed_cell(*event.frame, T::payload, event.row));
  return args;
}

KinetoEvent range(const Event& event) {
  KinetoEvent described{"user_annotation", event.text(Ranges::name), annotation_args<Ranges>(event)};
  const std::string_view kind = event.text(Ranges::kind);
  if (kind == "operator") {
    described.category = "cpu_op";
  } else if (is_python_frame(event) || (kind == "function" && described.name.starts_with(kModulePrefix))) {
    described.category = kPythonCategory;
  } else if (kind != "nvtx") {
    described.args.add("range kind", kind);
  }
  described.args.add("External id", event.value(Ranges::id))
      .add("unfinished", only_if_set(event.value(Ranges::unfinished)));
  return described;
}

KinetoEvent call(const Event& event) {
  return {event.text(ApiCalls::api) == "driver" ? "cuda_driver" : "cuda_runtime", event.text(ApiCalls::name),
          JsonObject().add("External id", event.value(ApiCalls::range)).add("correlation", event.correlation)};
}

std::string_view load_name(std::string_view cause) {
  if (cause == "compile") return "Driver Compiler";
  return cause == "module" ? "Runtime Triggered Module Loading" : "Lazy Function Loading";
}

template <class T>
KinetoEvent cost(const Event& event, std::string_view name) {
  KinetoEvent described{"overhead", name, JsonObject().add("thread", event.thread)};
  if constexpr (requires { T::blocking; }) described.args.add("blocking", event.value(T::blocking));
  return described;
}

}  // namespace

std::optional<KinetoEvent> KinetoDescriber::describe(const Event& event) {
  if (event.is<Ranges>()) return range(event);
  if (event.is<ApiCalls>()) return call(event);
  const std::string_view name = name_of(event, room_);
  if (event.is<Kernels>()) return KinetoEvent{"kernel", name, kernel_args(event)};
  if (event.is<Copies>()) return KinetoEvent{"gpu_memcpy", name, transfer_args<Copies>(event)};
  if (event.is<Memsets>()) return KinetoEvent{"gpu_memset", name, transfer_args<Memsets>(event)};
  if (event.is<Marks>()) return KinetoEvent{"user_annotation", name, annotation_args<Marks>(event)};
  if (event.is<Overhead>()) return cost<Overhead>(event, event.text(Overhead::cause));
  if (event.is<ModuleLoads>()) return cost<ModuleLoads>(event, load_name(event.text(ModuleLoads::cause)));
  if (event.is<EventRecords>()) {
    remember(event);
    return std::nullopt;
  }
  if (event.device == kNull) return std::nullopt;
  if (event.is<Syncs>()) return sync(event);
  // Holistic Trace Analysis would take its start for the iteration's.
  if (event.is<GpuRanges>() && name.starts_with("ProfilerStep")) return std::nullopt;
  // With a stream among its arguments, readers would count it as work.
  return KinetoEvent{"gpu_user_annotation", name,
                     JsonObject().add("stream", event.is<GpuAnnotations>() && event.stream != kNull ? kNull : kNone)};
}

KinetoEvent KinetoDescriber::sync(const Event& event) const {
  KinetoEvent described{"cuda_sync", kSyncNames.theirs(event.text(Syncs::kind))};
  described.args.add("cuda_sync_kind", described.name)
      .add("device", event.device)
      .add("context", event.value(Syncs::context))
      .add("stream", or_none(event.stream))
      .add("correlation", event.correlation)
      .add("wait_on_cuda_event_id", event.value(Syncs::event));
  if (const auto record = records_.find(event.value(Syncs::event_record)); record != records_.end()) {
    described.args.add("wait_on_stream", or_none(record->second.stream))
        .add("wait_on_cuda_event_record_corr_id", record->second.correlation);
  }
  return described;
}

void KinetoDescriber::remember(const Event& record) {
  constexpr size_t kMostRemembered = 100'000;
  if (records_.size() == kMostRemembered) records_.erase(records_.begin());
  const int64_t id = record.value(EventRecords::event_record);
  if (id != kNull) records_[id] = {record.stream, record.correlation};
}

JsonObject device_properties(const Devices::Row& device) {
  JsonObject properties;
  properties.add("id", device.device).add("name", device.name);
  for (const auto& [key, column] : kDeviceProperties) properties.add(key, device.*column);
  return properties;
}

}  // namespace warpglass::exporter
