// A session is a model, placed on devices and prepared by them. Any number of threads may use one at once, each
// running it through a request of its own; the weights exist once.
#ifndef TRIGA_SESSION_H
#define TRIGA_SESSION_H

#include "triga/options.h"

typedef struct triga_session triga_session;

/// Opens a package, or a model in any format that the build reads. The file is mapped: while the session is open it
/// may be replaced or deleted, but not written to. `options` may be NULL.
TRIGA_API triga_status triga_session_open(const char* path, const triga_options* options, triga_session** session);

/// The same from a copy of `size` bytes. The model cannot refer to other files.
TRIGA_API triga_status triga_session_open_memory(const void* data, size_t size, const triga_options* options,
                                                 triga_session** session);

/// Its requests stay usable, and the weights are freed with the last of them.
TRIGA_API void triga_session_close(triga_session* session);

/// An input or output, with the name, type and layout that it has in the user's model.
typedef struct triga_tensor_info {
  const char* name;
  triga_dtype dtype;
  int32_t rank;                   ///< -1 if it is known only in a run.
  const int64_t* shape;           ///< -1 for a length that is known only in a run.
  const char* const* axis_names;  ///< One for each axis; empty for an axis without a name.
  /// If not 0, the integers stand for scale * (stored - zero_point): one pair in all, or one for each index of
  /// `quantized_axis`.
  size_t scale_count;
  const float* scales;
  const int32_t* zero_points;
  int32_t quantized_axis;
} triga_tensor_info;

TRIGA_API size_t triga_session_input_count(const triga_session* session);
TRIGA_API size_t triga_session_output_count(const triga_session* session);

// What these getters return is valid until the session is closed.
TRIGA_API const triga_tensor_info* triga_session_input(const triga_session* session, size_t index);
TRIGA_API const triga_tensor_info* triga_session_output(const triga_session* session, size_t index);
/// The name of class `index`, if the model has labels.
TRIGA_API const char* triga_session_label(const triga_session* session, size_t index);
TRIGA_API const char* triga_session_metadata_key(const triga_session* session, size_t index);
TRIGA_API const char* triga_session_metadata(const triga_session* session, const char* key);

// If there is no such name, the error lists those that there are.
TRIGA_API triga_status triga_session_find_input(const triga_session* session, const char* name, size_t* index);
TRIGA_API triga_status triga_session_find_output(const triga_session* session, const char* name, size_t* index);

/// Whether the model itself keeps values from run to run, as a TFLite LSTM does. Each request has its own.
TRIGA_API bool triga_session_has_state(const triga_session* session);

/// Nodes that run one after another on one device.
typedef struct triga_placed_region {
  const char* device;
  const char* reason;  ///< Why there, and not on a device that is preferred to it.
  size_t node_count;
  const char* const* nodes;  ///< Their names in the user's model.
} triga_placed_region;

typedef struct triga_placement triga_placement;

/// What runs where at this moment. It changes when a device fails or recovers.
TRIGA_API triga_status triga_placement_create(const triga_session* session, triga_placement** placement);
TRIGA_API void triga_placement_destroy(triga_placement* placement);

/// The region at `index`, valid as long as `placement`; or NULL after the last.
TRIGA_API const triga_placed_region* triga_placement_get(const triga_placement* placement, size_t index);

#endif
