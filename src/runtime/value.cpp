#include "runtime/value.h"

#include <algorithm>

namespace triga {

void Value::CopyMatrices(std::byte* to, int64_t new_room) const {
  const int64_t step = (room != 0 ? room : rows()) * row_bytes();
  for (int64_t matrix = 0; matrix < matrices(); ++matrix) {
    std::copy_n(view.as<std::byte>() + matrix * step, rows() * row_bytes(), to + matrix * new_room * row_bytes());
  }
}

}  // namespace triga
