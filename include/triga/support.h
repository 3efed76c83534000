// Which nodes of a model Triga can run: what a framework asks before it hands over a part of its graph.
#ifndef TRIGA_SUPPORT_H
#define TRIGA_SUPPORT_H

#include "triga/options.h"

typedef struct triga_node_support {
  const char* name;  ///< The node's name in the model or, if it has none, that of its first output.
  const char* type;  ///< The operator, as the model's format calls it.
  bool supported;
  const char* reason;  ///< If not supported, why; otherwise empty.
} triga_node_support;

typedef struct triga_support triga_support;

/// Judges each node of the model in `size` bytes, for the devices of `options`, which may be NULL. Nothing is prepared,
/// and the bytes are not kept. The model cannot refer to other files.
///
/// The nodes that follow one that Triga cannot read are judged on the types that the model declares for its outputs.
TRIGA_API triga_status triga_support_create(const void* data, size_t size, const triga_options* options,
                                            triga_support** support);
TRIGA_API void triga_support_destroy(triga_support* support);

/// The node at `index`, valid as long as `support`; or NULL after the last. The order is the model's, provided that it
/// puts each node after those that it reads from. Control flow is one node, supported if all within it are.
TRIGA_API const triga_node_support* triga_support_get(const triga_support* support, size_t index);

#endif
