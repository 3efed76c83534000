#include "api/c/boundary.h"
#include "api/c/handles.h"
#include "device/shared_buffer.h"

triga_status triga_buffer_allocate(size_t size, triga_buffer** buffer) {
  return triga::Create(buffer, "buffer", [&] { return new triga_buffer{triga::AllocateSharedBuffer(size)}; });
}

triga_status triga_buffer_import(int descriptor, size_t size, triga_buffer** buffer) {
  return triga::Create(buffer, "buffer", [&] { return new triga_buffer{triga::ImportSharedBuffer(descriptor, size)}; });
}

void triga_buffer_destroy(triga_buffer* buffer) { delete buffer; }

void* triga_buffer_data(const triga_buffer* buffer) { return buffer ? buffer->buffer->data() : nullptr; }
size_t triga_buffer_size(const triga_buffer* buffer) { return buffer ? buffer->buffer->size() : 0; }
int triga_buffer_descriptor(const triga_buffer* buffer) { return buffer ? buffer->buffer->descriptor() : -1; }
