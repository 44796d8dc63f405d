#include "check/ptx/rewriter.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "check/device/abi.h"
#include "check/device/embedded.h"
#include "check/ptx/draft.h"

namespace warpglass::check::ptx {
namespace {

// What the GPU's side of the checks needs.
constexpr int64_t kOldestVersion = 7;
constexpr int64_t kOldestTarget = 70;
constexpr int64_t kFirstTargetWithClusters = 90;

constexpr size_t kLargeFunction = 2000;  // statements

// The checks' functions, private to the module. Modules that are linked together share one Link.
const std::string& library() {
  static const std::string text = [] {
    if (kChecksPtx.empty()) throw Error("this Warpglass was built without a CUDA compiler");
    std::string code(Module(kChecksPtx).after_header);
    for (size_t at = 0; (at = code.find(".visible ", at)) != std::string::npos;)
      code.replace(at, 8, code.compare(at + 9, 6, ".const") == 0 ? ".weak" : "");
    // These are only hints, and some need a recent version of PTX.
    for (size_t at = 0; (at = code.find(".pragma ", at)) != std::string::npos;)
      code.erase(at, code.find(';', at) + 1 - at);
    // See kStandardCalls. These are called too seldom for speed to matter.
    return code +
           ".weak .global .u64 warpglass_judges[3] = {warpglass_variable, warpglass_shared, warpglass_pointer};\n";
  }();
  return text;
}

// 90 for "sm_90a", and 8 for "8.5".
int64_t number_in(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_of("0123456789"), text.size()));
  return integer_of(text.substr(0, text.find_first_not_of("0123456789"))).value_or(0);
}

// What a function, or with those that it calls a kernel, has in it.
struct Contents {
  ToolSet block_tools = 0;  // those that need the block's bookkeeping
  std::set<std::string> unfollowed;
  std::set<std::string_view> callees;

  void add(const Contents& other) {
    block_tools |= other.block_tools;
    unfollowed.insert(other.unfollowed.begin(), other.unfollowed.end());
  }
};

class Rewriter {
 public:
  Rewriter(std::string_view source, ToolSet tools, const Registers& registers)
      : module_(source), sites_(module_), tools_(tools), registers_(registers) {}

  std::string run(const std::function<bool(std::string_view)>& wanted) {
    bool has_kernels = false;
    std::vector<const Function*> kernels;
    for (const Function& function : module_.functions) {
      if (!function.is_kernel) continue;
      has_kernels = true;
      if (wanted(function.name)) kernels.push_back(&function);
    }
    const bool is_checked = module_.variables.contains(kLinkName);
    if (is_checked || module_.functions.empty() || (kernels.empty() && has_kernels)) return "";

    for (const Function& function : module_.functions) {
      if (!function.is_kernel) rewrite(function);
    }
    for (const Function* kernel : kernels) rewrite(*kernel);

    std::string result = header() + library() + sites_.declaration() + abouts_;
    const char* done = module_.after_header.data();
    for (const Function& function : module_.functions) {
      result.append(done, function.whole.data());
      done = function.whole.data() + function.whole.size();
      const auto checked = texts_.find(&function);
      if (checked != texts_.end()) {
        result += checked->second;
      } else {
        emit(result, "{}\n{}{}", function.head, register_limit(function), function.whole.substr(function.head.size()));
      }
    }
    result.append(done, module_.after_header.data() + module_.after_header.size());
    const bool is_large =
        std::ranges::any_of(texts_, [](const auto& text) { return text.first->body.size() > kLargeFunction; });
    return is_large ? result + kStandardCalls : result;
  }

 private:
  std::string header() const {
    std::string text(module_.text->data(), module_.after_header.data());
    const auto raise = [&](std::string_view value, int64_t least, const std::string& instead) {
      if (number_in(value) < least) text.replace(value.data() - module_.text->data(), value.size(), instead);
    };
    if (module_.target.data() < module_.version.data()) throw Error("the PTX has its .target before its .version");
    raise(module_.target, kOldestTarget, fmt::format("sm_{}", kOldestTarget));
    raise(module_.version, kOldestVersion, fmt::format("{}.0", kOldestVersion));
    return text + "\n";
  }

  // The checks take registers, and a block of 1,024 threads must still launch. Kernels that fill an SM with threads are
  // quicker if they still do, though they spill; but not with all that `race` keeps.
  std::string_view register_limit(const Function& function) const {
    const bool has_own = std::ranges::any_of(std::array{".maxntid", ".reqntid", ".maxnreg"}, [&](const char* word) {
      return function.head.find(word) != std::string::npos;
    });
    if (!function.is_kernel || has_own) return "";
    const auto unchecked = registers_.find(function.name);
    const bool is_small = unchecked != registers_.end() && unchecked->second <= 32;
    return is_small && (tools_ & kRace) == 0 ? ".maxnreg 32\n" : ".maxnreg 64\n";
  }

  void rewrite(const Function& function) {
    Draft draft(module_, function, sites_);
    Contents contents = contents_of(draft);
    const auto add = [&](ToolSet tools, ToolSet needing, const auto& checks) {
      if ((tools_ & tools) == 0) return;
      draft.needs_block = false;
      checks(draft);
      if (draft.needs_block) contents.block_tools |= needing;
    };
    add(kInit, kInit, add_init_checks);
    add(kRace, kRace, add_race_checks);
    add(kRace | kSync, tools_ & kSync, [&](Draft&) { add_sync_checks(draft, tools_); });
    if (function.is_kernel) {
      add_callees(contents);
      begin_kernel(draft, contents);
    } else if (contents.block_tools != 0 || draft.needs_block || ends_threads(function)) {
      emit(draft.prologue, "call (%wg_block), warpglass_block, (); call (%wg_epoch), warpglass_epoch, (%wg_block);");
    }
    if (function.is_kernel ? contents.block_tools != 0 : ends_threads(function)) add_ends(draft);
    add(kMemory, 0, add_memory_checks);
    texts_[&function] = draft.finish(register_limit(function));
    if (!function.is_kernel) contents_[function.name] = std::move(contents);
  }

  Contents contents_of(const Draft& draft) const {
    Contents contents;
    for (size_t i = 0; i < draft.effects.size(); ++i) {
      const Statement& statement = draft.function.body[i];
      if ((draft.effects[i].unfollowed & tools_) != 0) {
        const Sites::Line line = sites_.line_of(statement);
        contents.unfollowed.insert(fmt::format("{}\t{}\t{}", statement.opcode, line.file, line.line));
      }
      if (draft.effects[i].flow == Effects::Flow::kCall) contents.callees.insert(callee_of(statement));
    }
    return contents;
  }

  void add_callees(Contents& kernel) const {
    const std::set<std::string_view> builtins = {"vprintf", "malloc", "free", "__assertfail"};
    std::vector<std::string_view> waiting(kernel.callees.begin(), kernel.callees.end());
    while (!waiting.empty()) {
      const std::string_view name = waiting.back();
      waiting.pop_back();
      const auto callee = contents_.find(name);
      if (callee != contents_.end()) {
        kernel.add(callee->second);
        for (const std::string_view next : callee->second.callees) {
          if (kernel.callees.insert(next).second) waiting.push_back(next);
        }
      } else if (!builtins.contains(name)) {
        // Through a pointer, or in another module.
        kernel.block_tools |= tools_ & ~kMemory;
        for (const auto& [any, contents] : contents_) kernel.add(contents);
      }
    }
  }

  void begin_kernel(Draft& draft, const Contents& contents) {
    std::string about = fmt::format("{} {}\n", kAbi, tools_);
    for (const std::string& line : contents.unfollowed) emit(about, "{}", line);
    abouts_ += array_of(".weak", fmt::format("{}{}", kAboutPrefix, draft.function.name), about);
    if (contents.block_tools == 0) return;

    // In a cluster, a block's shared addresses have its rank in them.
    if (number_in(module_.target) >= kFirstTargetWithClusters) {
      emit(draft.prologue, "mov.u32 %wg_u, %cluster_ctarank; ld.const.u32 %wg_v, [{}+{}];", kLinkName,
           offsetof(Link, shared_begin));
      emit(draft.prologue, "mapa.shared::cluster.u32 %wg_u, %wg_v, %wg_u; sub.u32 %wg_u, %wg_u, %wg_v;");
    } else {
      emit(draft.prologue, "mov.u32 %wg_u, 0;");
    }
    emit(draft.prologue, "call (%wg_block), warpglass_enter, ({}, %wg_u);", contents.block_tools);
  }

  bool ends_threads(const Function& function) const {
    return (tools_ & ~kMemory) != 0 &&
           std::ranges::any_of(function.body, [](const Statement& statement) { return statement.opcode == "exit"; });
  }

  static void add_ends(Draft& draft) {
    const std::string leave = "call warpglass_leave, (%wg_block, %wg_epoch, %wg_barriers, %wg_primitives);";
    for (size_t i = 0; i < draft.edits.size(); ++i) {
      const Statement& statement = draft.function.body[i];
      if (draft.effects[i].flow != Effects::Flow::kEnd) continue;
      if (statement.opcode == "exit" || (statement.operation() == "ret" && draft.function.is_kernel))
        draft.edits[i].before += draft.guarded(i, leave);
    }
    if (draft.function.is_kernel && !draft.edits.empty()) draft.epilogue += leave + "\n";
  }

  const Module module_;
  Sites sites_;
  const ToolSet tools_;
  const Registers& registers_;
  std::map<const Function*, std::string> texts_;
  std::map<std::string_view, Contents> contents_;
  std::string abouts_;
};

}  // namespace

std::string rewrite(std::string_view source, ToolSet tools, const std::function<bool(std::string_view)>& wanted,
                    const Registers& registers) {
  return Rewriter(source, tools, registers).run(wanted);
}

}  // namespace warpglass::check::ptx
