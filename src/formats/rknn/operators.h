#pragma once

#include <array>
#include <string>
#include <string_view>

#include "triga/driver.h"

// The host cuts a model into regions by this table, and the board finds the same regions by it again.
namespace triga::rknn {

inline constexpr std::string_view kDeviceName = "rknn";

/// The targets, as the toolkit names them. A device's `hardware` is one of these.
inline constexpr std::array<std::string_view, 6> kChips = {"rk3562", "rk3566", "rk3568", "rk3576", "rk3588", "rv1126b"};

/// Why the NPU does not take that node of `graph`, or an empty string if it does. Reads no large constant.
/// It is the same for all chips: what the toolkit refuses for one of them goes into the package as a finding.
std::string Refusal(const triga_driver_graph& graph, const triga_driver_node& node);

}  // namespace triga::rknn
