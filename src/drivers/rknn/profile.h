#pragma once

#include <string_view>

#include "triga/driver.h"

namespace triga::rknn {

/// Adds a line for each row of the library's table of layers, and returns whether there was any.
bool ReportLayers(triga_driver_call& call, std::string_view table, const triga_driver_graph& region);

}  // namespace triga::rknn
