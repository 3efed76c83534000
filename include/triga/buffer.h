// Memory that a device, or a driver in another process, reaches without a copy.
#ifndef TRIGA_BUFFER_H
#define TRIGA_BUFFER_H

#include "triga/core.h"

typedef struct triga_buffer triga_buffer;

/// `size` zeros in shared memory, starting on a page.
TRIGA_API triga_status triga_buffer_allocate(size_t size, triga_buffer** buffer);

/// The first `size` bytes of a dma-buf, or of a memfd that allows sealing, open for writing. The caller keeps
/// `descriptor` and may close it at once.
TRIGA_API triga_status triga_buffer_import(int descriptor, size_t size, triga_buffer** buffer);

/// The memory itself lasts until no request uses it.
TRIGA_API void triga_buffer_destroy(triga_buffer* buffer);

TRIGA_API void* triga_buffer_data(const triga_buffer* buffer);
TRIGA_API size_t triga_buffer_size(const triga_buffer* buffer);
/// The descriptor behind the buffer, which stays the buffer's; or -1 if it has none.
TRIGA_API int triga_buffer_descriptor(const triga_buffer* buffer);

#endif
