// What `check` reads: GPU code, and the messages and the log of the checked process.
#include <lz4.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#include "check/device/embedded.h"
#include "check/results/render.h"
#include "check/session/checked_process.h"
#include "fuzz/target.h"
#include "support/any_ptx.h"

namespace warpglass::fuzz {
namespace {

using namespace check;  // NOLINT(google-build-using-namespace)

void rewrite_ptx(std::string_view input) {
  if (!rewrite_or_refuse(input, input.size() % kAllTools + 1) && !kChecksPtx.empty()) throw Error("refused");
}

Seeds ptx_seeds() { return source_files({"tests/ptx/forms.ptx", "tests/fuzz/seeds/small.ptx"}); }

void read_fatbin(std::string_view input) {
  constexpr uint64_t kMostBytes = 1 << 20;  // more is only slow
  const std::optional<Code> code = code_in_fatbin(input, 90);
  if (!code) throw Error("refused");
  for (const Packed& part : {code->ptx, code->machine_code})
    registers_in(unpacked(std::string(part.bytes), part.packing, part.unpacked_size % kMostBytes));
}

Seeds fatbin_seeds() {
  constexpr std::string_view kText = ".version 8.0 .target sm_90 .entry k() { ret; } .entry l() { ret; }";
  const auto entry = [&](uint16_t kind, uint64_t flags, std::string_view payload) {
    return bytes_of(FatbinEntry{.kind = kind,
                                .size = sizeof(FatbinEntry),
                                .payload_size = payload.size(),
                                .packed_size = static_cast<uint32_t>(payload.size()),
                                .architecture = 90,
                                .flags = flags,
                                .unpacked_size = kText.size()}) +
           std::string(payload);
  };
  std::string lz4(200, '\0');
  std::string zstd = lz4;
  lz4.resize(LZ4_compress_default(kText.data(), lz4.data(), kText.size(), static_cast<int>(lz4.size())));
  zstd.resize(ZSTD_compress(zstd.data(), zstd.size(), kText.data(), kText.size(), 1));
  return {entry(FatbinEntry::kPtx, 0, kText), entry(FatbinEntry::kMachineCode, FatbinEntry::kLz4, lz4) +
                                                  entry(FatbinEntry::kPtx, FatbinEntry::kZstd, zstd)};
}

// The parts of a log, and then messages.
void follow_process(std::string_view input) {
  const std::string bytes = without_slashes(input);
  Input in(bytes);
  const Descriptor log(memfd_create("log", 0));
  if (ftruncate(log.get(), sizeof(Log)) != 0) std::abort();
  for (const size_t offset : {size_t{0}, offsetof(Log, recent), offsetof(Log, faults)}) {
    const std::string_view part = in.sized();
    if (pwrite(log.get(), part.data(), std::min(part.size(), sizeof(Log) - offset), off_t(offset)) < 0) std::abort();
  }

  const Options options{.tools = kAllTools, .leaks = true};
  Rewriting rewriting(options);
  record::Binaries binaries;
  CheckedProcess process(1, options, rewriting, binaries);
  while (!in.empty()) {
    const auto topic = in.number<Topic>();
    Message message{std::string(in.sized())};
    process.take(topic, message, log);
  }
  Results results{{"program"}, options.tools, 0};
  process.finish(results);
  const Outcome outcome = outcome_of(results, {}, true);
  to_text(outcome);
  insist_on_json(to_json(outcome));
  insist_on_json(to_sarif(outcome));
}

Seeds process_seeds() {
  const auto text = [](const std::string& words) { return bytes_of(uint64_t{words.size()}) + words; };
  const auto numbers = [](auto... values) { return bytes_of(static_cast<uint64_t>(values)...); };
  const auto message = [](Topic topic, const std::string& fields) { return bytes_of(topic) + sized(fields); };
  const std::string about = fmt::format("{} {}\nldmatrix\tk.cu\t7\n", kAbi, kAllTools);
  const std::string messages =
      message(Topic::kContext, "") +
      message(Topic::kStack, numbers(1) + text("a.out") + numbers(16, 0, 3) + text("a.py") + text("step")) +
      message(Topic::kKernel, numbers(0) + text("_Z1kPf") + text(about)) +
      message(Topic::kAllocated, numbers(0, 1, 4096, 256, 1)) + message(Topic::kFreed, numbers(0, 1)) +
      message(Topic::kAllocated, numbers(2, 1, 8192, 256, 1)) +
      message(Topic::kHostFault, numbers(Kind::kFailedCall, 1) + text("cuMemFree") + numbers(4096, 4, 0)) +
      message(Topic::kGpuFault, text("illegal address") + numbers(0, 1)) + message(Topic::kGap, text("A gap.")) +
      message(Topic::kRejected, text("error")) + message(Topic::kLastError, text("cudaErrorInvalidValue"));
  Seeds seeds;
  for (int kind = 0; kind <= static_cast<int>(Kind::kWrongMask); ++kind) {
    Fault fault{};
    fault.is_written = 1;
    fault.kind = static_cast<Kind>(kind);
    fault.address = 4400;
    fault.bytes = 4;
    std::strcpy(fault.site.function, "_Z1kPf");
    std::strcpy(fault.site.what, "write\tshared\t_ZZ1kPfE4tile");
    if (fault.kind >= Kind::kWriteWrite) fault.other = fault.site;
    seeds.push_back(sized(numbers(1, 0, 1)) + sized(bytes_of(Launch{})) + sized(bytes_of(fault)) + messages);
  }
  return seeds;
}

}  // namespace

Targets check_targets() {
  return {{"ptx", rewrite_ptx, ptx_seeds},
          {"fatbin", read_fatbin, fatbin_seeds},
          {"check_messages", follow_process, process_seeds}};
}

}  // namespace warpglass::fuzz
