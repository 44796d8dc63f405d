// One process under `check`: what it has said, and what its GPUs have logged.
#pragma once

#include <bitset>
#include <map>
#include <set>

#include "base/file.h"
#include "check/device/abi.h"
#include "check/session/host_stacks.h"
#include "check/session/rewriting.h"

namespace warpglass::check {

class CheckedProcess {
 public:
  CheckedProcess(int64_t pid, const Options& options, Rewriting& rewriting, record::Binaries& binaries)
      : pid_(pid), options_(options), rewriting_(rewriting), binaries_(binaries) {}

  // For the topics that need no answer.
  void take(Topic topic, Message& message, const Descriptor& descriptor);
  // The logs run ahead of the messages, so take those that are waiting between these two. Faults are read once their
  // launches are known; or at the end, all.
  void notice_faults();
  void read_faults(bool is_final);
  void finish(Results& results);

  std::vector<std::string> last_rewritten;  // kernels
  // The IPC handles of its allocations, by slot.
  std::map<uint32_t, std::pair<std::string, Descriptor>> exports;

 private:
  struct Memory {
    uint64_t address = 0;
    uint64_t bytes = 0;
    uint32_t allocated = 0;  // stacks
    std::optional<uint32_t> freed;
  };

  struct Context {
    std::shared_ptr<const Log> log;
    std::map<uint32_t, size_t> findings;  // by the fault's number
    std::bitset<kMaxFaults> noticed;
    bool has_faulted = false;
  };

  struct Kernel {
    std::string symbol;
    Coverage coverage;
  };

  void add_host_fault(Message& message);
  void add_gpu_fault(Message& message);
  const Launch* launch_of(const Log& log, uint32_t number) const;
  Finding finding_of(const Fault& fault, const Launch* launch);
  void blame(Finding& finding, const Launch& launch);
  std::optional<Object> object_in(uint32_t slot);

  int64_t pid_;
  const Options& options_;
  Rewriting& rewriting_;
  record::Binaries& binaries_;
  HostStacks stacks_;
  std::vector<Context> contexts_;
  std::map<uint32_t, Kernel> kernels_;
  std::map<uint32_t, Memory> memory_;  // by first slot
  std::vector<Finding> findings_;
  std::map<std::tuple<Kind, uint32_t, std::string>, size_t> host_findings_;
  std::set<size_t> failed_in_runtime_;  // findings
  std::optional<std::string> last_error_;
  std::vector<std::string> gaps_;
};

}  // namespace warpglass::check
