#include "record/drain/call_tree.h"

namespace warpglass::record {

size_t CallTree::Hash::operator()(const Place& place) const {
  constexpr uint64_t kOdd = 0x9e37'79b9'7f4a'7c15;
  const auto& [parent, key] = place;
  const uint64_t numbers = ((reinterpret_cast<uintptr_t>(parent) * kOdd + key.first) * kOdd + key.second) * kOdd;
  return key.text.empty() ? numbers : numbers ^ std::hash<std::string_view>()(key.text);
}

CallTree::Node* CallTree::find(const Node* parent, const Key& key) const {
  const auto found = places_.find({parent, key});
  return found == places_.end() ? nullptr : found->second;
}

CallTree::Node& CallTree::add(const Node* parent, const Key& key) {
  Node& node = nodes_.emplace_back();
  node.key = {key.first, key.second, node.key_text = key.text};
  places_.emplace(Place(parent, node.key), &node);
  bytes_ += sizeof node + 2 * key.text.size();
  return node;
}

CallTree::Node& CallTree::root(int32_t thread, const ScopeRef& scope) {
  const uint32_t depth = scope ? scope->pushed_count() : 0;
  const Key key{static_cast<uint32_t>(thread), uint64_t{depth} << 1 | (scope ? 1 : 0), path_of(scope)};
  if (Node* known = find(nullptr, key)) return *known;
  Node& node = add(nullptr, key);
  if (scope) node.path = scope->path();
  node.row.depth = int64_t{depth} - 1;
  return node;
}

const Path& CallTree::path(Node& node) {
  const bool is_root = report::is_null(node.row.name);
  if (!is_root && !node.path) {
    node.path = extended(node.outer_path, node.annotation.name);
    bytes_ += node.path->size();
  }
  return node.path;
}

CallTree::Node& CallTree::add_child(Node& parent, const Key& key, Annotation&& annotation) {
  Node& node = add(&parent, key);
  node.annotation = std::move(annotation);
  node.outer_path = path(parent);
  node.annotation.fill(node.row);
  node.row.style = "push_pop";
  node.row.depth = parent.row.depth + 1;
  node.row.unfinished = 0;
  node.row.range_path = view_of(node.outer_path);
  bytes_ += node.annotation.name.size();
  return node;
}

void CallTree::clear() {
  places_.clear();
  nodes_.clear();
  bytes_ = 0;
}

}  // namespace warpglass::record
