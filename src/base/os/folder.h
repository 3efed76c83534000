#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace triga::os {

struct FolderEntry {
  std::string path;
  size_t size = 0;
  int64_t modified = 0;  ///< Nanoseconds since 1970.
};

bool IsFolder(const std::string& path);

/// Makes a folder, and those above it, for this user alone. Throws kFile.
void MakePrivateFolder(const std::string& path);

/// The plain files of a folder, in no order; none if it cannot be read.
std::vector<FolderEntry> ListFiles(const std::string& folder);

/// The names in a folder that start with `prefix`, sorted; none if it cannot be read.
std::vector<std::string> NamesInFolder(const std::string& folder, std::string_view prefix);

/// Sets a file's modification time to now, if that is allowed.
void Touch(const std::string& path);

/// Removes a file, if that is allowed. Whoever has it mapped keeps its bytes.
void Remove(const std::string& path);

/// A text that changes when the file at `path` is written or replaced. Throws kFile.
std::string FileIdentity(const std::string& path);

}  // namespace triga::os
