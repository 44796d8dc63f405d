#include "base/version.h"
#include "check/results/json_value.h"
#include "check/results/names.h"
#include "check/results/render.h"
#include "check/results/wording.h"

namespace warpglass::check {
namespace {

using Json = JsonValue;

Json or_null(std::string_view text) { return text.empty() ? Json() : text; }
Json or_null(const std::optional<Index>& index) { return index ? Json::array(*index) : Json(); }
Json line_of(const Place& place) { return place.line > 0 ? place.line : Json(); }

Json stack_json(const Stack& stack) {
  return Json::array(stack, [](const Place& place) {
    return Json::object({{"function", or_null(place.function)},
                         {"file", or_null(place.file)},
                         {"line", line_of(place)},
                         {"binary", or_null(place.binary)}});
  });
}

Json use_json(const std::optional<Use>& use, const SourceLines& source) {
  if (!use) return {};
  return Json::object({{"action", use->action},
                       {"function", or_null(use->place.function)},
                       {"file", or_null(use->place.file)},
                       {"line", line_of(use->place)},
                       {"source", or_null(source.text(use->place))},
                       {"thread", or_null(use->thread)}});
}

Json object_json(const std::optional<Object>& object) {
  if (!object) return {};
  return Json::object({{"name", or_null(object->name)},
                       {"address", hex(object->address)},
                       {"bytes", object->bytes},
                       {"allocated", stack_json(object->allocated)},
                       {"freed", stack_json(object->freed)}});
}

Json finding_json(const FoldedFinding& finding, const SourceLines& source) {
  const Place place = main_place(finding);
  return Json::object({{"kind", about(finding.kind).name},
                       {"tool", tool_names(about(finding.kind).tool).front()},
                       {"message", headline(finding)},
                       {"detail", or_null(finding.detail)},
                       {"file", or_null(place.file)},
                       {"line", line_of(place)},
                       {"count", finding.count},
                       {"processes", finding.processes},
                       {"pid", finding.pid},
                       {"kernel", or_null(finding.kernel)},
                       {"launch", finding.launch},
                       {"block", or_null(finding.block)},
                       {"use", use_json(finding.use, source)},
                       {"other", use_json(finding.other, source)},
                       {"space", or_null(finding.space)},
                       {"address", finding.address ? hex(*finding.address) : Json()},
                       {"bytes", finding.bytes > 0 ? finding.bytes : Json()},
                       {"offset", offset_of(finding)},
                       {"object", object_json(finding.object)},
                       {"stack", stack_json(finding.stack)}});
}

Json kernel_json(const Coverage& kernel) {
  const auto unfollowed_json = [](const Unfollowed& one) {
    return Json::object(
        {{"instruction", one.instruction}, {"file", or_null(one.place.file)}, {"line", line_of(one.place)}});
  };
  return Json::object({{"name", kernel.kernel},
                       {"level", level_name(kernel.level)},
                       {"reason", or_null(kernel.reason)},
                       {"launches", kernel.launches},
                       {"unfollowed", Json::array(kernel.unfollowed, unfollowed_json)}});
}

Json rule_json(const RuleUse& rule) {
  return Json::object({{"rule", rule.place}, {"reason", or_null(rule.reason)}, {"findings", rule.findings}});
}

}  // namespace

std::string to_json(const Outcome& outcome) {
  const Results& run = outcome.run;
  const auto of_finding = [&](const FoldedFinding& finding) { return finding_json(finding, outcome.source); };
  const Json all =
      Json::object({{"version", version()},
                    {"command", Json::array(run.command)},
                    {"tools", Json::array(tool_names(run.tools))},
                    {"exit_code", run.exit_code},
                    {"signal", run.signal},
                    {"wall_ns", run.wall_ns},
                    {"cuda_processes", run.cuda_processes},
                    {"verdict", verdict(outcome)},
                    {"complete", outcome.is_complete()},
                    {"findings", Json::array(outcome.findings, of_finding, true)},
                    {"kernels", Json::array(run.kernels, kernel_json, true)},
                    {"gaps", Json::array(run.gaps)},
                    {"suppressions", Json::array(outcome.rules, rule_json, true)},
                    {"unfreed", Json::object({{"allocations", outcome.unfreed}, {"bytes", outcome.unfreed_bytes}})}});
  return all.text() + '\n';
}

}  // namespace warpglass::check
