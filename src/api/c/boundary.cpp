#include "api/c/boundary.h"

#include <new>

#include "api/c_tensor.h"

namespace triga {
namespace {

constexpr char kOutOfMemory[] = "out of memory";

thread_local std::string last_error_storage;
thread_local const char* last_error = "";

triga_status StatusOf(ErrorCode code) {
  static_assert(static_cast<int>(ErrorCode::kInternal) + 1 == TRIGA_INTERNAL_ERROR);
  return static_cast<triga_status>(static_cast<int>(code) + 1);
}

}  // namespace

triga_status ReportError(triga_status status, const char* message) noexcept {
  try {
    last_error = last_error_storage.assign(message).c_str();
  } catch (const std::bad_alloc&) {
    last_error = kOutOfMemory;
  }
  return status;
}

triga_status Guard(FunctionRef<void()> body) {
  try {
    body();
    return TRIGA_OK;
  } catch (const Error& error) {
    return ReportError(StatusOf(error.code()), error.what());
  } catch (const std::bad_alloc&) {
    return ReportError(TRIGA_LIMIT_EXCEEDED, kOutOfMemory);
  } catch (const std::length_error&) {
    return ReportError(TRIGA_LIMIT_EXCEEDED, kOutOfMemory);
  } catch (const std::exception& error) {
    return ReportError(TRIGA_INTERNAL_ERROR, error.what());
  }
}

TensorView InputFromC(const Session& session, size_t index, const triga_tensor& tensor) {
  try {
    return FromC(tensor);
  } catch (const Error& error) {
    const TensorInfo* input = ElementOrNull(session.inputs(), index);
    throw error.At(input ? fmt::format("input \"{}\"", input->name) : fmt::format("input {}", index));
  }
}

std::vector<const char*> NamesOf(std::span<const Origin> nodes) {
  std::vector<const char*> names;
  for (const Origin& node : nodes) names.push_back(node.name.c_str());
  return names;
}

}  // namespace triga

const char* triga_last_error(void) { return triga::last_error; }
