#pragma once

#include "runtime/session.h"

namespace triga {

struct TuneOptions {
  /// Measuring stops about then. A driver's compiler cannot be interrupted, so it may take longer.
  double seconds = 30;
  /// Drivers that say what is right: the reference, and a faster one for models that would take it too long.
  std::shared_ptr<const Driver> reference;
  std::shared_ptr<const Driver> fast_reference;
};

/// A placement that was timed.
struct Candidate {
  std::string name;  ///< A device, which has all that it can run; or "mixed" or "concurrent".
  double seconds = 0;
};

/// Why a device was kept from a node, or from the whole model.
struct TuningFinding {
  std::string device;
  std::vector<Origin> nodes;  ///< None if it is the whole model.
  std::string reason;
};

struct Tuning {
  Plan plan;
  std::vector<Candidate> candidates;  ///< The chosen one first.
  std::vector<TuningFinding> findings;
  std::vector<PlacedRegion> placement;
  std::string checked_against;  ///< The device that said what is right.
};

/// Finds the fastest placement of an optimised model whose results on `inputs` are right. `drivers` must include the
/// CPU, which has whatever no other device earns.
Tuning Tune(const Model& model, const Drivers& drivers, const SessionOptions& session,
            std::span<const TensorView> inputs, const TuneOptions& options);

}  // namespace triga
