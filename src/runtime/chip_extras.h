#pragma once

#include <optional>

#include "device/driver.h"
#include "formats/package/package.h"
#include "runtime/session.h"

// What a package holds for one driver on one chip, as docs/targets.md describes.
namespace triga {

/// A vendor's program, under the RegionKey of what it was compiled from.
inline constexpr std::string_view kRegionKind = "region";
/// The same for a region of the model with all its LayerResults tapped.
inline constexpr std::string_view kTappedRegionKind = "tapped region";
/// Why the chip must not have a node, under that node's name in the user's model.
inline constexpr std::string_view kFindingKind = "finding";
/// What a device with slow answers said of a graph, under that graph's RegionKey.
inline constexpr std::string_view kAnswersKind = "answers";

package::Extra ExtraFor(const DeviceInfo& device, std::string_view kind, std::string key, Blob data);

/// The first of that kind for the device, with `key` if one is given; or null.
const package::Extra* FindExtra(std::span<const package::Extra> extras, const DeviceInfo& device, std::string_view kind,
                                std::optional<std::string_view> key = {});

/// Leaves out large weights, which a warm start must not read. Within one package the nodes' names imply them.
std::string RegionKey(const Graph& region);

/// The program among `extras` for that region on that chip, or no blob.
Blob FindVendorProgram(std::span<const package::Extra> extras, const DeviceInfo& device, const Graph& region);

/// Refusals as a package or the cache keeps them.
Blob EncodeAnswers(std::span<const std::string> refusals);

/// The driver's refusals, with those that follow from the package: its findings, or its want of any program for a
/// device without a compiler.
std::vector<std::string> RefusalsWithExtras(const SessionOptions& options, const Driver& driver,
                                            const DeviceInfo& device, const Graph& graph);

}  // namespace triga
