// The formats are those of DWARF's call frame information and of the Linux Standard Base.
#include "collect/cpu/frame_rules.h"

#include <algorithm>
#include <array>
#include <functional>
#include <span>
#include <string_view>
#include <utility>

#include "collect/cpu/memory.h"

namespace warpglass::collect::cpu {
namespace {

#if defined(__x86_64__)
constexpr uint64_t kStackRegister = 7;
constexpr uint64_t kFrameRegister = 6;
#elif defined(__aarch64__)
constexpr uint64_t kStackRegister = 31;
constexpr uint64_t kFrameRegister = 29;
#endif

class Cursor {
 public:
  Cursor(uintptr_t start, uintptr_t end) : next_(start), end_(end) {}
  // The content of an entry, which begins with its length.
  static Cursor entry(uintptr_t start) { return {start + 4, start + 4 + peek<uint32_t>(start)}; }

  bool done() const { return next_ >= end_; }
  uintptr_t position() const { return next_; }

  template <class T>
  T fixed() {
    const uintptr_t start = std::exchange(next_, next_ + sizeof(T));
    return next_ <= end_ ? peek<T>(start) : 0;
  }
  uint8_t byte() { return fixed<uint8_t>(); }
  uint64_t unsigned_number() { return leb128(false); }
  int64_t signed_number() { return static_cast<int64_t>(leb128(true)); }

  std::string_view text() {
    const uintptr_t start = next_;
    while (byte() != 0) {
    }
    return {at<char>(start), next_ - start - 1};
  }

  // One that begins with its length.
  Cursor block() {
    const uint64_t size = unsigned_number();
    const uintptr_t start = std::exchange(next_, done() ? end_ : next_ + std::min(size, end_ - next_));
    return {start, next_};
  }

  // Whatever it is relative to is not added.
  uint64_t encoded(uint8_t encoding) {
    switch (encoding & 0xf) {
      case 0x1:
        return unsigned_number();
      case 0x9:
        return signed_number();
      case 0x2:
      case 0xa:
        return fixed<uint16_t>();
      case 0x3:
      case 0xb:
        return fixed<uint32_t>();
      default:
        return fixed<uint64_t>();
    }
  }

 private:
  uint64_t leb128(bool is_signed) {
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64;) {
      const uint8_t part = byte();
      value |= uint64_t{part & 0x7fU} << shift;
      shift += 7;
      if ((part & 0x80) != 0) continue;
      return is_signed && (part & 0x40) != 0 && shift < 64 ? value | ~uint64_t{0} << shift : value;
    }
    return value;
  }

  uintptr_t next_;
  uintptr_t end_;
};

// What the entries of several functions share.
struct Common {
  explicit Common(uintptr_t start) : instructions(Cursor::entry(start)) {
    Cursor& in = instructions;
    in.fixed<uint32_t>();
    const uint8_t version = in.byte();
    const std::string_view augmentation = in.text();
    code_factor = in.unsigned_number();
    data_factor = in.signed_number();
    return_register = version == 1 ? in.byte() : in.unsigned_number();
    has_extras = augmentation.starts_with('z');
    if (!has_extras) return;
    Cursor extras = in.block();
    for (const char letter : augmentation) {
      if (letter == 'R') address_encoding = extras.byte();
      if (letter == 'L') extras.byte();
      if (letter == 'P') extras.encoded(extras.byte());
      if (letter == 'S') is_signal_frame = true;
    }
  }

  Cursor instructions;
  uint64_t code_factor;
  int64_t data_factor;
  uint64_t return_register;
  uint8_t address_encoding = 0;
  bool has_extras;
  bool is_signal_frame = false;
};

enum Operation : uint8_t {
  kAdvance1 = 0x02,
  kAdvance2 = 0x03,
  kAdvance4 = 0x04,
  kSavedAt = 0x05,
  kRestore = 0x06,
  kUndefined = 0x07,
  kSameValue = 0x08,
  kInRegister = 0x09,
  kRememberState = 0x0a,
  kRestoreState = 0x0b,
  kBase = 0x0c,
  kBaseRegister = 0x0d,
  kBaseOffset = 0x0e,
  kBaseExpression = 0x0f,
  kSavedAtExpression = 0x10,
  kSavedAtSigned = 0x11,
  kBaseSigned = 0x12,
  kBaseOffsetSigned = 0x13,
  kValueOffset = 0x14,
  kValueOffsetSigned = 0x15,
  kValueExpression = 0x16,
  kArgumentsSize = 0x2e,
  // These three have an operand in their low six bits.
  kShortAdvance = 0x40,
  kShortSavedAt = 0x80,
  kShortRestore = 0xc0,
};

// Runs a function's instructions as far as one address in it.
class Interpreter {
 public:
  Interpreter(const Common& common, uint64_t target) : common_(common), target_(target) {
    rule_.is_signal_frame = common.is_signal_frame;
    run(common.instructions);
    initial_ = rule_;
  }

  FrameRule run(Cursor in) {
    while (!in.done() && reached_ <= target_) {
      const uint8_t operation = in.byte();
      const uint8_t operand = operation & 0x3f;
      const auto kind = static_cast<uint8_t>(operation - operand);
      if (kind == kShortAdvance) advance(operand);
      if (kind == kShortSavedAt) set(operand, saved_at(static_cast<int64_t>(in.unsigned_number())));
      if (kind == kShortRestore) restore(operand);
      if (kind == 0 && !run_for_frame(operation, in)) run_for_register(operation, in);
    }
    return rule_;
  }

 private:
  static constexpr Place kNowhere{0, Place::kLost};

  static Place::From register_named(uint64_t number) {
    if (number == kStackRegister) return Place::kStackPointer;
    return number == kFrameRegister ? Place::kFramePointer : Place::kLost;
  }

  // Compilers and C libraries begin each with a register plus an offset.
  static Place start_of_expression(Cursor& expression) {
    constexpr uint8_t kRegisterPlusOffset = 0x70;
    const Place::From from = register_named(static_cast<uint8_t>(expression.byte() - kRegisterPlusOffset));
    return {static_cast<int32_t>(expression.signed_number()), from};
  }

  bool run_for_frame(uint8_t operation, Cursor& in) {
    constexpr uint8_t kDereference = 0x06;
    if (operation == kAdvance1) {
      advance(in.byte());
    } else if (operation == kAdvance2) {
      advance(in.fixed<uint16_t>());
    } else if (operation == kAdvance4) {
      advance(in.fixed<uint32_t>());
    } else if (operation == kRememberState) {
      remembered_[remembered_count_++ % remembered_.size()] = rule_;
    } else if (operation == kRestoreState) {
      rule_ = remembered_[--remembered_count_ % remembered_.size()];
    } else if (operation == kBaseExpression) {
      Cursor expression = in.block();
      rule_.base = start_of_expression(expression);
      rule_.base_is_stored = expression.byte() == kDereference;
    } else if (operation == kArgumentsSize) {
      in.unsigned_number();
    } else {
      return run_for_base(operation, in);
    }
    return true;
  }

  bool run_for_base(uint8_t operation, Cursor& in) {
    const bool has_register = operation == kBase || operation == kBaseSigned || operation == kBaseRegister;
    const bool has_offset = operation == kBase || operation == kBaseOffset;
    const bool has_signed_offset = operation == kBaseSigned || operation == kBaseOffsetSigned;
    if (!has_register && !has_offset && !has_signed_offset) return false;
    if (has_register) rule_.base.from = register_named(in.unsigned_number());
    if (has_offset) rule_.base.offset = static_cast<int32_t>(in.unsigned_number());
    if (has_signed_offset) rule_.base.offset = saved_at(in.signed_number()).offset;
    rule_.base_is_stored = false;
    return true;
  }

  void run_for_register(uint8_t operation, Cursor& in) {
    if (operation < kSavedAt || operation > kValueExpression) return;  // the rest have no operands, and no effect here
    const uint64_t number = in.unsigned_number();
    if (operation == kRestore) return restore(number);
    Place place = kNowhere;
    if (operation == kSameValue) place.from = Place::kUnchanged;
    if (operation == kSavedAt) place = saved_at(static_cast<int64_t>(in.unsigned_number()));
    if (operation == kSavedAtSigned) place = saved_at(in.signed_number());
    if (operation == kInRegister || operation == kValueOffset || operation == kValueOffsetSigned) in.unsigned_number();
    if (operation == kValueExpression) in.block();
    if (operation == kSavedAtExpression) {
      Cursor expression = in.block();
      place = start_of_expression(expression);
    }
    set(number, place);
  }

  void advance(uint64_t steps) { reached_ += steps * common_.code_factor; }
  int32_t scaled(uint64_t steps) const { return static_cast<int32_t>(steps * common_.data_factor); }
  Place saved_at(int64_t steps) const { return {scaled(steps), Place::kFrameBase}; }

  void set(uint64_t number, Place place) {
    if (number == common_.return_register) rule_.return_address = place;
    if (number == kFrameRegister) rule_.frame_pointer = place;
  }
  void restore(uint64_t number) {
    set(number, number == kFrameRegister ? initial_.frame_pointer : initial_.return_address);
  }

  const Common& common_;
  const uint64_t target_;
  uint64_t reached_ = 0;
  FrameRule rule_{.base = kNowhere};
  FrameRule initial_{};
  std::array<FrameRule, 4> remembered_{};
  size_t remembered_count_ = 0;
};

// Both count from the index's own address.
struct IndexEntry {
  int32_t function;
  int32_t entry;
};

std::span<const IndexEntry> entries_of(uintptr_t index) {
  constexpr uint32_t kUsualHeader = 0x3b'03'1b'01;  // version 1 with 4-byte fields, which is all that linkers write
  if (index == 0 || peek<uint32_t>(index) != kUsualHeader) return {};
  return {at<IndexEntry>(index + 12), peek<uint32_t>(index + 8)};
}

}  // namespace

std::optional<FrameRule> find_frame_rule(uintptr_t index, uintptr_t instruction) {
  const std::span<const IndexEntry> entries = entries_of(index);
  const auto target = static_cast<int64_t>(instruction - index);
  const auto after = std::ranges::upper_bound(entries, target, std::less(), &IndexEntry::function);
  if (after == entries.begin()) return std::nullopt;
  const auto offset = static_cast<uint64_t>(target - after[-1].function);

  Cursor in = Cursor::entry(index + after[-1].entry);
  const uintptr_t link = in.position();
  const Common common(link - in.fixed<uint32_t>());
  in.encoded(common.address_encoding);
  if (offset >= in.encoded(common.address_encoding)) return std::nullopt;
  if (common.has_extras) in.block();
  return Interpreter(common, offset).run(in);
}

}  // namespace warpglass::collect::cpu
