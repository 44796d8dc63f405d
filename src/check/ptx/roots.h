// Which pointer or variable each address was computed from. An access must stay inside that, wherever else it lands.
#pragma once

#include "check/ptx/effects.h"

namespace warpglass::check::ptx {

struct Root {
  const Variable* variable = nullptr;  // a parameter that holds a pointer, or a variable in memory
  int64_t offset = 0;                  // of the pointer in that parameter
  bool is_parameter() const { return variable != nullptr && variable->space == Space::kParam; }
  bool operator==(const Root&) const = default;
};

// A register. Blocks may declare the same name again.
struct Register {
  const Variable* declaration;
  std::string_view name;
  bool operator==(const Register&) const = default;
  struct Hash {
    size_t operator()(const Register& key) const { return std::hash<std::string_view>()(key.name); }
  };
};

class Roots {
 public:
  Roots(const Module& module, const Function& function, const std::vector<Effects>& effects);

  // With a null variable if that is in any doubt.
  Root of(const Access& access) const;
  // A number that addresses which probably point into one allocation have in common.
  size_t family_of(const Access& access) const;

 private:
  struct Value {
    enum class Kind : uint8_t {
      kUnset,
      kNumber,
      kOpaque,   // a pointer or a number
      kGuess,    // a parameter that is one or the other
      kPointer,  // into its root
      kTangled,  // made of several pointers: compilers reach one array through its distance from another
    };
    Kind kind = Kind::kUnset;
    Root root;
    size_t family = 0;
    bool operator==(const Value&) const = default;
  };

  void find_pointer_parameters(const std::vector<Effects>& effects);
  std::optional<Root> parameter_loaded(const Statement& statement, size_t element) const;
  Value value_of(const Statement& statement, std::string_view operand) const;
  Value computed(const Statement& statement, size_t element, const Variable& result) const;
  static Value sum(const Value& a, const Value& b);
  static Value either(const Value& a, const Value& b);

  const Module& module_;
  const Function& function_;
  std::vector<Root> pointer_parameters_;
  std::unordered_map<Register, Value, Register::Hash> values_;
};

}  // namespace warpglass::check::ptx
