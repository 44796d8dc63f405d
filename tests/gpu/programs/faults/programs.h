// The list of programs in `faults`.
#pragma once

// Returns true, so that it can initialise a constant.
bool add_program(const char* name, void (*run)(bool faulty));

#define PROGRAM(name)                          \
  void run(bool faulty);                       \
  const bool kAdded = add_program(#name, run); \
  void run([[maybe_unused]] bool faulty)
