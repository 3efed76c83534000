// A request runs a session, again and again: it has the inputs, the outputs, the working memory and the state.
//
// One thread uses a request at a time, except that any thread may cancel it. Once it has seen a set of input shapes,
// a run allocates nothing.
#ifndef TRIGA_REQUEST_H
#define TRIGA_REQUEST_H

#include "triga/buffer.h"
#include "triga/session.h"

typedef struct triga_request triga_request;

TRIGA_API triga_status triga_request_create(const triga_session* session, triga_request** request);
/// First cancels an asynchronous run, and waits for its callback. Must not be called from that callback.
TRIGA_API void triga_request_destroy(triga_request* request);

// Inputs and outputs

/// Runs read `tensor->data` in place, until the input is set again or cleared. It may be an output of the last run.
TRIGA_API triga_status triga_request_set_input(triga_request* request, size_t index, const triga_tensor* tensor);
/// The same for data that lies in `buffer`, which isolated drivers then read without a copy.
TRIGA_API triga_status triga_request_set_input_buffer(triga_request* request, size_t index, const triga_tensor* tensor,
                                                      const triga_buffer* buffer);
TRIGA_API triga_status triga_request_clear_inputs(triga_request* request);

/// Optional: has runs write an output straight to `data`, which is aligned for its type and overlaps no other tensor.
/// A run that needs more than `capacity` bytes fails and says how many. With NULL the request's own memory is used.
TRIGA_API triga_status triga_request_set_output_memory(triga_request* request, size_t index, void* data,
                                                       size_t capacity);
/// The same for `capacity` bytes of `buffer`, from `offset`.
TRIGA_API triga_status triga_request_set_output_buffer(triga_request* request, size_t index, const triga_buffer* buffer,
                                                       size_t offset, size_t capacity);

/// Describes an output of the last run. Its data is valid until the next run begins.
TRIGA_API triga_status triga_request_output(const triga_request* request, size_t index, triga_tensor* tensor);
/// Keeps an output's data valid, without a copy, until `buffer` is destroyed. Later runs write elsewhere.
TRIGA_API triga_status triga_request_keep_output(const triga_request* request, size_t index, triga_buffer** buffer);

// Running

/// Returns when the outputs are ready. If a device fails, the run finishes on the next one that is allowed.
TRIGA_API triga_status triga_request_run(triga_request* request);

/// Called on a thread of Triga's, where triga_last_error gives the cause of a failure. It may read the outputs, set
/// inputs and start the next run.
typedef void (*triga_run_callback)(void* user_data, triga_request* request, triga_status status);

/// Starts a run and returns. If it returns TRIGA_OK, `callback`, which may be NULL, is called exactly once. Until
/// then the request refuses every call but _cancel, _wait and _destroy.
TRIGA_API triga_status triga_request_run_async(triga_request* request, triga_run_callback callback, void* user_data);
/// Waits until no asynchronous run or callback is in progress, and returns the status of the last such run.
TRIGA_API triga_status triga_request_wait(triga_request* request);

/// Ends the run in progress, if there is one, with TRIGA_CANCELLED, once its current kernel has finished.
TRIGA_API void triga_request_cancel(triga_request* request);
/// Cancels each later run that lasts longer than this. 0, the default, is no limit.
TRIGA_API triga_status triga_request_set_timeout(triga_request* request, double seconds);
/// Has a long run ask `wants_stop`, on its own thread and up to ten times a second, whether to end. NULL for never.
TRIGA_API triga_status triga_request_set_poll_callback(triga_request* request, bool (*wants_stop)(void* user_data),
                                                       void* user_data);

// State

/// From now on each successful run's `output` is the next run's `input`, without a copy, unless that input is set.
/// It begins as a copy of `initial` or, if that is NULL and the input's shape is fixed, as zeros.
TRIGA_API triga_status triga_request_bind_state(triga_request* request, size_t output, size_t input,
                                                const triga_tensor* initial);
/// What the next run will read for a bound input. Valid until that run ends.
TRIGA_API triga_status triga_request_state(const triga_request* request, size_t input, triga_tensor* tensor);
/// Returns bound inputs, the model's own state and that of custom operators to how they began.
TRIGA_API triga_status triga_request_reset_state(triga_request* request);

// Measuring

typedef struct triga_profile_entry {
  const char* device;
  const char* kernel;  ///< The driver's name for what ran.
  size_t node_count;
  const char* const* nodes;  ///< The names, in the user's model, of the nodes that it computed.
  double seconds;
  double operations;  ///< Multiplications and additions of the plain algorithm, or 0.
} triga_profile_entry;

/// Has later runs time each kernel, which slows them and makes them allocate.
TRIGA_API triga_status triga_request_set_profiling(triga_request* request, bool enabled);
/// The kernel at `index` in the last run, valid until the next begins; or NULL after the last.
TRIGA_API const triga_profile_entry* triga_request_profile(const triga_request* request, size_t index);

/// The working memory of the runs so far, without weights, inputs and outputs.
typedef struct triga_memory_use {
  size_t arena_bytes;      ///< The scratch that all regions share.
  size_t peak_live_bytes;  ///< The largest sum of tensors alive at once in it, which no plan can beat.
  size_t boundary_bytes;   ///< Tensors that pass from one region to another.
} triga_memory_use;

/// As of the last run, and valid as long as the request.
TRIGA_API const triga_memory_use* triga_request_memory(const triga_request* request);

#endif
