// SARIF 2.1.0, which code-scanning services and editors read.
#include <fmt/core.h>

#include <filesystem>

#include "base/text.h"
#include "base/version.h"
#include "check/results/json_value.h"
#include "check/results/names.h"
#include "check/results/render.h"
#include "check/results/wording.h"

namespace warpglass::check {
namespace {

using Json = JsonValue;

constexpr std::string_view kSchema =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
constexpr std::string_view kRoot = "SRCROOT";

// Single braces would be placeholders.
Json message(std::string_view text) {
  std::string escaped;
  for (const char c : text) escaped.append(c == '{' || c == '}' ? 2 : 1, c);
  return Json::object({{"text", escaped}});
}

std::string uri_of(std::string_view path) {
  std::string uri = path.starts_with('/') ? "file://" : "";
  for (const char c : path) {
    const bool is_letter = (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
    const bool is_safe = is_letter || is_digit(c) || std::string_view("/-._~").find(c) != std::string_view::npos;
    uri += is_safe ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return uri;
}

Json physical_location(const Place& place, const SourceLines& source) {
  if (place.line <= 0 || place.file.empty()) return Json::absent();
  const std::string path = near_path(std::filesystem::path(place.file).lexically_normal());
  const std::optional<std::string_view> text = source.find(place.file, place.line);
  return Json::object(
      {{"artifactLocation",
        Json::object({{"uri", uri_of(path)}, {"uriBaseId", path.starts_with('/') ? Json::absent() : kRoot}})},
       {"region", Json::object({{"startLine", place.line},
                                {"snippet", text ? Json::object({{"text", *text}}) : Json::absent()}})}});
}

Json location(const Place& place, const SourceLines& source, std::string_view note = {}) {
  const Json function = Json::object({{"fullyQualifiedName", place.function}, {"kind", "function"}});
  return Json::object({{"physicalLocation", physical_location(place, source)},
                       {"logicalLocations", place.function.empty() ? Json::absent() : Json::array({function})},
                       {"message", note.empty() ? Json::absent() : message(note)}});
}

Json stack_json(std::string_view role, const Stack& stack, const SourceLines& source) {
  if (stack.empty()) return Json::absent();
  const auto frame = [&](const Place& place) {
    return Json::object(
        {{"location", location(place, source)}, {"module", place.binary.empty() ? Json::absent() : place.binary}});
  };
  return Json::object({{"message", message(role)}, {"frames", Json::array(stack, frame)}});
}

std::string by_thread(const std::optional<Index>& thread) { return thread ? " by thread " + index_text(*thread) : ""; }

std::string full_message(const Finding& finding) {
  std::string text = headline(finding);
  if (finding.use) text += by_thread(finding.use->thread);
  if (finding.block) text += " in block " + index_text(*finding.block);
  if (!finding.kernel.empty()) text += ", in kernel " + finding.kernel;
  if (!finding.detail.empty()) text += ": " + finding.detail;
  if (const std::string where = whereabouts(finding); !where.empty()) text += ". Memory: " + where;
  return text + '.';
}

Json result_json(const Finding& finding, const SourceLines& source) {
  Place place = main_place(finding);
  if (place.function.empty()) place.function = finding.kernel;
  Json other = Json::absent();
  if (finding.other) {
    other = location(finding.other->place, source,
                     fmt::format("The other {}{}", finding.other->action, by_thread(finding.other->thread)));
  }
  const Object object = finding.object.value_or(Object());
  const bool has_place = place.line > 0 || !place.function.empty();
  return Json::object({{"ruleId", about(finding.kind).name},
                       {"ruleIndex", static_cast<int>(finding.kind)},
                       {"level", "error"},
                       {"message", message(full_message(finding))},
                       {"locations", Json::array({has_place ? location(place, source) : Json::absent()})},
                       {"relatedLocations", Json::array({other})},
                       {"stacks", Json::array({stack_json(stack_role(finding), finding.stack, source),
                                               stack_json("allocated", object.allocated, source),
                                               stack_json("freed", object.freed, source)})},
                       {"occurrenceCount", finding.count}});
}

Json rule_json(const KindName& kind) {
  return Json::object({{"id", kind.name},
                       {"shortDescription", message(kind.title)},
                       {"fullDescription", message(kind.sentence)},
                       {"help", message(kind.sentence)},
                       {"properties", Json::object({{"tags", Json::array(tool_names(kind.tool))}})}});
}

// What was not checked is a warning, so that no reader takes an empty list of results for a clean bill.
Json notifications(const Outcome& outcome) {
  std::vector<Json> all;
  const auto add = [&](bool warns, const std::string& text) {
    all.push_back(Json::object({{"level", warns ? "warning" : "note"}, {"message", message(text)}}));
  };
  add(!outcome.is_complete(), verdict(outcome));
  for (const Coverage& kernel : outcome.run.kernels) {
    const char* how = kernel.level == Level::kPrecise  ? "checked precisely"
                      : kernel.level == Level::kGuards ? "checked by guards alone"
                                                       : "not checked";
    add(kernel.level != Level::kPrecise,
        fmt::format("{} was {}{}", kernel.kernel, how, kernel.reason.empty() ? "." : ": " + kernel.reason));
    for (const Unfollowed& one : kernel.unfollowed) {
      const std::string at = one.place.line > 0 ? fmt::format(" at {}:{}", one.place.file, one.place.line) : "";
      add(true, fmt::format("{}{} in {} was not followed.", one.instruction, at, kernel.kernel));
    }
  }
  for (const std::string& gap : outcome.run.gaps) add(true, gap);
  for (const std::string& remark : remarks(outcome)) add(false, remark);
  return Json::array(all, std::identity(), true);
}

Json roots() {
  std::error_code unknown;
  const std::filesystem::path folder = std::filesystem::current_path(unknown) / "";
  return Json::object({{kRoot, Json::object({{"uri", unknown ? Json::absent() : uri_of(folder.string())}})}});
}

}  // namespace

std::string to_sarif(const Outcome& outcome) {
  const auto of_finding = [&](const Finding& finding) { return result_json(finding, outcome.source); };
  const Json driver = Json::object(
      {{"name", "Warpglass"}, {"version", version()}, {"rules", Json::array(all_kinds(), rule_json, true)}});
  const Json invocation = Json::object({{"executionSuccessful", outcome.run.cuda_processes > 0},
                                        {"toolExecutionNotifications", notifications(outcome)},
                                        {"properties", Json::object({{"program", shell_join(outcome.run.command)}})}});
  const Json run = Json::object({{"tool", Json::object({{"driver", driver}})},
                                 {"originalUriBaseIds", roots()},
                                 {"invocations", Json::array({invocation})},
                                 {"results", Json::array(outcome.findings, of_finding, true)}});
  return Json::object({{"$schema", kSchema}, {"version", "2.1.0"}, {"runs", Json::array({run})}}).text() + '\n';
}

}  // namespace warpglass::check
