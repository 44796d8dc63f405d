// One call of a recorded function, with its arguments by their letters in functions.h.
#pragma once

#include "collect/mpi/functions.h"
#include "collect/mpi/library.h"

namespace warpglass::collect::mpi {

using Arguments = std::array<Word, kMostArguments>;

// A form that the library has.
struct Function {
  Form form;
  Kind kind = Kind::kPlain;
  uint8_t arity = 0;
  bool among_neighbours = false;
  bool is_test = false;
  void* original = nullptr;
  uint32_t site = 0;                               // 0 before its first call
  std::array<uint8_t, 'z' - 'A' + 1> positions{};  // by letter, from 1; 0 if it has none
  std::array<char, 40> name{};
  spool::mpi::OperationName operation{};  // of a collective
};

struct Call {
  const Function& function;
  Arguments& arguments;

  bool has(char letter) const { return function.positions[letter - 'A'] != 0; }
  Word& operator[](char letter) const { return arguments[function.positions[letter - 'A'] - 1]; }

  int32_t number(char letter) const { return static_cast<int32_t>((*this)[letter]); }
  int32_t number_at(char letter, size_t index = 0) const { return pointer<int32_t>((*this)[letter])[index]; }
  Handle handle(char letter) const { return library.handle((*this)[letter]); }
  Handle handle_at(char letter, size_t index = 0) const { return library.handle_at((*this)[letter], index); }
  int64_t count(char letter) const {
    return function.form.large ? static_cast<int64_t>((*this)[letter]) : number(letter);
  }
  int64_t count_at(char letter, size_t index) const {
    return function.form.large ? pointer<int64_t>((*this)[letter])[index] : number_at(letter, index);
  }
  Handle request() const { return function.form.mode == Mode::kBlocking ? 0 : handle_at('q'); }
};

// For a collective that has succeeded. Only what it put in and got out, its datatype and its root are filled in.
spool::mpi::Collective measure_collective(const Call& call);

}  // namespace warpglass::collect::mpi
