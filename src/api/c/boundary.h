#pragma once

#include <span>
#include <vector>

#include "base/error.h"
#include "base/function_ref.h"
#include "ir/graph.h"
#include "runtime/session.h"
#include "triga/core.h"

// What every function of the C API does at the boundary.
namespace triga {

/// Runs `body`, and turns whatever it throws into a status and this thread's last error.
triga_status Guard(FunctionRef<void()> body);

/// Makes `message` this thread's last error, and returns `status`.
triga_status ReportError(triga_status status, const char* message) noexcept;

/// A pointer argument, which must not be null.
template <class T>
T* Given(T* pointer, const char* name) {
  if (pointer == nullptr) InvalidArgument("`{}` is NULL", name);
  return pointer;
}

/// Gives the caller the new handle that `make` returns, or null if that fails.
template <class Handle, class Make>
triga_status Create(Handle** result, const char* name, const Make& make) {
  return Guard([&] {
    *Given(result, name) = nullptr;
    *result = make();
  });
}

template <class T>
const T* ElementOrNull(const std::vector<T>& elements, size_t index) {
  return index < elements.size() ? &elements[index] : nullptr;
}

/// A caller's tensor for an input of `session`, which an error names.
TensorView InputFromC(const Session& session, size_t index, const triga_tensor& tensor);

/// Valid as long as `nodes`.
std::vector<const char*> NamesOf(std::span<const Origin> nodes);

}  // namespace triga
