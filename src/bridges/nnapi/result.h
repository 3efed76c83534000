#pragma once

#include <cstdio>

#include "bridges/common/boundary.h"
#include "foreign/nnapi/abi.h"

namespace triga::bridge {

using nnapi::Result;

/// A call that breaks one of NNAPI's rules.
class Misuse : public std::runtime_error {
 public:
  Misuse(Result result, const std::string& message) : std::runtime_error(message), result_(result) {}
  Result result() const { return result_; }

 private:
  Result result_;
};

inline void RequireData(bool holds, const char* otherwise) {
  if (!holds) throw Misuse(Result::kBadData, otherwise);
}

inline void RequireState(bool holds, const char* otherwise) {
  if (!holds) throw Misuse(Result::kBadState, otherwise);
}

/// What a pointer argument points to.
template <class T>
T& Given(T* pointer) {
  if (pointer == nullptr) throw Misuse(Result::kUnexpectedNull, "an argument is NULL");
  return *pointer;
}

/// A copy of an array argument.
template <class T>
std::vector<T> GivenList(const T* elements, size_t count) {
  return count == 0 ? std::vector<T>() : std::vector<T>(&Given(elements), elements + count);
}

/// NNAPI returns only a number, so the cause goes to standard error, as on Android it goes to the system's log.
inline Result ReportFailure(const char* function, Result result, const char* message) {
  if (result != Result::kOutputTooSmall) std::fprintf(stderr, "triga: %s: %s\n", function, message);
  return result;
}

/// Runs the body of one of NNAPI's functions.
template <class Body>
Result ResultOf(const char* function, const Body& body) {
  return Guarded(
      [&] {
        try {
          return body(), Result::kNoError;
        } catch (const Misuse& misuse) {
          return ReportFailure(function, misuse.result(), misuse.what());
        }
      },
      [&](triga_status status, const char* message) {
        Result result = Result::kOperationFailed;
        if (status == TRIGA_INVALID_ARGUMENT || status == TRIGA_INVALID_MODEL || status == TRIGA_UNSUPPORTED) {
          result = Result::kBadData;
        }
        if (status == TRIGA_LIMIT_EXCEEDED) result = Result::kOutOfMemory;
        if (status == TRIGA_DEVICE_ERROR) result = Result::kUnavailableDevice;
        return ReportFailure(function, result, message);
      });
}

}  // namespace triga::bridge
