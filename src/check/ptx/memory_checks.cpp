// Each run of accesses gets one test, against bounds that are in registers. A thread that fails it takes a copy of the
// run in which each access is judged by a call, and skipped if it is at fault.
#include <algorithm>

#include "check/device/abi.h"
#include "check/ptx/draft.h"

namespace warpglass::check::ptx {
namespace {

// Each costs four registers.
constexpr size_t kMaxParameterBounds = 8;
constexpr size_t kSharedBounds = 3;

class MemoryChecks {
 public:
  explicit MemoryChecks(Draft& draft) : draft_(draft) {}

  void check(const Draft::Run& run) {
    std::string test;
    for (const Span& span : spans_of(run)) add_test(test, span);
    if (test.empty()) return;

    const bool is_straight = draft_.effects[run.first].flow == Effects::Flow::kStraight;
    const std::string head = fmt::format("mov.pred %wg_p, 0;\n{}", test);
    if (!is_straight) {
      // All lanes must run the instruction itself together.
      emit(draft_.edits[run.first].before, "{}{{ @!%wg_p bra $wg_passed;\n{}$wg_passed: }}", head,
           draft_.guarded(run.first, judgement(run.first)));
      return;
    }
    std::string slow;
    for (size_t i = run.first; i <= run.last; ++i) {
      if (draft_.function.body[i].type == Statement::Type::kInstruction) slow += slow_copy(i);
    }
    draft_.edits[run.first].before.insert(0, fmt::format("{}@%wg_p bra $wg_slow{};\n", head, run.first));
    emit(draft_.edits[run.last].after, "bra $wg_done{0};\n$wg_slow{0}:\n{1}$wg_done{0}:", run.first, slow);
  }

 private:
  // Accesses from one base, as one. They are all aligned if the byte at `aligned` is.
  struct Span {
    Access whole;
    int64_t aligned;
    uint32_t alignment;
  };

  struct Bounds {
    std::string begin;
    std::string length;
  };

  std::vector<Span> spans_of(const Draft::Run& run) const {
    std::vector<Span> spans;
    for (size_t i = run.first; i <= run.last; ++i) {
      for (const Access& access : draft_.effects[i].accesses) {
        const auto span = std::ranges::find_if(spans, [&](const Span& other) {
          return other.whole.base == access.base && other.whole.space == access.space &&
                 (access.offset - other.aligned) % std::min(access.bytes, other.alignment) == 0 &&
                 std::abs(access.offset - other.whole.offset) < (1 << 20) && other.whole.bytes < (1 << 20);
        });
        if (span == spans.end()) {
          spans.push_back({access, access.offset, access.bytes});
          continue;
        }
        const int64_t end = std::max(span->whole.offset + span->whole.bytes, access.offset + access.bytes);
        span->whole.offset = std::min(span->whole.offset, access.offset);
        span->whole.bytes = end - span->whole.offset;
        if (access.bytes > span->alignment) span->aligned = access.offset, span->alignment = access.bytes;
      }
    }
    return spans;
  }

  // The variable that the access must stay in, if its length is known.
  const Variable* variable_of(const Access& access) const {
    const Root root = draft_.roots.of(access);
    if (root.variable == nullptr || root.is_parameter()) return nullptr;
    return root.variable->bytes != 0 || root.variable->space == Space::kShared ? root.variable : nullptr;
  }

  // Puts its bounds into %wg_b and %wg_c, in the access's own space.
  static std::string load_bounds(const Variable& variable, const Access& access) {
    const std::string begin =
        access.space == Space::kGeneric
            ? fmt::format("cvta.{}.u64 %wg_b, {};", name_of(variable.space), variable.name)
            : Draft::load_address("%wg_b", {.space = access.space, .base = variable.name, .variable = &variable});
    if (variable.bytes != 0) return fmt::format("{} mov.b64 %wg_c, {};", begin, variable.bytes);
    return begin + " mov.u32 %wg_u, %dynamic_smem_size; cvt.u64.u32 %wg_c, %wg_u;";
  }

  // Sets %wg_p unless all of the span is surely good.
  void add_test(std::string& code, const Span& span) {
    const Access& whole = span.whole;
    const Variable* variable = variable_of(whole);
    if (variable != nullptr && variable == whole.variable && whole.offset >= 0 && span.aligned % span.alignment == 0 &&
        static_cast<uint64_t>(whole.offset) + whole.bytes <= variable->bytes)
      return;
    emit(code, "{}", Draft::load_address("%wg_a", whole));
    if (span.alignment > 1) {
      emit(code, "cvt.u32.u64 %wg_u, %wg_a; add.s32 %wg_u, %wg_u, {}; and.b32 %wg_u, %wg_u, {};",
           (span.aligned - whole.offset) % span.alignment, span.alignment - 1);
      emit(code, "setp.ne.or.u32 %wg_p, %wg_u, 0, %wg_p;");
    }
    if (variable != nullptr) {
      emit(code, "{}", load_bounds(*variable, whole));
    } else if (whole.space == Space::kShared) {
      emit(code, "and.b64 %wg_a, %wg_a, 0xffffff; ld.const.u64 %wg_b, [{}+{}];", kLinkName,
           offsetof(Link, shared_begin));
      emit(code, "mov.u32 %wg_u, %total_smem_size; cvt.u64.u32 %wg_c, %wg_u;");
    } else if (whole.space <= Space::kGlobal) {
      const Bounds& bounds = bounds_of(whole);
      emit(code, "mov.b64 %wg_b, {}; mov.b64 %wg_c, {};", bounds.begin, bounds.length);
    } else {
      return;
    }
    emit(code, "sub.s64 %wg_a, %wg_a, %wg_b; sub.s64 %wg_c, %wg_c, {};", whole.bytes);
    if (whole.space > Space::kGlobal) {
      emit(code, "cvt.u32.u64 %wg_u, %wg_a; cvt.u32.u64 %wg_v, %wg_c;");
      emit(code, "setp.gt.or.u32 %wg_p, %wg_u, %wg_v, %wg_p; setp.lt.or.s32 %wg_p, %wg_v, 0, %wg_p;");
    } else {
      emit(code, "setp.gt.or.u64 %wg_p, %wg_a, %wg_c, %wg_p; setp.lt.or.s64 %wg_p, %wg_c, 0, %wg_p;");
    }
  }

  // Those of a parameter are looked up when the function starts. All are replaced when they fail.
  const Bounds& bounds_of(const Access& access) {
    const Root root = draft_.roots.of(access);
    if (root.is_parameter()) {
      const auto known = std::ranges::find(parameters_, root, &std::pair<Root, Bounds>::first);
      if (known != parameters_.end()) return known->second;
      if (parameters_.size() < kMaxParameterBounds) return parameters_.emplace_back(root, looked_up(root)).second;
    }
    const size_t family = families_.try_emplace(draft_.roots.family_of(access), families_.size()).first->second;
    Bounds& bounds = shared_[family % kSharedBounds];
    if (bounds.begin.empty()) bounds = new_bounds();
    return bounds;
  }

  Bounds new_bounds() {
    Bounds bounds{draft_.new_register("b64"), draft_.new_register("b64")};
    emit(draft_.prologue, "mov.b64 {}, 0; mov.b64 {}, 0;", bounds.begin, bounds.length);
    return bounds;
  }

  static std::string load_parameter(std::string_view to, const Root& root) {
    return fmt::format("ld.param.b64 {}, [{}+{}];", to, root.variable->name, root.offset);
  }

  Bounds looked_up(const Root& root) {
    Bounds bounds = new_bounds();
    std::string& code = draft_.prologue;
    emit(code, "{} ld.const.v2.b64 {{%wg_b, %wg_c}}, [{}+{}];", load_parameter("%wg_a", root), kLinkName,
         offsetof(Link, arena));
    emit(code, "sub.s64 %wg_a, %wg_a, %wg_b; setp.lt.u64 %wg_p, %wg_a, %wg_c; shr.u64 %wg_a, %wg_a, {};", kSlotShift);
    emit(code, "ld.const.b64 %wg_b, [{}+{}]; mad.lo.s64 %wg_a, %wg_a, {}, %wg_b;", kLinkName, offsetof(Link, extents),
         sizeof(Extent));
    emit(code, "@%wg_p ld.global.nc.v2.b64 {{{}, {}}}, [%wg_a];", bounds.begin, bounds.length);
    return bounds;
  }

  // Leaves %wg_w at 1 if the statement may run, and else at 0.
  std::string judgement(size_t index) {
    std::string code = "mov.b32 %wg_w, 1;\n";
    for (const Access& access : draft_.effects[index].accesses) {
      emit(code, "{} {} {}", Draft::load_address("%wg_a", access), draft_.load_bytes(index, access),
           draft_.load_site(index, draft_.describe(access)));
      const std::string arguments = fmt::format("%wg_d, %wg_a, %wg_v, {}", access.bytes);
      if (const Variable* variable = variable_of(access)) {
        emit(code, "{} call (%wg_u), warpglass_variable, ({}, %wg_b, %wg_c);", load_bounds(*variable, access),
             arguments);
      } else if (access.space == Space::kShared) {
        emit(code, "call (%wg_u), warpglass_shared, ({});", arguments);
      } else if (access.space > Space::kGlobal) {
        emit(code, "mov.b64 %wg_c, {}; call (%wg_u), warpglass_variable, ({}, %wg_a, %wg_c);", access.bytes, arguments);
      } else {
        const Root root = draft_.roots.of(access);
        const Bounds& bounds = bounds_of(access);
        emit(code, "{} call (%wg_c), warpglass_pointer, ({}, %wg_b);",
             root.is_parameter() ? load_parameter("%wg_b", root) : "mov.b64 %wg_b, 0;", arguments);
        emit(code, "cvt.u32.u64 %wg_u, %wg_c; and.b64 %wg_c, %wg_c, -2; setp.ne.b64 %wg_q, %wg_c, 0;");
        emit(code, "@%wg_q ld.global.v2.b64 {{{0}, {1}}}, [%wg_c]; @!%wg_q mov.b64 {1}, {2};", bounds.begin,
             bounds.length, std::numeric_limits<int64_t>::max());
      }
      emit(code, "and.b32 %wg_w, %wg_w, %wg_u;");
    }
    return code;
  }

  std::string slow_copy(size_t index) {
    if (draft_.effects[index].accesses.empty()) return draft_.text_of(index);
    std::string zeros;
    for (const std::string_view name : results_of(draft_.function.body[index])) {
      const Variable* result = draft_.find(index, name);
      if (result != nullptr && result->bits >= 16 && result->bits <= 64)
        emit(zeros, "mov.b{} {}, 0;", result->bits, name);
    }
    const Draft::Edit& edit = draft_.edits[index];
    const std::string judged = draft_.guarded(
        index,
        fmt::format("{}setp.ne.u32 %wg_q, %wg_w, 0; @%wg_q bra $wg_run;\n{}bra $wg_skip;", judgement(index), zeros));
    return fmt::format("{}{{ {}$wg_run: {}\n$wg_skip: }}\n{}", edit.before, judged, draft_.function.body[index].text,
                       edit.after);
  }

  Draft& draft_;
  std::vector<std::pair<Root, Bounds>> parameters_;
  std::map<size_t, size_t> families_;
  std::array<Bounds, kSharedBounds> shared_;
};

}  // namespace

void add_memory_checks(Draft& draft) {
  MemoryChecks checks(draft);
  for (const Draft::Run& run : draft.runs) checks.check(run);
}

}  // namespace warpglass::check::ptx
