#pragma once

#include <string>

#include "base/blob.h"
#include "base/os/descriptor.h"

namespace triga::os {

/// A regular file's bytes, mapped read-only. Throws kFile with the path and the cause.
Blob MapFile(const std::string& path);

/// Writes a file that appears whole or not at all: until Commit, whatever is at the path stays as it was.
class FileWriter {
 public:
  explicit FileWriter(std::string path);
  ~FileWriter();

  void Write(Bytes bytes);
  /// Replaces bytes that have been written.
  void Overwrite(size_t offset, Bytes bytes);
  size_t size() const { return size_; }

  /// `durable` waits for the disk, so that the file also survives a power cut.
  void Commit(bool durable = true);

 private:
  std::string path_;
  std::string temporary_path_;  ///< Empty while the file has no name.
  Descriptor file_;
  size_t size_ = 0;
};

/// Replaces the file at `path` with `bytes`, through a FileWriter.
void WriteFile(const std::string& path, Bytes bytes);

}  // namespace triga::os
