#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

namespace triga::cpu {

/// How a convolution or product is computed, where tuning has found the cost models wrong.
struct Method {
  /// What threads share out.
  enum class Split : uint8_t { kByCost, kLines, kPanels };

  /// The names that a plan may give a node. docs/cpu.md explains them.
  static std::vector<std::string> Names();

  /// Takes names with spaces between them. A later one overrides an earlier, and an unknown one does nothing.
  static Method Parse(std::string_view names);

  /// The most vectors in a panel, for a kernel that takes up to `widest`.
  int PanelVectors(int widest) const { return std::max(1, widest * panel_quarters / 4); }

  std::optional<int> winograd_outputs;  ///< 0 for no transform.
  int panel_quarters = 4;
  Split split = Split::kByCost;
  bool stacks = true;
};

}  // namespace triga::cpu
