#include "drivers/opencl/lowering/tiling.h"

#include <algorithm>
#include <bit>

#include "base/rounding.h"

namespace triga::opencl {
namespace {

struct Tile {
  int rows;
  int vectors;
};

// Each tile is a program to compile, so there are few. The guess is the first that keeps the device busy. Those of two
// vectors need more registers than a small GPU has, so only timing may choose them.
constexpr Tile kGpuTiles[] = {{4, 1}, {2, 1}, {1, 1}, {4, 2}, {8, 2}};
constexpr Tile kDepthwiseTiles[] = {{4, 1}, {2, 1}, {1, 1}};
constexpr Tile kCpuTiles[] = {{6, 2}, {4, 2}, {1, 2}};

/// The items that one compute unit needs in flight to hide the time of its loads.
constexpr int64_t kItemsPerUnit = 256;
constexpr int kMostShares = 32;

int PowerOfTwoFor(int64_t count, int most) {
  return static_cast<int>(std::bit_ceil<uint64_t>(std::min<int64_t>(count, most)));
}

Grid GridOf(const ProductSize& size, int width, Tile tile, std::array<int, 3> group) {
  const int shares = group[2];
  return {
      .tiling = {group, tile.rows, tile.vectors},
      .items = {CeilDiv(size.arguments.columns, int64_t{tile.vectors} * width), CeilDiv(size.arguments.rows, tile.rows),
                size.members * shares},
      .local_bytes = shares == 1 ? 0 : sizeof(float) * width * tile.rows * tile.vectors * group[0] * group[1] * shares,
  };
}

int64_t ItemsOf(const Grid& grid) { return grid.items[0] * grid.items[1] * grid.items[2]; }

/// A core runs a group as a loop, so its tiles lie one under another and share their weights in the cache.
std::vector<Grid> CpuGrids(const ProductSize& size, int width) {
  std::vector<Grid> grids;
  for (const Tile tile : size.depthwise ? kDepthwiseTiles : kCpuTiles)
    grids.push_back(GridOf(size, width, tile, {1, 16, 1}));
  return grids;
}

/// Adds the shapes of work group that are worth timing for one tile and one division of the depth.
void AddGroups(const Hardware& hardware, const ProductSize& size, Tile tile, int shares, std::vector<Grid>& grids) {
  const std::array<int64_t, 3> tiles = GridOf(size, 4, tile, {1, 1, 1}).items;
  for (const int items : {kGroupSize, 2 * kGroupSize, 4 * kGroupSize}) {
    for (const int most_columns : {8, 4, 16}) {
      const int columns = PowerOfTwoFor(tiles[0], std::min(most_columns, items / shares));
      const Grid grid = GridOf(size, 4, tile, {columns, PowerOfTwoFor(tiles[1], items / shares / columns), shares});
      const bool known =
          std::any_of(grids.begin(), grids.end(), [&](const Grid& other) { return other.tiling == grid.tiling; });
      if (!known && items <= hardware.largest_group && grid.local_bytes <= hardware.local_bytes / 2)
        grids.push_back(grid);
    }
  }
}

std::vector<Grid> GpuGrids(const Hardware& hardware, const ProductSize& size) {
  const int64_t enough = hardware.compute_units * kItemsPerUnit;
  const int most_shares = std::clamp(size.arguments.depth / 8, 1, kMostShares);
  std::vector<Grid> grids;
  for (const Tile tile : size.depthwise ? std::span<const Tile>(kDepthwiseTiles) : kGpuTiles) {
    if (tile.rows >= 2 * size.arguments.rows) continue;
    const int64_t tiles = ItemsOf(GridOf(size, 4, tile, {1, 1, 1}));
    // Smaller tiles and more shares only make more items, which is no use far past enough.
    if (!size.depthwise && tile.vectors == 1 && tile.rows < 4 && !grids.empty() && tiles > 16 * enough) continue;
    for (int shares = 1; shares <= most_shares && (shares == 1 || tiles * shares <= 8 * enough); shares *= 2) {
      if (tiles * shares * 16 >= enough || shares * 4 > most_shares) AddGroups(hardware, size, tile, shares, grids);
    }
  }
  const auto busy = [&](const Grid& a, const Grid& b) {
    return std::min(ItemsOf(a), enough) < std::min(ItemsOf(b), enough);
  };
  const auto guess = std::max_element(grids.begin(), grids.end(), busy);
  std::rotate(grids.begin(), guess, guess + 1);
  return grids;
}

/// Keeps the three highest bits, so that a model whose lengths vary is not tuned anew for each.
int64_t Coarse(int64_t count) { return RoundUp(count, std::max<int64_t>(std::bit_floor<uint64_t>(count) / 4, 1)); }

}  // namespace

void ChooseGrids(const Target& target, const ProductSize& size, Launch& launch) {
  const Hardware& hardware = target.device->hardware;
  const ProductArguments& product = size.arguments;
  if (target.style.gpu) {
    launch.grids = GpuGrids(hardware, size);
  } else {
    // The pixel of an image has four lanes.
    launch.width = target.style.images ? 4 : PowerOfTwoFor(std::max(hardware.vector_width, 4), 16);
    launch.grids = CpuGrids(size, launch.width);
  }
  launch.problem =
      fmt::format("{} of {}x{}x{}, {} taps, stride {}", Coarse(size.members), Coarse(product.rows),
                  Coarse(product.columns), Coarse(product.depth), product.window.taps, product.window.axes[0].stride);
}

}  // namespace triga::opencl
