#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

#include "base/allowance.h"
#include "base/blob.h"

namespace triga::tflite {

/// A table of a FlatBuffer, whose fields go by their place in the schema. Every access is checked against the file's
/// bounds and throws kInvalidModel; none needs alignment. An absent table has only absent fields.
class Table {
 public:
  Table() = default;
  /// What is copied out of the file comes out of `allowance`, since any number of tables may share one vector.
  static Table Root(Bytes file, Allowance& allowance);

  explicit operator bool() const { return start_ != 0; }

  template <class T>
  T Scalar(int slot, T fallback = {}) const {
    const size_t position = Find(slot);
    return position ? Load<T>(position) : fallback;
  }

  template <class T>
  std::vector<T> Vector(int slot) const {
    const Bytes bytes = Elements(slot, sizeof(T));
    Spend(bytes.size());
    std::vector<T> values(bytes.size() / sizeof(T));
    if (!values.empty()) std::memcpy(values.data(), bytes.data(), bytes.size());
    return values;
  }

  /// The bytes of a vector, in place.
  Bytes Elements(int slot, size_t element_size = 1) const;
  std::string Text(int slot) const;
  Table Child(int slot) const;
  std::vector<Table> Children(int slot) const;

  /// For what is made of this table's contents.
  void Spend(size_t bytes) const;

 private:
  Table(Bytes file, Allowance* allowance, size_t start) : file_(file), allowance_(allowance), start_(start) {}

  /// The table whose offset is at `position`.
  Table At(size_t position) const { return {file_, allowance_, Follow(position)}; }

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
  Allowance* allowance_ = nullptr;
  size_t start_ = 0;
};

}  // namespace triga::tflite
