// What users type: files of settings, values of options, and command lines. And the names in their programs.
#include <unistd.h>

#include <filesystem>

#include "analysis/advise/what_if.h"
#include "analysis/compare/rules.h"
#include "base/csv_text.h"
#include "base/demangle.h"
#include "base/error.h"
#include "base/plain_text.h"
#include "base/text.h"
#include "base/units.h"
#include "check/results/suppressions.h"
#include "cli/fronts/fronts.h"
#include "cli/fronts/ncu/ncu.h"
#include "cli/fronts/nsys/nsys.h"
#include "cli/fronts/nvprof/nvprof.h"
#include "cli/record.h"
#include "cli/render/short_names.h"
#include "fuzz/target.h"
#include "metrics/catalog.h"
#include "record/output/output_name.h"
#include "report/rank_list.h"
#include "serve/http/access.h"

namespace warpglass::fuzz {
namespace {

using Words = std::vector<std::string>;

// None of our callers can pass a NUL in a word.
Words lines_of(std::string_view input) {
  Words lines;
  for (Input in(input.substr(0, input.find('\0'))); !in.empty();) lines.push_back(in.until("\n"));
  return lines;
}

void exercise(const metrics::Formula& formula) {
  formula.evaluate([](const std::string& name) { return metrics::Value::of(static_cast<double>(name.size() % 3)); });
  formula.inputs();
  formula.is_additive();
  formula.text();
}

void read_section(std::string_view input) {
  const metrics::Catalog catalog(Words{written("section.toml", input)});
  for (const metrics::Figure& figure : catalog.sections().back().figures) exercise(figure.formula);
}

Seeds section_seeds() { return source_files({"tests/fuzz/seeds/section.toml"}); }

void read_formula(std::string_view input) { exercise(metrics::Formula::parse(input, metrics::Formula::metric)); }

Seeds formula_seeds() { return {"32 * (a__b.sum - -1.5e3) / seconds", "max(a__b.sum, 2) + min(c__d.avg, 1)"}; }

void read_gate_rules(std::string_view input) {
  static const metrics::Catalog catalog;
  analysis::compare::read_rules(written("rules.toml", input), catalog);
}

Seeds gate_seeds() { return source_files({"tests/fuzz/seeds/rules.toml"}); }

void read_suppressions(std::string_view input) {
  for (const check::Suppression& rule : check::read_suppressions(written("known.toml", input)))
    rule.matches({.detail = "cuMemFree", .kernel = "scale", .stack = {{"main", "a.cu", 7, "a.out"}}});
}

Seeds suppression_seeds() { return source_files({"tests/fuzz/seeds/suppressions.toml"}); }

// The first letter chooses the parser.
void read_value(std::string_view input) {
  Input in(input.substr(0, input.find('\0')));
  const char kind = in.number<char>();
  const std::string text(in.rest());
  if (kind == 'd') format_duration(static_cast<double>(parse_duration(text, "--delay")));
  if (kind == 'b') format_bytes(static_cast<double>(parse_bytes(text, "max")));
  if (kind == 'p') analysis::compare::parse_percentage(text, "--threshold");
  if (kind == 'w') analysis::advise::WhatIf(text).pattern.matches("gemm");
  if (kind == 'r') report::format_rank_list(report::parse_rank_list(text));
  if (kind == 'm') spool::encode(spool::decode_measuring(text));
  if (kind == 'o') record::OutputName(text, 7).path(2);
  if (kind == 'h') serve::host_name_in(text);
}

Seeds value_seeds() {
  return {"d1.5ms",
          "d2min",
          "b2GiB",
          "p5%",
          "wge.*=2x",
          "r0-3,8",
          "m" + spool::encode({.counters = {"a__b.sum"}, .range = "step"}),
          "orun-%h-%p-%i-%q{PATH}%%.wgr",
          "hhttps://[::1]:80/lab"};
}

// The width of a column, and then its names.
void show_names(std::string_view input) {
  Input in(input);
  const size_t width = in.number<uint8_t>();
  Words shown;
  while (!in.empty()) {
    const std::string name = demangle(in.until("\n"));
    function_of(name);
    cli::bare_symbol(name);
    std::string field;
    append_json_string(field, name);
    insist_on_json(field);
    append_csv_text(field, name, false, true);
    shown.push_back(printable(name));
  }
  for (const bool symbols : {false, true}) {
    cli::ShortNames names(shown, width, symbols);
    for (const std::string& name : shown) names.shorten(name);
  }
}

Seeds name_seeds() {
  return {"\x14_ZN2at6native6reduceILi512EfEEvPT0_\n_ZN2at6native6reduceILi256EfEEvPT0_\n=copy (pinned) \xc2\xb5",
          "(void (anonymous namespace)::k<f()::{lambda(int)#1}, operator<>(float*) const\nk<a<b>, (c)2>"};
}

// Some flags set variables. Nor should a finding depend on whether this machine has CUPTI.
class OwnEnvironment {
 public:
  OwnEnvironment() = default;
  OwnEnvironment(const OwnEnvironment&) = delete;
  OwnEnvironment& operator=(const OwnEnvironment&) = delete;
  ~OwnEnvironment() { environ = before_; }

 private:
  std::string no_cupti_ = "WARPGLASS_CUPTI=none";
  std::array<char*, 2> variables_ = {no_cupti_.data(), nullptr};
  char** before_ = std::exchange(environ, variables_.data());
};

// A command, and a word on each further line. With --dry-run in front, nothing is ever run.
void read_command_line(std::string_view input) {
  Input in(input);
  const std::string command = in.until("\n");
  Words words = lines_of(without_slashes(in.rest()));
  std::filesystem::copy_file(source_path("tests/fixtures/h100-saxpy-basic.wgr"), "in.wgr",
                             std::filesystem::copy_options::skip_existing);
  const OwnEnvironment environment;
  if (command == "record") cli::record_options(words);
  if (command == "nsys export") fronts::CommandLine(fronts::nsys::kExport, words).warn_of_the_rest();
  if (command == "nsys stats") {
    fronts::CommandLine line(fronts::nsys::kStats, words);
    for (const std::string& report : line.values("--report")) fronts::nsys::StatsReport(report).title();
    for (const std::string& format : line.values("--format")) fronts::nsys::Style(format, "ns").ending();
  }
  words.insert(words.begin(), "--dry-run");
  if (command == "nvprof") fronts::run_nvprof(words);
  if (command == "nsys profile") fronts::nsys::run_profile(words);
  if (command == "ncu") fronts::run_ncu(words);
}

// Each flag of each tool, so that the fuzzer need not guess them.
Seeds command_seeds() {
  Seeds seeds = {"record\n--trace=cuda,nvtx\n--delay\n1s\n--duty=10%\n--tag=a=b\n--cpu\n--cpu-rate=100\n--\napp",
                 "record\n--counters\n--kernel=a.*\n--launch-count=2\n--devices=0\n--\napp",
                 "nsys stats\n--report\ncuda_gpu_kern_sum:base\n--format=tsv:nohdr\nin.wgr",
                 "nsys export\n--type=sqlite\nin.wgr",
                 "nsys profile\n-c\nnvtx\n-p\nstep@*\n--capture-range-end=repeat:2\n-t\ncuda,osrt\n-o\nr%n\napp",
                 "nvprof\n--kernels\n::k\\d:1\n-m\nipc\napp",
                 "nvprof\n-i\nin.wgr\n--csv",
                 "ncu\n-k\nregex:(?:a)[\\w]\n-s1\n-c\n2\n--section\nOcc.*\napp",
                 "ncu\n-i\nin.wgr\n--page\nraw"};
  for (const fronts::Tool* tool : {&fronts::nvprof::kTool, &fronts::nsys::kProfile, &fronts::ncu::kTool}) {
    for (const fronts::Flag& flag : tool->flags) {
      if (flag.treatment != fronts::Flag::Treatment::kRead && flag.words.empty()) continue;
      const std::string choice = Input(flag.values).until("|");
      seeds.push_back(fmt::format("{}\n{}\n{}app", tool->name, flag.names.substr(0, flag.names.find_first_of(" ,")),
                                  choice.empty()                 ? ""
                                  : std::isupper(choice[0]) != 0 ? "1\n"
                                                                 : choice + '\n'));
    }
  }
  return seeds;
}

}  // namespace

Targets text_targets() {
  return {{"section", read_section, section_seeds},
          {"formula", read_formula, formula_seeds},
          {"gate_rules", read_gate_rules, gate_seeds},
          {"suppressions", read_suppressions, suppression_seeds},
          {"values", read_value, value_seeds},
          {"names", show_names, name_seeds},
          {"command_line", read_command_line, command_seeds}};
}

}  // namespace warpglass::fuzz
