#include "formats/tflite/table.h"

#include "base/error.h"

namespace triga::tflite {

Table Table::Root(Bytes file, Allowance& allowance) { return Table(file, &allowance, 0).At(0); }

void Table::Spend(size_t bytes) const {
  if (allowance_) allowance_->Spend(bytes);
}

Bytes Table::Span(size_t position, uint64_t size) const {
  if (position > file_.size() || size > file_.size() - position) {
    InvalidModel("the file is truncated or damaged: it points past its end, which is at {} bytes", file_.size());
  }
  return file_.subspan(position, size);
}

size_t Table::Follow(size_t position) const { return position + Load<uint32_t>(position); }

size_t Table::Find(int slot) const {
  if (!*this) return 0;
  // A table starts with the distance back to its layout: the layout's size, the table's, then each field's offset.
  const size_t layout = start_ - Load<int32_t>(start_);
  const size_t entry = (2 + slot) * sizeof(uint16_t);
  if (entry >= Load<uint16_t>(layout)) return 0;
  const auto offset = Load<uint16_t>(layout + entry);
  return offset ? start_ + offset : 0;
}

Bytes Table::Elements(int slot, size_t element_size) const {
  const size_t position = Find(slot);
  if (!position) return {};
  const size_t vector = Follow(position);
  return Span(vector + sizeof(uint32_t), uint64_t{Load<uint32_t>(vector)} * element_size);
}

std::string Table::Text(int slot) const {
  const std::vector<char> characters = Vector<char>(slot);
  return {characters.begin(), characters.end()};
}

Table Table::Child(int slot) const {
  const size_t position = Find(slot);
  return position ? At(position) : Table();
}

std::vector<Table> Table::Children(int slot) const {
  const Bytes offsets = Elements(slot, sizeof(uint32_t));
  // About what a reader makes of each.
  constexpr size_t kBytesForEach = 128;
  Spend(offsets.size() / sizeof(uint32_t) * kBytesForEach);
  std::vector<Table> children;
  for (size_t at = 0; at < offsets.size(); at += sizeof(uint32_t)) {
    children.push_back(At(&offsets[at] - file_.data()));
  }
  return children;
}

}  // namespace triga::tflite
