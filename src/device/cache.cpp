#include "device/cache.h"

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>

#include "base/error.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/os/file.h"
#include "base/os/folder.h"
#include "base/os/processor.h"
#include "base/thread_pool.h"
#include "base/whole_number.h"

// An entry is one file: the stored bytes, a Chunk for each stretch of them, and a Trailer.
namespace triga {
namespace {

constexpr std::string_view kSuffix = ".cache";
constexpr size_t kMegabyte = size_t{1} << 20;
constexpr size_t kDefaultMegabytes = 2048;
/// Tiny entries would otherwise pile up, and each store lists them all.
constexpr size_t kMostEntries = 4096;

constexpr size_t kChunkBytes = 2 * kMegabyte;
/// Hashing is bound by memory. A thread repays its start from this many bytes, and more threads than this add little.
constexpr size_t kBytesForEachThread = 8 * kMegabyte;
constexpr size_t kMostThreads = 4;

struct Chunk {
  uint64_t offset;
  uint64_t size;
  uint64_t checksum;
};

struct Trailer {
  uint64_t stored_bytes;
  uint64_t checksum;
};

/// Also ties the entry to its key, with a hash other than the one in the file's name.
uint64_t TableChecksum(Bytes table, std::string_view key, uint64_t stored_bytes) {
  return Hash(table, Hash(key, stored_bytes + 1));
}

std::string EntryPath(const std::string& folder, std::string_view key) {
  return fmt::format("{}/{:016x}{}", folder, Hash(key), kSuffix);
}

bool ChunksMatch(Bytes stored, Bytes table) {
  const size_t threads =
      std::min({stored.size() / kBytesForEachThread, kMostThreads, static_cast<size_t>(os::AvailableProcessors())});
  ThreadPool pool(std::max(1, static_cast<int>(threads)));
  std::atomic<bool> intact = true;
  pool.For(static_cast<int64_t>(table.size() / sizeof(Chunk)), [&](int64_t index, int) {
    Chunk chunk{};
    std::memcpy(&chunk, &table[index * sizeof(Chunk)], sizeof(Chunk));
    const bool inside = chunk.offset <= stored.size() && chunk.size <= stored.size() - chunk.offset;
    if (!inside || Hash(stored.subspan(chunk.offset, chunk.size)) != chunk.checksum) intact = false;
  });
  return intact;
}

/// The stored bytes of an entry, or no blob if it is damaged or belongs to another key.
Blob Unwrap(const Blob& entry, std::string_view key) {
  Trailer trailer{};
  if (entry.size() < sizeof(Trailer)) return {};
  std::memcpy(&trailer, entry.bytes().last(sizeof(Trailer)).data(), sizeof(Trailer));
  const Bytes body = entry.bytes().first(entry.size() - sizeof(Trailer));
  if (trailer.stored_bytes > body.size()) return {};
  const Bytes table = body.subspan(trailer.stored_bytes);
  if (TableChecksum(table, key, trailer.stored_bytes) != trailer.checksum) return {};
  return ChunksMatch(body.first(trailer.stored_bytes), table) ? entry.Slice(0, trailer.stored_bytes) : Blob();
}

std::vector<Chunk> ChunksOf(std::span<const Blob> pieces) {
  std::vector<Chunk> chunks;
  uint64_t offset = 0;
  for (const Blob& piece : pieces) {
    for (Bytes rest = piece.bytes(); !rest.empty(); rest = rest.subspan(chunks.back().size)) {
      const Bytes stretch = rest.first(std::min(rest.size(), kChunkBytes));
      chunks.push_back({offset, stretch.size(), Hash(stretch)});
      offset += stretch.size();
    }
  }
  return chunks;
}

/// Removes the entries that were used longest ago, until the rest take at most `bytes`.
void ShrinkTo(const std::string& folder, size_t bytes) {
  std::vector<os::FolderEntry> entries = os::ListFiles(folder);
  // A writer that is killed on a file system without unnamed files leaves a partial one.
  std::erase_if(entries,
                [](auto& entry) { return !entry.path.ends_with(kSuffix) && !entry.path.ends_with(".partial"); });
  std::sort(entries.begin(), entries.end(), [](auto& a, auto& b) { return a.modified > b.modified; });
  size_t total = 0;
  for (size_t index = 0; index < entries.size(); ++index) {
    total += entries[index].size;
    if (total > bytes || index + 1 >= kMostEntries) os::Remove(entries[index].path);
  }
}

std::string_view Environment(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

size_t CapacityOfUser() {
  const std::string_view text = Environment("TRIGA_CACHE_MEGABYTES");
  if (const auto megabytes = WholeNumber<uint32_t>(text)) return *megabytes * kMegabyte;
  if (!text.empty()) Log(LogLevel::kWarning, "TRIGA_CACHE_MEGABYTES is \"{}\", which is no whole number", text);
  return kDefaultMegabytes * kMegabyte;
}

}  // namespace

Cache Cache::OfUser() {
  const std::string_view caches = Environment("XDG_CACHE_HOME");
  const std::string_view home = Environment("HOME");
  if (caches.starts_with('/')) return {fmt::format("{}/triga", caches), CapacityOfUser()};
  if (home.starts_with('/')) return {fmt::format("{}/.cache/triga", home), CapacityOfUser()};
  return {};
}

Blob Cache::Find(std::string_view key) const {
  if (capacity_ == 0) return {};
  const std::string path = EntryPath(folder_, key);
  try {
    Blob stored = Unwrap(os::MapFile(path), key);
    if (stored) {
      os::Touch(path);
    } else {
      Log(LogLevel::kWarning, "the cache entry {} is damaged, and is passed over", path);
    }
    return stored;
  } catch (const Error&) {
    return {};
  }
}

void Cache::Store(std::string_view key, std::span<const Blob> pieces) const {
  if (capacity_ == 0) return;
  try {
    const std::vector<Chunk> chunks = ChunksOf(pieces);
    const Bytes table = std::as_bytes(std::span(chunks));
    const uint64_t stored_bytes = chunks.empty() ? 0 : chunks.back().offset + chunks.back().size;
    const Trailer trailer{stored_bytes, TableChecksum(table, key, stored_bytes)};
    const size_t entry_bytes = stored_bytes + table.size() + sizeof(Trailer);
    if (entry_bytes > capacity_) return;

    const std::string path = EntryPath(folder_, key);
    os::MakePrivateFolder(folder_);
    os::Remove(path);
    ShrinkTo(folder_, capacity_ - entry_bytes);
    os::FileWriter file(path);
    for (const Blob& piece : pieces) file.Write(piece.bytes());
    file.Write(table);
    file.Write(std::as_bytes(std::span(&trailer, 1)));
    // The checksums find what a power cut loses, so there is no need to wait for the disk.
    file.Commit(/*durable=*/false);
  } catch (const Error& error) {
    Log(LogLevel::kWarning, "the cache is passed over: {}", error.what());
  }
}

}  // namespace triga
