// How a session is opened. Every setting has a default, and NULL stands for all the defaults.
#ifndef TRIGA_OPTIONS_H
#define TRIGA_OPTIONS_H

#include "triga/custom_op.h"

/// Not safe to change from two threads at once. A session copies what it needs.
typedef struct triga_options triga_options;

TRIGA_API triga_status triga_options_create(triga_options** options);
TRIGA_API void triga_options_destroy(triga_options* options);

/// Allows a device, such as "cpu" or "opencl:1", after those already added, which are preferred to it. With none,
/// Triga chooses. Without "cpu" or "reference" there is no fallback: a node that fits no device is an error.
TRIGA_API triga_status triga_options_add_device(triga_options* options, const char* name);

/// Puts the node of that name in the user's model, or every node of that operator type, on one of the allowed devices.
TRIGA_API triga_status triga_options_pin(triga_options* options, const char* node, const char* device);

/// Sets a driver's own option. The key is "DEVICE.KEY".
TRIGA_API triga_status triga_options_set(triga_options* options, const char* key, const char* value);

/// The CPU threads of a run, the caller's included. The default, 0, is one for each fast core.
TRIGA_API triga_status triga_options_set_threads(triga_options* options, int threads);

/// Shares one pool with the other sessions that do and have as many threads, so that sessions which take turns do not
/// spin against each other. A run that finds the pool busy has only its own thread. Off by default.
TRIGA_API triga_status triga_options_share_threads(triga_options* options, bool share);

/// Lets devices compute a float32 model in float16. Off by default.
TRIGA_API triga_status triga_options_allow_fp16(triga_options* options, bool allow);

/// A session's claim on a device that it shares with others.
typedef int32_t triga_priority;
enum { TRIGA_PRIORITY_LOW = 0, TRIGA_PRIORITY_NORMAL = 1, TRIGA_PRIORITY_HIGH = 2 };

TRIGA_API triga_status triga_options_set_priority(triga_options* options, triga_priority priority);

/// How a device should trade speed for power, if it can.
typedef int32_t triga_performance_mode;
enum {
  TRIGA_PERFORMANCE_DEFAULT = 0,
  TRIGA_PERFORMANCE_POWER_SAVING = 1,
  TRIGA_PERFORMANCE_SUSTAINED = 2,
  TRIGA_PERFORMANCE_BURST = 3,
};

TRIGA_API triga_status triga_options_set_performance_mode(triga_options* options, triga_performance_mode mode);

/// Picks an entry point of a TFLite model that has several. The default is the first.
TRIGA_API triga_status triga_options_set_signature(triga_options* options, const char* name);

/// Has triga_compile and triga_tune ask `wants_stop`, on the caller's thread and up to ten times a second, whether to
/// end with TRIGA_CANCELLED. NULL for never. A request has a callback of its own.
TRIGA_API triga_status triga_options_set_poll_callback(triga_options* options, bool (*wants_stop)(void* user_data),
                                                       void* user_data);

/// Copies `op`. Fails if an operator of its name has been added.
TRIGA_API triga_status triga_options_add_custom_op(triga_options* options, const triga_custom_op* op);

/// Adds the operators of a shared library that defines triga_custom_ops. The library is never unloaded.
TRIGA_API triga_status triga_options_load_custom_ops(triga_options* options, const char* library_path);

#endif
