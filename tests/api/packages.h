#pragma once

#include <string>

// Small packages for tests that see only the public headers. Each function gives a path that lasts for the process.
namespace packages {

/// (x: float32[n], total: float32[n]) -> (sum = x + total, peak = the largest |sum|, chosen: by an If on peak > 100,
/// sum * 2 or sum * 3).
const std::string& Accumulator();

/// (turns: int64) -> (count: int64), from a Loop that adds 1 on each turn.
const std::string& Counter();

/// (x: float32[n]) -> (y), from the custom operator "test::Op" with the attribute gain = 2.5.
const std::string& CustomNode();

}  // namespace packages
