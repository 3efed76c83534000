// Errors, the log and tensors: what the rest of the C API is written in.
//
// Rules for the whole API
//   - A call that can fail returns a triga_status, and leaves its handles usable whatever that is.
//   - Strings are UTF-8 and end with a zero. Those passed in are copied.
//   - Each _destroy and _close accepts NULL. A getter given NULL, or an index past the end, returns 0 or NULL.
//   - Later releases only add: functions, enum values, and fields at the end of the structs that Triga hands out by
//     pointer. So never allocate one of those, or step from one to the next.
#ifndef TRIGA_CORE_H
#define TRIGA_CORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define TRIGA_API extern "C" __attribute__((visibility("default")))
#else
#define TRIGA_API __attribute__((visibility("default")))
#endif

typedef enum triga_status {
  TRIGA_OK = 0,
  TRIGA_INVALID_ARGUMENT = 1,  ///< An input, option or request is wrong.
  TRIGA_INVALID_MODEL = 2,     ///< The model or package is malformed.
  TRIGA_UNSUPPORTED = 3,       ///< Valid, but not something that this build or the allowed devices can do.
  TRIGA_FILE_ERROR = 4,        ///< A file cannot be read or written.
  TRIGA_LIMIT_EXCEEDED = 5,    ///< Something is too large, or memory ran out.
  TRIGA_DEVICE_ERROR = 6,      ///< A device failed, and no other that is allowed could take over.
  TRIGA_CANCELLED = 7,         ///< The run was cancelled, or its time ran out.
  TRIGA_INTERNAL_ERROR = 8,    ///< A fault in Triga.
} triga_status;

/// The cause of this thread's last failure and, where there is one, the remedy. Valid until its next failure.
TRIGA_API const char* triga_last_error(void);

/// The library's release, as "major.minor.patch".
TRIGA_API const char* triga_version(void);

typedef enum triga_log_level { TRIGA_LOG_INFO = 0, TRIGA_LOG_WARNING = 1 } triga_log_level;

typedef void (*triga_log_callback)(void* user_data, triga_log_level level, const char* message);

/// Receives the whole process's messages, such as a device's failure. It is called from any thread and must not call
/// Triga. With NULL, as at the start, the library is silent.
TRIGA_API void triga_set_log_callback(triga_log_callback callback, void* user_data);

/// The type of a tensor's elements: one of the values below.
typedef int32_t triga_dtype;
enum {
  TRIGA_NO_DTYPE = 0,  ///< Of an operand that a node leaves out.
  TRIGA_FLOAT32 = 1,
  TRIGA_FLOAT16 = 2,
  TRIGA_FLOAT64 = 3,
  TRIGA_INT8 = 4,
  TRIGA_UINT8 = 5,
  TRIGA_INT16 = 6,
  TRIGA_UINT16 = 7,
  TRIGA_INT32 = 8,
  TRIGA_UINT32 = 9,
  TRIGA_INT64 = 10,
  TRIGA_UINT64 = 11,
  TRIGA_BOOL = 12,  ///< One byte, 0 or 1.
};

/// NumPy's name for the type: "float32".
TRIGA_API const char* triga_dtype_name(triga_dtype dtype);
/// The bytes in one element.
TRIGA_API size_t triga_dtype_size(triga_dtype dtype);

#define TRIGA_MAX_RANK 12

/// A dense, row-major tensor in someone else's memory. This struct never changes, so callers may allocate it.
typedef struct triga_tensor {
  triga_dtype dtype;
  int32_t rank;
  int64_t shape[TRIGA_MAX_RANK];
  void* data;
  size_t size;  ///< The bytes at `data`, which must be exactly those of the shape.
} triga_tensor;

#endif
