#pragma once

#include <deque>

#include "ir/attributes.h"
#include "ir/graph.h"
#include "triga/driver.h"

namespace triga::plugin {

/// A list of C structs, and the list of pointers to them that triga/driver.h asks for.
template <class Item>
class PointerList {
 public:
  explicit PointerList(size_t count) : items_(count) {
    for (Item& item : items_) {
      item.size = sizeof(Item);
      pointers_.push_back(&item);
    }
  }
  PointerList(const PointerList&) = delete;

  Item& operator[](size_t index) { return items_[index]; }
  const Item* const* pointers() const { return pointers_.data(); }

 private:
  std::vector<Item> items_;
  std::vector<const Item*> pointers_;
};

enum class Weights : uint8_t { kShown, kHidden };

/// A graph as the read-only C structs that a vendor's driver sees.
class GraphView {
 public:
  /// `graph` must outlive this.
  GraphView(const Graph& graph, Weights weights);
  /// `symbolic` with actual shapes, and with the values of those tensors that have `data`. Both must outlive this.
  GraphView(const GraphView& symbolic, std::span<const TensorView> actual);

  const triga_driver_graph* get() const { return &view_; }

 private:
  /// What a triga_driver_node points to.
  struct NodeStorage {
    explicit NodeStorage(const Node& node);

    std::string op;
    std::string name;
    std::vector<Attribute> attributes;
    PointerList<triga_driver_attribute> views;
  };

  PointerList<triga_driver_tensor> tensors_;
  PointerList<triga_driver_node> nodes_;
  std::deque<NodeStorage> node_storage_;
  triga_driver_graph view_;
};

}  // namespace triga::plugin
