#pragma once

#include "analysis/conform/subject.h"

namespace triga::conform {

/// What the checks work with, and the list of them. It must outlive their running.
struct Suite {
  void Add(std::string group, std::string name, std::function<void()> run) {
    checks.push_back({std::move(group), std::move(name), std::move(run)});
  }

  /// A simple case that the device claims.
  const Case& Probe(bool dynamic = false) const { return subject.Choose(cases, dynamic); }

  const Options& options;
  const Subject& subject;
  std::vector<Case> cases;  ///< The probes and then all others.
  std::vector<Check> checks;
};

/// Identity, capabilities, the answers about support, and buffers.
void AddDeviceChecks(Suite& suite);
/// The cache, offline programs, malformed regions, settings and ranges.
void AddPreparationChecks(Suite& suite);
/// Runs, concurrency, and the numbers of every case.
void AddRunChecks(Suite& suite);

}  // namespace triga::conform
