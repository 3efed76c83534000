#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "ir/model.h"

// The .triga file, which docs/package.md describes.
namespace triga::package {

/// The newest layout that this release reads, and the one that it writes.
inline constexpr uint32_t kFormatVersion = 1;

/// Something made ahead of time for one chip. A device that cannot use it passes it over.
struct Extra {
  std::string kind;    ///< Such as "region" for a vendor's blob, or "plan" for a tuned placement.
  std::string device;  ///< The driver that it is for, if any: "rknn".
  std::string target;  ///< The chip: "rk3588".
  std::string key;     ///< Tells it from others of the same kind, device and target.
  Blob data;
};

/// Where a checksummed part lies in the file.
struct Segment {
  uint64_t offset = 0;
  uint64_t checksum = 0;
  Blob data;
};

/// An open package. Its large constants and extras stay in the file, and each is verified when first read: that read
/// throws kInvalidModel if the bytes were altered.
struct Package {
  Model model;
  std::vector<Extra> extras;
  std::vector<std::string> custom_ops;  ///< The application's operators that the model needs.
  uint64_t digest = 0;                  ///< Changes with anything in the package, so it can key a cache.
  uint32_t format_version = 0;
  std::string producer;  ///< "triga 0.1.0"
  std::vector<Segment> segments;
};

/// Whether `file` starts as a package does.
bool IsPackage(Bytes file);

/// Reads the header and the graph, and no large constant. Throws kInvalidModel with the cause if they are truncated or
/// altered, and kUnsupported for a newer format.
Package Read(const Blob& file);

/// Verifies every byte that Read left unread, without keeping it resident.
void Verify(const Package& package);

/// Replaces the file at `path`, whole or not at all. The same arguments give the same bytes. Each constant is let go
/// once written, so a model that is moved in need never be in memory all at once.
void Write(const std::string& path, Model model, std::vector<Extra> extras = {});

}  // namespace triga::package
