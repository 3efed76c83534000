#pragma once

#include <functional>

#include "device/driver.h"

// The conformance suite, which docs/drivers.md describes.
namespace triga::conform {

TRIGA_NAMED_ENUM(Outcome, kPassed, kFailed, kSkipped)

/// The group of the one finding which says that a device without a compiler was given no programs.
inline constexpr std::string_view kProgramsGroup = "programs";

struct Finding {
  std::string group;
  std::string name;
  Outcome outcome = Outcome::kPassed;
  std::string message;  ///< The fault, or why the check does not apply.
  double seconds = 0;
};

struct Options {
  /// Opens the device anew, with `more` added to the user's options.
  std::function<std::shared_ptr<const Driver>(const DriverOptions& more)> open;
  std::string precompiled;  ///< A file from Export, or nothing.
  std::string filter;       ///< Only the checks whose "group/name" contains this.
  int rounds = 100;         ///< For each thread of the checks of concurrency.
  std::function<void(size_t done, size_t total)> progress;
};

/// A driver that keeps crashing or hanging is not put through all of it, and the last finding then says so.
std::vector<Finding> RunSuite(const Options& options);

/// Compiles each case that `driver` claims and writes the programs to `path`. Returns how many there are.
size_t Export(std::shared_ptr<const Driver> driver, const std::string& path);

/// Runs the simplest case that `driver` claims, and checks its numbers.
Finding RunSelfTest(std::shared_ptr<const Driver> driver);

/// `findings`, cut where the group changes.
std::vector<std::span<const Finding>> Groups(std::span<const Finding> findings);

/// `findings` as JUnit XML, with a test suite for each group.
std::string JUnitReport(std::string_view device, std::span<const Finding> findings);

}  // namespace triga::conform
