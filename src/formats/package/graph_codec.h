#pragma once

#include <vector>

#include "ir/graph.h"

namespace triga::package {

/// A graph as bytes, for a package or a message. The same graph always gives the same bytes.
struct EncodedGraph {
  Blob structure;              ///< Everything, bodies included, but the large constants.
  std::vector<Blob> segments;  ///< Those, by reference. Encoding and decoding read none of them.
};

EncodedGraph EncodeGraph(const Graph& graph);

/// Trusts nothing: the result has passed Validate. Throws kInvalidModel or kUnsupported.
Graph DecodeGraph(const EncodedGraph& encoded);

}  // namespace triga::package
