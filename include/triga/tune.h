// Placement by measurement. docs/placement.md says how it is found.
#ifndef TRIGA_TUNE_H
#define TRIGA_TUNE_H

#include "triga/options.h"

/// What tuning found.
typedef struct triga_tuning triga_tuning;

/// Times placements of a model on this machine for about `seconds`, checks their results on one typical tensor for each
/// input, and keeps the fastest that is right. Sessions opened later with the same devices and options follow it.
///
/// The plan goes to the cache or, if `destination` is not NULL, into a package written there. `options` may be NULL.
TRIGA_API triga_status triga_tune(const char* source, const char* destination, const triga_options* options,
                                  const char* const* input_names, const triga_tensor* inputs, size_t input_count,
                                  double seconds, triga_tuning** tuning);
TRIGA_API void triga_tuning_destroy(triga_tuning* tuning);

typedef struct triga_candidate {
  const char* name;  ///< A device with all that it can run, or "mixed" or "concurrent".
  double seconds;    ///< The median of its runs.
} triga_candidate;

/// The placements that were timed, the chosen one first; NULL after the last. Valid as long as `tuning`.
TRIGA_API const triga_candidate* triga_tuning_candidate(const triga_tuning* tuning, size_t index);

typedef struct triga_finding {
  const char* device;
  const char* node;  ///< Its name in the user's model, or "" if the device was left out altogether.
  const char* reason;
} triga_finding;

/// What was kept from a device, and why; NULL after the last. Valid as long as `tuning`.
TRIGA_API const triga_finding* triga_tuning_finding(const triga_tuning* tuning, size_t index);

#endif
