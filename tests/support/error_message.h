#pragma once

#include <string>

#include "base/error.h"

namespace warpglass::testing {

// The message of the Error that `action` throws.
template <class Action>
std::string error_message(const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "(no error)";
}

}  // namespace warpglass::testing
