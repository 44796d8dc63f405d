// The tables of `--source`, joined, and summed over the files of a run.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "report/code_tally.h"

namespace warpglass::report {
class Report;
struct Frame;
}  // namespace warpglass::report

namespace warpglass::analysis::source {

using report::kNull;

struct Place {
  std::string_view file;
  int64_t line = kNull;

  bool known() const { return line > 0; }
  auto operator<=>(const Place&) const = default;
};

struct InlinedCall {
  int64_t parent;
  std::string_view callee;
  Place place;
};

// Fields are as in the table `instructions`.
struct Instruction {
  int64_t pc;
  std::string_view sass;
  std::string_view label;
  std::string_view subroutine;
  Place place;
  int64_t inlined_call;
  int64_t ptx_line;
  int64_t live_registers;
  bool spill;
  report::CodeTally tally;
};

// The launches of all kernels of one name.
struct Launches {
  int64_t all = 0;
  int64_t counted = 0;
  int64_t sampled = 0;  // those that began while samples were being taken
  double time_ns = 0;
  double threads = 0;
  double counted_threads = 0;  // 0 unless the timeline has all the counted launches
};

struct Function {
  int64_t id;
  std::string_view name;
  std::string_view mangled_name;
  std::string_view architecture;
  std::string_view build;
  std::string_view no_sass;
  int64_t samples = 0;
  int64_t variant = kNull;  // from 1, where several modules have a function of this name
  Launches launches;
  double time_share = 0;  // of all kernels' time in the timeline; variants part theirs by samples

  report::CodeTally tally;
  std::map<int64_t, Instruction> instructions;  // by pc
  std::map<int64_t, InlinedCall> inlined_calls;
  std::map<int64_t, std::string_view> ptx;

  bool has_lines() const { return build == "lineinfo" || build == "debug"; }
  // The calls that the instruction was inlined through, innermost first.
  std::vector<const InlinedCall*> calls_of(const Instruction& instruction) const;
};

// Its text lives as long as it does.
class Profile {
 public:
  // Of the functions that `name` means: see names_meant(). Throws Error if there are others, but none of those.
  Profile(const report::Report& report, const std::string& name);

  // Those that take most time first.
  const std::vector<Function>& functions() const { return functions_; }
  // In all functions, chosen or not.
  int64_t samples() const { return samples_; }
  // Whether the timeline has the functions. Then it weighs their samples, which may cover few of one kernel's launches
  // and all of another's.
  bool is_timed() const { return is_timed_; }
  // The share of kernel time that functions with samples take, chosen or not.
  double sampled_share() const { return sampled_share_; }
  // The part of the run that so many of a function's samples stand for.
  double weight(const Function& function, int64_t samples) const;

 private:
  template <class Table, class Visit>
  void for_each_row(const report::Report& report, Visit visit);
  void read_functions(const report::Report& report);
  void weigh_by_timeline(const report::Report& report);
  void choose(const std::string& name);
  void read_code(const report::Report& report);

  std::vector<std::shared_ptr<const report::Frame>> frames_;
  std::vector<Function> functions_;
  int64_t samples_ = 0;
  bool is_timed_ = false;
  double sampled_share_ = 0;
};

// By kernel name. Only the names that are in `launches` already are filled in. Returns the time of all kernels.
double count_launches(const report::Report& report, std::map<std::string_view, Launches>& launches);

}  // namespace warpglass::analysis::source
