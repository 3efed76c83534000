#pragma once

#include "bridges/common/boundary.h"
#include "foreign/onnxruntime/abi.h"

namespace triga::bridge {

/// Runs `body`, and gives ONNX Runtime whatever it throws as a status.
template <class Body>
ort::Status* StatusOf(ort::Api api, const Body& body) {
  return Guarded([&] { return body(), static_cast<ort::Status*>(nullptr); },
                 [&](triga_status status, const char* message) {
                   using Code = ort::StatusCode;
                   const Code other = status == TRIGA_DEVICE_ERROR ? Code::kProviderFailed : Code::kFailed;
                   return api[ort::kCreateStatus](status == TRIGA_INVALID_ARGUMENT ? Code::kInvalidArgument : other,
                                                  message);
                 });
}

}  // namespace triga::bridge
