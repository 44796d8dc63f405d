#include <cctype>
#include <deque>
#include <utility>

#include "collect/mpi/wrappers.h"
#include "collect/redirect.h"

namespace warpglass::collect::mpi {
namespace {

constinit std::array<Function, kForms.size()> functions{};

template <size_t>
using Argument = Word;

template <size_t kForm, size_t... kPositions>
int entry(Argument<kPositions>... given) {
  Arguments arguments;  // NOLINT(cppcoreguidelines-pro-type-member-init): the rest is never looked at
  ((arguments[kPositions] = given), ...);
  return run(functions[kForm], arguments);
}

template <size_t kForm, size_t... kPositions>
void* entry_for(std::index_sequence<kPositions...> /*arity*/) {
  return reinterpret_cast<void*>(&entry<kForm, kPositions...>);
}

template <size_t... kEach>
auto all_entries(std::index_sequence<kEach...> /*forms*/) {
  return std::to_array({entry_for<kEach>(std::make_index_sequence<kForms[kEach].arity()>())...});
}

std::string lower_case(std::string_view name) {
  return static_cast<char>(std::tolower(name[0])) + std::string(name.substr(1));
}

void describe(Function& function, const Form& form) {
  const Family& family = *form.family;
  function.form = form;
  function.kind = family.kind;
  function.arity = static_cast<uint8_t>(form.arity());
  function.among_neighbours = family.name.starts_with("Neighbor_");
  function.is_test = family.name.starts_with("Test");
  for (size_t i = 0; i < family.signature.size(); ++i) {
    if (family.signature[i] != '.') function.positions[family.signature[i] - 'A'] = static_cast<uint8_t>(i + 1);
  }
  if (form.mode != Mode::kBlocking) {
    function.positions['u' - 'A'] = 0;
    function.positions['q' - 'A'] = function.arity;
  }

  std::string name = form.mode == Mode::kNonBlocking ? "I" + lower_case(family.name) : std::string(family.name);
  name = "MPI_" + name + (form.mode == Mode::kPersistent ? "_init" : "") + (form.large ? "_c" : "");
  name.copy(function.name.data(), function.name.size() - 1);
  if (!form.is_collective()) return;
  const std::string operation = (form.mode == Mode::kBlocking ? "" : "i") + lower_case(family.name);
  operation.copy(function.operation.data(), function.operation.size() - 1);
}

}  // namespace

// Fortran's bindings and other tools call the PMPI names. Where another tool has the MPI name, that is left to it.
void redirect_functions() {
  const auto entries = all_entries(std::make_index_sequence<kForms.size()>());
  std::deque<std::string> names;
  std::vector<Redirection> redirections;
  for (size_t i = 0; i < kForms.size(); ++i) {
    Function& function = functions[i];
    describe(function, kForms[i]);
    const std::string& name = names.emplace_back(std::string("P") + function.name.data());
    function.original = library.find(name);
    if (function.original == nullptr) continue;
    redirections.emplace_back(name, function.original, entries[i]);
    void* own = library.find(function.name.data());
    void* in_use = dlsym(RTLD_DEFAULT, function.name.data());
    if (own != nullptr && (in_use == nullptr || in_use == own))
      redirections.emplace_back(function.name.data(), own, entries[i]);
  }
  redirect(redirections);
}

}  // namespace warpglass::collect::mpi
