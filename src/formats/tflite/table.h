#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

#include "base/blob.h"

namespace triga::tflite {

/// A table of a FlatBuffer, whose fields go by their place in the schema. Every access is checked against the file's
/// bounds and throws kInvalidModel; none needs alignment. An absent table has only absent fields.
class Table {
 public:
  Table() = default;
  static Table Root(Bytes file);

  explicit operator bool() const { return start_ != 0; }

  template <class T>
  T Scalar(int slot, T fallback = {}) const {
    const size_t position = Find(slot);
    return position ? Load<T>(position) : fallback;
  }

  template <class T>
  std::vector<T> Vector(int slot) const {
    const Bytes bytes = Elements(slot, sizeof(T));
    std::vector<T> values(bytes.size() / sizeof(T));
    if (!values.empty()) std::memcpy(values.data(), bytes.data(), bytes.size());
    return values;
  }

  /// The bytes of a vector, in place.
  Bytes Elements(int slot, size_t element_size = 1) const;
  std::string Text(int slot) const;
  Table Child(int slot) const;
  std::vector<Table> Children(int slot) const;

 private:
  Table(Bytes file, size_t start) : file_(file), start_(start) {}

  /// Where a field lies in the file, or 0.
  size_t Find(int slot) const;
  size_t Follow(size_t position) const;
  Bytes Span(size_t position, uint64_t size) const;

  template <class T>
  T Load(size_t position) const {
    T value;
    std::memcpy(&value, Span(position, sizeof(T)).data(), sizeof(T));
    return value;
  }

  Bytes file_;
  size_t start_ = 0;
};

}  // namespace triga::tflite
