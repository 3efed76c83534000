#pragma once

#include "base/error.h"
#include "device/driver.h"

// What a compiler for another chip needs in order to pose as that chip's driver.
namespace triga {

/// Why a chip must not have a node.
struct Rejection {
  std::vector<Origin> origins;
  std::string reason;
};

/// From a compiler's Prepare: it cannot take the region as it is, but may take what is left without these nodes.
class RejectedNodes : public Error {
 public:
  explicit RejectedNodes(std::vector<Rejection> rejections)
      : Error(ErrorCode::kUnsupported, rejections.at(0).reason), rejections_(std::move(rejections)) {}

  const std::vector<Rejection>& rejections() const { return rejections_; }

 private:
  std::vector<Rejection> rejections_;
};

/// A program that can be saved, but not run here.
class ProgramForTarget final : public PreparedRegion {
 public:
  explicit ProgramForTarget(Blob program) : program_(std::move(program)) {}

  std::unique_ptr<BoundRegion> Bind(std::span<const TensorView>) const override {
    Unsupported("a device that was opened with a target only compiles");
  }
  std::vector<Blob> Save() const override { return {program_}; }

 private:
  Blob program_;
};

}  // namespace triga
