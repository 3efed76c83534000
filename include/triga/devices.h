// The devices that this build of Triga knows.
#ifndef TRIGA_DEVICES_H
#define TRIGA_DEVICES_H

#include "triga/options.h"

typedef struct triga_device {
  const char* name;
  const char* kind;  ///< "cpu", "gpu", "npu" or "other".
  bool available;
  const char* reason;  ///< If not available, the cause and the remedy; otherwise empty.
} triga_device;

typedef struct triga_device_list triga_device_list;

/// Looks for every device, with the drivers' options from `options`, which may be NULL.
TRIGA_API triga_status triga_device_list_create(const triga_options* options, triga_device_list** list);
TRIGA_API void triga_device_list_destroy(triga_device_list* list);

/// The device at `index`, valid as long as the list; or NULL after the last.
TRIGA_API const triga_device* triga_device_list_get(const triga_device_list* list, size_t index);

#endif
