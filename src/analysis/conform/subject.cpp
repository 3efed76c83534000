#include "analysis/conform/subject.h"

#include <algorithm>

#include "device/guard.h"

namespace triga::conform {

Subject::Subject(std::shared_ptr<const Driver> driver, std::map<std::string, Blob> programs)
    : driver_(std::move(driver)),
      guarded_(Guard(driver_)),
      info_(driver_->Describe()),
      programs_(std::move(programs)),
      cache_(Cache::OfUser()) {}

std::string Subject::Refusal(const Case& tried) const {
  const std::vector<std::string> refusals = driver_->Refusals(*tried.region);
  if (refusals.size() != tried.region->nodes.size()) {
    Fault("it answered for {} nodes of {}", refusals.size(), tried.region->nodes.size());
  }
  const auto refused = std::ranges::find_if_not(refusals, &std::string::empty);
  if (refused != refusals.end()) return *refused;
  return !programs_.empty() && !programs_.contains(tried.name) ? "it is not among the precompiled cases" : "";
}

const Case& Subject::Choose(std::span<const Case> cases, bool dynamic) const {
  for (const Case& tried : cases) {
    if (tried.dynamic() == dynamic && Refusal(tried).empty()) return tried;
  }
  throw Skip{fmt::format("the device claims no case with {} shapes", dynamic ? "dynamic" : "fixed")};
}

PrepareOptions Subject::OptionsFor(const Preparation& preparation) const {
  return {preparation.saved, threads_, cache_, preparation.allow_fp16, preparation.performance, preparation.priority};
}

std::unique_ptr<PreparedRegion> Subject::Prepare(const Case& tried, Preparation preparation) const {
  if (!preparation.saved && programs_.contains(tried.name)) preparation.saved = programs_.at(tried.name);
  return driver_->Prepare(tried.region, OptionsFor(preparation));
}

Trial Subject::Bind(const Case& tried, const PreparedRegion& prepared, TrialOptions options) const {
  options.fp16 = options.fp16 || info_.always_fp16;
  // Stay within what the device says that it takes.
  const std::vector<ShapeRange> ranges = prepared.InputRanges();
  for (size_t input = 0; input < ranges.size(); ++input) {
    const Shape& declared = (*tried.region)[tried.region->inputs.at(input)].shape;
    for (int axis = 0; axis < declared.rank(); ++axis) {
      if (declared[axis] != kUnknown) continue;
      options.length = std::max(std::min(options.length, ranges[input].most[axis]), ranges[input].least[axis]);
    }
  }
  return {tried, *driver_, prepared, options};
}

void Subject::Try(const Case& tried, const Preparation& preparation, Memory memory) const {
  const std::unique_ptr<PreparedRegion> prepared = Prepare(tried, preparation);
  Bind(tried, *prepared, {.memory = memory, .fp16 = preparation.allow_fp16}).Run(threads_);
}

Blob Subject::SavedBy(const PreparedRegion& prepared) {
  const std::vector<Blob> pieces = prepared.Save();
  if (pieces.empty()) return {};
  std::vector<std::byte> joined;
  for (const Blob& piece : pieces) joined.insert(joined.end(), piece.bytes().begin(), piece.bytes().end());
  return Blob::Copy(joined);
}

void ExpectRefusal(std::string_view what, FunctionRef<void()> work) {
  try {
    work();
  } catch (const Error&) {
    return;
  }
  Fault("it accepted {}", what);
}

}  // namespace triga::conform
