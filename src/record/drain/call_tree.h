// The paths by which ranges have been reached, each with its row ready: a range that comes by a known path needs no
// allocation, and no text copied or hashed.
#pragma once

#include <deque>
#include <unordered_map>

#include "record/drain/scope.h"

namespace warpglass::record {

class CallTree {
 public:
  // Tells a range from the others under the same parent.
  struct Key {
    uint64_t first = 0;
    uint64_t second = 0;
    std::string_view text;
    bool operator==(const Key&) const = default;
  };

  struct Node {
    Key key;
    // Programs repeat themselves: the child that came last, and the sibling that last came after this one.
    Node* latest_child = nullptr;
    Node* follower = nullptr;
    report::Writer::Hint hint;
    report::Ranges::Row row;  // but for its id, parent and times

    Annotation annotation;
    Path outer_path;
    Path path;  // made when it is first needed
    std::string key_text;
  };

  // The parent of the ranges that `thread` begins directly inside `scope`.
  Node& root(int32_t thread, const ScopeRef& scope);

  // `describe` is called for an Annotation if the child is new.
  template <class Describe>
  Node& child(Node& parent, const Key& key, Describe describe) {
    Node* const latest = parent.latest_child;
    Node* found = latest == nullptr ? nullptr : latest->follower;
    if (found == nullptr || found->key != key) [[unlikely]] {
      found = find(&parent, key);
      if (found == nullptr) found = &add_child(parent, key, describe());
      if (latest != nullptr) latest->follower = found;
    }
    return *(parent.latest_child = found);
  }

  // With the node's own name.
  const Path& path(Node& node);

  size_t size() const { return places_.size(); }
  bool full() const { return bytes_ > kMaxBytes; }
  void clear();

 private:
  static constexpr size_t kMaxBytes = size_t{8} << 20;
  using Place = std::pair<const Node*, Key>;
  struct Hash {
    size_t operator()(const Place& place) const;
  };

  Node* find(const Node* parent, const Key& key) const;
  Node& add(const Node* parent, const Key& key);
  Node& add_child(Node& parent, const Key& key, Annotation&& annotation);

  std::deque<Node> nodes_;
  std::unordered_map<Place, Node*, Hash> places_;
  size_t bytes_ = 0;
};

}  // namespace warpglass::record
