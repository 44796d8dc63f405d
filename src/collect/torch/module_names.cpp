#include "collect/torch/module_names.h"

#include <deque>
#include <string>
#include <unordered_map>
#include <vector>

#include "collect/attachment.h"
#include "collect/cpu/global_symbol.h"
#include "collect/guard.h"

namespace warpglass::collect::torch {
namespace {

using cpu::global_symbol;
using cpu::peek;
using Object = uintptr_t;

constexpr size_t kMostNames = 100'000;
constexpr size_t kMostSearched = 10'000;
constexpr size_t kTypeOffset = 8;
constexpr size_t kTypeNameOffset = 24;
constexpr size_t kReferentOffset = 16;

// None of these runs Python code.
struct Python {
  int (*take_gil)() = global_symbol<decltype(take_gil)>("PyGILState_Ensure");
  void (*release_gil)(int) = global_symbol<decltype(release_gil)>("PyGILState_Release");
  Object (*attributes)(Object, void*) = global_symbol<decltype(attributes)>("PyObject_GenericGetDict");
  Object (*item)(Object, const char*) = global_symbol<decltype(item)>("PyDict_GetItemString");
  int (*next_item)(Object, ssize_t*, Object*, Object*) = global_symbol<decltype(next_item)>("PyDict_Next");
  const char* (*text)(Object) = global_symbol<decltype(text)>("PyUnicode_AsUTF8");
  Object (*weak_reference)(Object, Object) = global_symbol<decltype(weak_reference)>("PyWeakref_NewRef");
  void (*release)(Object) = global_symbol<decltype(release)>("Py_DecRef");
  void (*take_error)(Object*, Object*, Object*) = global_symbol<decltype(take_error)>("PyErr_Fetch");
  void (*restore_error)(Object, Object, Object) = global_symbol<decltype(restore_error)>("PyErr_Restore");
};
const Python& python() { return immortal<Python>(); }

// Afterwards Python's pending exception is as it was.
class Gil {
 public:
  Gil() : state_(python().take_gil()) { python().take_error(&type_, &value_, &traceback_); }
  Gil(const Gil&) = delete;
  Gil& operator=(const Gil&) = delete;
  ~Gil() {
    python().restore_error(type_, value_, traceback_);
    python().release_gil(state_);
  }

 private:
  int state_;
  Object type_ = 0;
  Object value_ = 0;
  Object traceback_ = 0;
};

std::string class_of(Object module) { return peek<const char*>(peek(module + kTypeOffset) + kTypeNameOffset); }

// What `module` is called within `parent`, which may hold it through containers. Its class if it is not there.
std::string name_within(Object parent, Object module) {
  std::deque<std::pair<Object, std::string>> waiting{{parent, ""}};
  for (size_t searched = 0; !waiting.empty() && searched < kMostSearched; ++searched, waiting.pop_front()) {
    const Object attributes = python().attributes(waiting.front().first, nullptr);
    const Object children = attributes == 0 ? 0 : python().item(attributes, "_modules");
    python().release(attributes);  // its owner keeps it
    Object key = 0;
    Object child = 0;
    for (ssize_t position = 0; children != 0 && python().next_item(children, &position, &key, &child) != 0;) {
      const char* name = python().text(key);
      if (name == nullptr) continue;
      if (child == module) return waiting.front().second + name;
      waiting.emplace_back(child, waiting.front().second + name + '.');
    }
  }
  return class_of(module);
}

// `modules` are innermost first.
std::string label_of(std::span<const Object> modules) {
  std::string label = class_of(modules.back());
  for (size_t outer = modules.size() - 1; outer > 0; --outer) {
    (label += '.') += name_within(modules[outer], modules[outer - 1]);
  }
  return label + '\0' + class_of(modules.front());
}

struct Name {
  Object weak_reference;  // tells the module from a later one at its address
  uint64_t key;
  std::string label;
};
using Names = std::unordered_map<uint64_t, Name>;

void learn(uint64_t hash, std::span<const Object> modules) {
  const Gil gil;
  std::string label = label_of(modules);
  Name name{python().weak_reference(modules.front(), 0), cpu::mix(0, label), std::move(label)};
  if (name.weak_reference == 0) return;
  const std::lock_guard lock(state_mutex());
  Names& names = immortal<Names>();
  if (names.size() >= kMostNames) {
    for (const auto& [unused, old] : names) python().release(old.weak_reference);
    names.clear();
  }
  python().release(std::exchange(names[hash], std::move(name)).weak_reference);
}

uint64_t define_known(uint64_t hash, Object module, cpu::Definitions& definitions) {
  const std::lock_guard lock(state_mutex());
  const Names& names = immortal<Names>();
  const auto found = names.find(hash);
  if (found == names.end() || peek(found->second.weak_reference + kReferentOffset) != module) return 0;
  const Name& name = found->second;
  definitions.define_code({name.key, spool::CodeKind::kModule, 0}, [&](auto& text) { text.add(name.label); });
  return name.key;
}

}  // namespace

void ModuleChain::consider(cpu::PythonFrames& frame) {
  if (count_ == modules_.size() || !frame.function_is("_wrapped_call_impl", "torch/nn/modules/module.py")) return;
  const Object module = frame.first_argument();
  if (module == 0) return;
  modules_[count_++] = module;
  hash_ = cpu::mix(hash_, module);
}

uint64_t ModuleChain::define(cpu::Definitions& definitions) const {
  if (count_ == 0) return 0;
  if (const uint64_t key = define_known(hash_, modules_[0], definitions)) return key;
  learn(hash_, std::span(modules_).first(count_));
  return define_known(hash_, modules_[0], definitions);
}

}  // namespace warpglass::collect::torch
