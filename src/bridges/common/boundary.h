#pragma once

#include <new>
#include <string>

#include "triga/triga.hpp"

/// Marks a function that the host looks up.
#define TRIGA_BRIDGE_EXPORT extern "C" __attribute__((visibility("default")))

namespace triga::bridge {

/// Returns what `body` does or, if that throws, what `report` makes of the status and the message. Every call from a
/// host goes through this.
template <class Body, class Report>
auto Guarded(const Body& body, const Report& report) noexcept -> decltype(body()) {
  try {
    return body();
  } catch (const Error& error) {
    return report(error.status(), error.what());
  } catch (const std::bad_alloc&) {
    return report(TRIGA_LIMIT_EXCEEDED, "out of memory");
  } catch (const std::exception& error) {
    return report(TRIGA_INTERNAL_ERROR, error.what());
  }
}

/// For a node that the bridge cannot hand over.
[[noreturn]] inline void Decline(const std::string& reason) { throw Error(TRIGA_UNSUPPORTED, reason); }

}  // namespace triga::bridge
