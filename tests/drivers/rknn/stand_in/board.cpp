#include "drivers/rknn/stand_in/board.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <fstream>
#include <iterator>
#include <mutex>

#include "base/text.h"

namespace stand_in {
namespace {

/// The real library holds such a text too. Tests patch it in their copy of the file.
const volatile char kVersionText[] = "librknnrt version: 2.3.2 (stand-in)";

std::string OwnFolder() {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&OwnFolder), &library);
  const std::string path = library.dli_fname;
  return path.substr(0, path.rfind('/'));
}

struct Registry {
  std::mutex mutex;
  std::map<abi::Handle, std::unique_ptr<Context>> contexts;
  abi::Handle next_handle = 1;
  int running = 0;
  int allocating = 0;
};

/// Never destroyed, since a host may end with contexts open.
Registry& registry = *new Registry;

/// One call in progress.
class Visit {
 public:
  Visit(abi::Handle handle, Effect effect) : handle_(handle), effect_(effect) {
    const std::lock_guard lock(registry.mutex);
    Require(handle == 0 || registry.contexts.contains(handle), "the context must be alive", abi::kInvalidContext);
    context_ = handle == 0 ? nullptr : registry.contexts.at(handle).get();
    Require(!context_ || !context_->busy, "calls on one context must not overlap");
    Require(effect == Effect::kNone || registry.allocating == 0, "nothing may run or allocate during an allocation");
    Require(effect != Effect::kAllocates || registry.running == 0, "nothing may be allocated or freed during a run");
    Count(1);
  }

  ~Visit() {
    const std::lock_guard lock(registry.mutex);
    Count(-1);
  }

  Context* context() const { return context_; }

 private:
  void Count(int change) {
    if (registry.contexts.contains(handle_)) context_->busy = change > 0;
    if (effect_ == Effect::kRuns) registry.running += change;
    if (effect_ == Effect::kAllocates) registry.allocating += change;
  }

  abi::Handle handle_;
  Effect effect_;
  Context* context_;
};

}  // namespace

std::vector<std::vector<std::string>> ReadLines(const std::string& path) {
  std::vector<std::vector<std::string>> lines;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    const std::vector<std::string_view> words = triga::Split(line, '\t');
    lines.emplace_back(words.begin(), words.end());
  }
  return lines;
}

std::string Setting(const std::string& key) {
  static const auto& lines = *new auto(ReadLines(OwnFolder() + "/board.txt"));
  const auto line = std::ranges::find(lines, key, [](const auto& words) { return words.front(); });
  return line != lines.end() ? line->back() : "";
}

const Chip& TheChip() {
  static const std::map<std::string, Chip> kChips = {
      {"rk3562", {1, 16, 16, 32, 10240, true}}, {"rk3566", {1, 8, 16, 16, 10240, true}},
      {"rk3568", {1, 8, 16, 16, 10240, true}},  {"rk3576", {2, 16, 32, 32, 4096, true}},
      {"rk3588", {3, 16, 32, 32, 8192, true}},  {"rv1126b", {1, 16, 32, 32, 4096, false}}};
  return kChips.at(Setting("chip"));
}

void Journal(const std::string& line) {
  static const int file = open((OwnFolder() + "/journal.txt").c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
  dprintf(file, "%s\n", line.c_str());
}

void Require(bool kept, std::string_view rule, int status) {
  if (kept) return;
  Journal(fmt::format("violation {}", rule));
  throw Refusal{status};
}

void Context::SetCores(uint32_t mask, bool may_join) {
  Require(TheChip().cores > 1, "a chip with one core takes no mask", abi::kFailed);
  const bool offered = std::has_single_bit(mask) || (may_join && (mask == 3 || mask == 7));
  Require(offered && mask < 1u << TheChip().cores, "the cores must be ones that can be had together", abi::kFailed);
  cores = mask;
}

int Serve(const char* function, abi::Handle handle, Effect effect, triga::FunctionRef<void(Context*)> work) try {
  if (const std::string status = Setting(fmt::format("fail {}", function)); !status.empty()) return std::stoi(status);
  const Visit visit(handle, effect);
  work(visit.context());
  return abi::kSuccess;
} catch (const Refusal& refusal) {
  return refusal.status;
} catch (const std::exception& error) {
  Journal(fmt::format("violation in {}: {}", function, error.what()));
  return abi::kFailed;
}

abi::Handle AddContext(std::unique_ptr<Context> context) {
  const std::lock_guard lock(registry.mutex);
  registry.contexts[registry.next_handle] = std::move(context);
  Journal(fmt::format("contexts {}", registry.contexts.size()));
  return registry.next_handle++;
}

void RemoveContext(abi::Handle handle) {
  const std::lock_guard lock(registry.mutex);
  Require(registry.contexts.at(handle)->mappings.empty(), "a context's memory must be destroyed before it is");
  const auto is_copy = [&](const auto& entry) { return entry.second->original == handle; };
  Require(std::ranges::none_of(registry.contexts, is_copy), "a context's copies must be destroyed before it is");
  registry.contexts.erase(handle);
  Journal(fmt::format("contexts {}", registry.contexts.size()));
}

abi::Versions TheVersions() {
  abi::Versions versions{};
  std::string text;
  for (const char letter : kVersionText) text += letter;
  text.copy(versions.library, text.size(), text.find(": ") + 2);
  Setting("kernel").copy(versions.kernel_driver, abi::kNameBytes - 1);
  return versions;
}

}  // namespace stand_in
