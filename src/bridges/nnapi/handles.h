#pragma once

#include "bridges/nnapi/execution.h"
#include "bridges/nnapi/os/memory.h"
#include "bridges/nnapi/result.h"

namespace triga::bridge {

/// What a client's opaque pointer points to. Objects share what they need, so they may be freed in any order.
template <class T>
using Handle = std::shared_ptr<T>;

template <class T>
T& ObjectOf(const Handle<T>* handle) {
  return *Given(handle);
}

/// Gives the client a new object, or null if `make` throws.
template <class T, class Make>
Result Create(const char* function, T** result, const Make& make) {
  return ResultOf(function, [&] {
    Given(result) = nullptr;
    *result = new T(make());
  });
}

/// A buffer that may be null only if it is empty.
inline std::span<std::byte> GivenBytes(const void* data, size_t size) {
  auto* bytes = static_cast<std::byte*>(const_cast<void*>(data));
  return {size == 0 ? bytes : &Given(bytes), size};
}

}  // namespace triga::bridge
