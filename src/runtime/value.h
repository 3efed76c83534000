#pragma once

#include "device/driver.h"

namespace triga {

/// A tensor in a run.
struct Value {
  Location location() const { return {static_cast<std::byte*>(view.data), buffer, room}; }

  /// For a tensor of at least two axes, the length of the last but one, and the bytes in each such row.
  int64_t rows() const { return view.shape[view.shape.rank() - 2]; }
  int64_t row_bytes() const { return view.shape.back() * static_cast<int64_t>(SizeOf(view.dtype)); }
  int64_t matrices() const { return view.shape.Product(0, view.shape.rank() - 2); }

  /// Copies its matrices to memory in which each starts `new_room` rows after the one before.
  void CopyMatrices(std::byte* to, int64_t new_room) const;

  TensorView view;
  const Buffer* buffer = nullptr;
  int64_t room = 0;    ///< As in Location. Only where `grows` is set, or was for the input that this output extends.
  bool grows = false;  ///< Whether this input is state that its region may extend where it lies.
};

}  // namespace triga
