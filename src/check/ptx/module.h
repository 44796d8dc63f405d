// PTX, parsed as far as the checks need. All views are into the module's own copy of the text.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace warpglass::check::ptx {

enum class Space : uint8_t { kGeneric, kRegister, kParam, kGlobal, kShared, kLocal, kConst };

// "shared" and so on; empty for kGeneric.
std::string_view name_of(Space space);

struct Variable {
  std::string_view name;
  Space space = Space::kRegister;
  uint32_t bits = 0;   // of a scalar or an element: 1 for a predicate, 0 for a vector or an unknown type
  uint64_t bytes = 0;  // 0 for an array of unknown length
  bool is_formal = false;
  bool is_pointer = false;
};

struct Location {
  int64_t file = 0;
  int64_t line = 0;
  int64_t column = 0;
  auto operator<=>(const Location&) const = default;
};

struct Statement {
  enum class Type : uint8_t { kInstruction, kLabel, kLocation, kOther };
  Type type = Type::kOther;
  std::string_view text;
  uint32_t scope = 0;
  uint32_t origin = 0;  // in Module::origins

  std::string_view guard;   // "%p1" or "!%p1"
  std::string_view opcode;  // "ld.global.u32"; or a label's name
  std::vector<std::string_view> operands;

  // "ld" for "ld.global.u32".
  std::string_view operation() const { return opcode.substr(0, opcode.find('.')); }
  // Whether it is among the parts of the opcode after the first.
  bool has(std::string_view modifier) const;
};

// The bits of the type "u32", or 0 if that is none.
uint32_t bits_of_type(std::string_view type);
std::optional<int64_t> integer_of(std::string_view text);
// The names in an operand: "%r1" and "%r2" for "{%r1, %r2}".
std::vector<std::string_view> names_in(std::string_view operand);

struct Scope {
  uint32_t parent = 0;
  std::unordered_map<std::string_view, Variable> variables;
  std::unordered_map<std::string_view, Variable> families;  // "%r" for "%r<9>"
};

struct Function {
  std::string_view name;
  std::string_view head;  // up to its body
  std::string_view whole;
  bool is_kernel = false;
  std::vector<Statement> body;
  std::vector<Scope> scopes;  // the first holds its parameters too
};

// A line, and where its function was inlined.
struct Origin {
  Location location;
  uint32_t caller = 0;  // 0 for none; always before this one
};

struct Module {
  // Throws Error, with the line, for what it does not understand.
  explicit Module(std::string_view source);

  // Null for a label, a function or a special register.
  const Variable* find(const Function& function, uint32_t scope, std::string_view name) const;

  std::unique_ptr<const std::string> text;  // without comments
  std::string_view version;                 // "8.5"
  std::string_view target;                  // "sm_90a"
  std::string_view after_header;            // the rest of the text, from where declarations may stand
  std::vector<Function> functions;          // those with a body
  std::unordered_map<std::string_view, Variable> variables;
  std::map<int64_t, std::string> files;
  std::vector<Origin> origins{1};
};

}  // namespace warpglass::check::ptx
