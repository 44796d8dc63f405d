// Calling CUPTI's counter and sampling functions, each of which takes one struct of parameters.
#pragma once

#include <cupti_result.h>

#include <stdexcept>

namespace warpglass::chip {

// what() is the function's name.
struct Refusal : std::runtime_error {
  Refusal(const char* function, CUptiResult why) : std::runtime_error(function), result(why) {}
  CUptiResult result;
};

template <class Parameters>
Parameters call(const char* name, CUptiResult (*function)(Parameters*), Parameters parameters) {
  const CUptiResult result = function == nullptr ? CUPTI_ERROR_API_NOT_IMPLEMENTED : function(&parameters);
  if (result != CUPTI_SUCCESS) throw Refusal(name, result);
  return parameters;
}

}  // namespace warpglass::chip

// Calls `functions.name` with a `Parameters` of the given fields, and returns that as filled in. Throws Refusal.
#define WARPGLASS_CALL(functions, name, Parameters, ...) \
  ::warpglass::chip::call(#name, (functions).name, Parameters{.structSize = Parameters##_STRUCT_SIZE, __VA_ARGS__})

// For a list of function names: a member that points to each, and binding `functions` from `library`.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name
#define WARPGLASS_FUNCTION_POINTER(name) decltype(::name)* name = nullptr;
#define WARPGLASS_BIND_FUNCTION(name) complete &= library.bind(functions.name, #name);
// NOLINTEND(bugprone-macro-parentheses)
