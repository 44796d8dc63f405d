#include "cli/render/gate_results.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "analysis/total.h"
#include "base/text.h"
#include "base/words.h"
#include "cli/render/cell_text.h"
#include "cli/render/page.h"
#include "cli/render/reading_text.h"
#include "cli/render/short_names.h"

namespace warpglass::cli {
namespace {

using analysis::Cell;
using analysis::compare::Check;
using analysis::compare::GateOutcome;
using analysis::compare::Limit;
using Status = Check::Status;

constexpr size_t kSubjectWidth = 72;

std::string limit_text(const Check& check) {
  const Limit& limit = *check.limit;
  return fmt::format("{} {}", Limit::kKeys[limit.type],
                     limit.is_share_of_baseline ? fmt::format("{:g}%", 100 * limit.amount)
                                                : quantity_text(limit.amount, check.rule->unit));
}

std::string finding(const Check& check) {
  if (!check.reason.empty())
    return check.status == Status::kError ? check.rule->place + ": " + check.reason : check.reason;
  const std::string& unit = check.rule->unit;
  std::string text = (check.estimated ? "~" : "") + quantity_text(*check.value, unit);
  if (check.baseline) {
    text += " against " + quantity_text(*check.baseline, unit);
    if (check.noise) text += (check.noise_assumed ? " ~±" : " ±") + quantity_text(*check.noise, unit);
    if (*check.baseline != 0)
      text += fmt::format(" ({:+.1f}%)", 100 * (*check.value - *check.baseline) / std::abs(*check.baseline));
  }
  text += ", with " + limit_text(check);
  return check.status == Status::kWithinNoise ? text + ": past the limit, but within the baseline's noise" : text;
}

std::string summary_of(const GateOutcome& outcome) {
  std::vector<std::string> counts;
  const auto add = [&](Status status, std::string_view what) {
    if (outcome.count(status) > 0) counts.push_back(fmt::format("{} {}", outcome.count(status), what));
  };
  add(Status::kError, "could not be checked");
  add(Status::kFailed, "failed");
  add(Status::kSkipped, "skipped");
  add(Status::kWithinNoise, "passed only within the noise");
  add(Status::kPassed, "passed");
  return fmt::format("Of {} {}, {}.", outcome.checks.size(), outcome.checks.size() == 1 ? "check" : "checks",
                     listed(counts, "and"));
}

// XML has no spelling at all for most control characters, nor for U+FFFE and U+FFFF.
std::string xml_text(std::string_view text) {
  const std::string safe = printable(text);
  std::string escaped;
  for (size_t at = 0; at < safe.size(); ++at) {
    const std::string_view rest = std::string_view(safe).substr(at);
    if (rest.starts_with("\xef\xbf\xbe") || rest.starts_with("\xef\xbf\xbf")) {
      escaped += "\xef\xbf\xbd";
      at += 2;
    } else if (std::string_view("<>&\"").find(rest[0]) != std::string_view::npos) {
      escaped += fmt::format("&#{};", int{rest[0]});
    } else {
      escaped += rest[0];
    }
  }
  return escaped;
}

std::string test_case(std::string_view name, Status status, std::string_view message) {
  const std::string text = xml_text(message);
  const std::string_view element = status == Status::kFailed  ? "failure"
                                   : status == Status::kError ? "error"
                                                              : "skipped";
  const std::string body = status == Status::kPassed || status == Status::kWithinNoise
                               ? fmt::format("<system-out>{}</system-out>", text)
                               : fmt::format(R"(<{0} message="{1}">{1}</{0}>)", element, text);
  return fmt::format("    <testcase classname=\"warpglass.gate\" name=\"{}\" time=\"0\">\n      {}\n    </testcase>\n",
                     xml_text(name), body);
}

std::string test_suite(std::string_view body, size_t tests, size_t failures, size_t errors, size_t skipped) {
  const std::string counts = fmt::format(R"(tests="{}" failures="{}" errors="{}")", tests, failures, errors);
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {0}>\n"
      "  <testsuite name=\"warpglass gate\" {0} skipped=\"{1}\" time=\"0\">\n{2}  </testsuite>\n</testsuites>\n",
      counts, skipped, body);
}

Cell number_cell(const std::optional<double>& number) { return number ? Cell(*number) : Cell(); }
Cell text_cell(std::string_view text) { return text.empty() ? Cell() : Cell(text); }

}  // namespace

void write_checks(const GateOutcome& outcome, Output& output) {
  constexpr auto kLabels = std::to_array<std::string_view>({"ok   ", "noise", "skip ", "FAIL ", "ERROR"});
  std::vector<std::string> subjects;
  for (const Check& check : outcome.checks) subjects.push_back(printable(check.subject));
  ShortNames symbols(subjects, kSubjectWidth, true);
  for (size_t i = 0; i < subjects.size(); ++i) {
    const Check& check = outcome.checks[i];
    const bool is_symbol = check.rule->kind == analysis::compare::kKernels;
    const std::string subject =
        subjects[i].empty() ? "" : ", " + (is_symbol ? symbols.shorten(subjects[i]) : subjects[i]);
    output.buffer() += fmt::format("{}  {}{}: {}\n",
                                   styled(kLabels[static_cast<size_t>(check.status)], kBold,
                                          output.has_colour() && check.status >= Status::kFailed),
                                   printable(check.rule->name), subject, printable(finding(check)));
    output.flush_if_full();
  }
  Page page(output);
  page.blank_line();
  page.heading(summary_of(outcome));
  if (std::ranges::any_of(outcome.checks, &Check::noise_assumed))
    page.sentence("~± marks noise that is assumed, not measured. A baseline of seven runs measures all of it.");
}

analysis::ResultTable checks_table(const GateOutcome& outcome) {
  analysis::TableHead head{"checks"};
  for (const char* name : {"rule", "place", "subject", "status", "measure", "unit", "limit", "bound", "value",
                           "estimated", "baseline", "noise", "noise_assumed", "message"}) {
    head.columns.push_back({name});
  }
  analysis::ResultTable table(head);
  for (const Check& check : outcome.checks) {
    const std::string message = finding(check);
    table.add_row({check.rule->name, check.rule->place, text_cell(check.subject), check.status_name(),
                   check.rule->measure_name, text_cell(check.rule->unit),
                   check.limit == nullptr ? Cell() : Cell(Limit::kKeys[check.limit->type]), number_cell(check.bound),
                   number_cell(check.value), analysis::flag_cell(check.estimated), number_cell(check.baseline),
                   number_cell(check.noise), analysis::flag_cell(check.noise_assumed), message});
  }
  return table;
}

std::string junit_of(const GateOutcome& outcome) {
  std::string body;
  std::map<std::string, int> taken;  // servers keep one result for each name
  for (const Check& check : outcome.checks) {
    std::string name = check.rule->name + (check.subject.empty() ? "" : ": " + check.subject);
    if (check.limit != nullptr && check.rule->limits.size() > 1)
      name += fmt::format(" ({})", Limit::kKeys[check.limit->type]);
    if (const int repeat = ++taken[name]; repeat > 1) name += fmt::format(" #{}", repeat);
    body += test_case(name, check.status, finding(check));
  }
  std::string warnings;
  for (const report::Warning& warning : outcome.warnings) warnings += "warning: " + xml_text(warning.message) + '\n';
  if (!warnings.empty()) body += "    <system-err>" + warnings + "</system-err>\n";
  return test_suite(body, outcome.checks.size(), outcome.count(Status::kFailed), outcome.count(Status::kError),
                    outcome.count(Status::kSkipped));
}

std::string junit_of_error(std::string_view message) {
  return test_suite(test_case("the reports and rules can be checked", Status::kError, message), 1, 0, 1, 0);
}

}  // namespace warpglass::cli
