#include "drivers/cpu/stack.h"

#include <cstring>

#include "drivers/cpu/schedule.h"

namespace triga::cpu {
namespace {

constexpr int64_t kMostMembers = 12;
/// A schedule grows with the lines, and is made before any tensor is allocated.
constexpr int64_t kMostLines = 1 << 16;
/// A band must have enough pixels to fill the products' tiles, and to repay the reading of the weights.
constexpr int64_t kLeastBandPixels = 48;
constexpr int64_t kWeightBytesForPixel = 2048;
/// The share of a stack's arithmetic that may be done twice, at the edges of the threads' parts.
constexpr double kMostRepeated = 0.06;

// Shares of a core's cache. A tensor up to the first stays in it without a stack. A band grows until it touches as
// much, and may not start above the second, since the stack's input and output pass through the cache too.
constexpr double kEasyShare = 0.4;
constexpr double kMostShare = 0.75;
constexpr int64_t kHugeTensorWindows = 32;

/// A layer that could be in a stack.
struct Candidate {
  TensorId output = kNone;
  int64_t line_bytes = 0;
  LineWork work;
  Work alone;
};

/// Runs the schedules of a stack.
struct StackRunner {
  static constexpr size_t kWhole = SIZE_MAX;

  /// The workspace holds the windows, then this thread's addresses of tensors, then the layers' own scratch.
  void RunPart(const Frame& frame, int64_t image, const Schedule& schedule, int thread) const {
    std::byte* windows = frame.Scratch(thread);
    auto** addresses = reinterpret_cast<std::byte**>(windows + window_bytes);
    for (const TensorId id : touched) addresses[id] = frame.At(id);
    const Frame own{addresses, nullptr, windows + window_bytes + address_bytes, 0, frame.threads};

    for (const auto& [member, lines, first_needed] : schedule.turns) {
      const Candidate& layer = layers[member];
      if (window_offsets[member] != kWhole) {
        std::byte* window = windows + window_offsets[member];
        const int64_t dropped = (image * layer.work.lines + first_needed) * layer.line_bytes;
        if (lines.begin > first_needed) {
          std::memmove(window, addresses[layer.output] + dropped, (lines.begin - first_needed) * layer.line_bytes);
        }
        addresses[layer.output] = reinterpret_cast<std::byte*>(reinterpret_cast<uintptr_t>(window) - dropped);
      }
      layer.work.run(own, image, lines);
    }
  }

  void operator()(const Frame& frame) const {
    const auto parts = std::ssize(schedules);
    frame.threads.For(layers[0].work.images * parts,
                      [&](int64_t task, int thread) { RunPart(frame, task / parts, schedules[task % parts], thread); });
  }

  std::vector<Candidate> layers;
  std::vector<Schedule> schedules;     ///< One for each part of an image.
  std::vector<size_t> window_offsets;  ///< By member. kWhole for an output that is also read outside the stack.
  std::vector<TensorId> touched;
  size_t window_bytes = 0;
  size_t address_bytes = 0;
};

/// Works out whether, and how, some neighbouring layers make a stack.
class StackPlanner {
 public:
  StackPlanner(const Program& program, const Binding& binding, int64_t first, std::span<const Candidate> candidates)
      : program_(program), binding_(binding), layers_{first, first + std::ssize(candidates)}, candidates_(candidates) {}

  /// How many layers come before the first cut that no choice of bands can avoid, or 0. Where a tensor must be written
  /// whole, only a reader that does little but read it gains from finding it in the cache.
  int64_t ForcedCut() const {
    for (size_t member = 0; member + 1 < candidates_.size(); ++member) {
      if (!IsWindowed(member) && candidates_[member + 1].work.weight_bytes > 0) return static_cast<int64_t>(member) + 1;
    }
    return 0;
  }

  /// How many layers come before the cut at the smallest tensor. Of equal ones it takes the longest-lived: the start of
  /// a residual block, since a cut inside the block keeps that one too.
  int64_t NarrowestCut() const {
    std::vector<std::pair<size_t, int64_t>> costs;
    for (const Candidate& candidate : candidates_.first(candidates_.size() - 1)) {
      const int64_t lifetime = program_.HomeOf(candidate.output).last_reader - (layers_.begin + std::ssize(costs));
      costs.emplace_back(binding_[candidate.output].bytes(), -lifetime);
    }
    return std::ranges::min_element(costs) - costs.begin() + 1;
  }

  std::optional<Stack> Plan() {
    for (size_t index = 0; index < candidates_.size(); ++index) {
      if (!AddMember(index)) return std::nullopt;
    }
    // More parts than threads let a slower core do less, where the lines at their edges cost little.
    const int64_t images = candidates_[0].work.images;
    const int64_t parts = images >= 4 * binding_.threads ? 1 : binding_.threads;
    if (parts > 1 && Divide(4 * parts, kMostRepeated / 4)) return Finish();
    if (parts > 1 && Divide(2 * parts, kMostRepeated / 2)) return Finish();
    return Divide(parts, kMostRepeated) ? std::optional(Finish()) : std::nullopt;
  }

 private:
  const Layer& LayerOf(size_t member) const { return *program_.layers[layers_.begin + member]; }

  /// False if the layer needs the output of an earlier member in any other way than by lines.
  bool AddMember(size_t index) {
    const LineWork& work = candidates_[index].work;
    Member& member = members_.emplace_back(Member{work.lines, work.granule});
    for (const TensorId input : LayerOf(index).inputs) {
      for (size_t source = 0; source < index; ++source) {
        const Candidate& earlier = candidates_[source];
        if (program_.HomeOf(input).root != program_.HomeOf(earlier.output).root) continue;
        const size_t known = member.sources.size();
        for (const auto& [tensor, window] : work.reads) {
          if (tensor == input && tensor == earlier.output) member.sources.push_back({source, window});
        }
        if (member.sources.size() == known) return false;
      }
    }
    return true;
  }

  bool IsWindowed(size_t member) const {
    const TensorId output = candidates_[member].output;
    const Home& home = program_.HomeOf(output);
    return member + 1 < candidates_.size() && home.root == output && home.kind == Home::kArena &&
           home.last_reader < layers_.end;
  }

  size_t WindowBytes(size_t member) const {
    int64_t lines = 0;
    for (const Schedule& schedule : schedules_) lines = std::max(lines, schedule.most_kept[member]);
    return IsWindowed(member) ? RoundUp(lines * candidates_[member].line_bytes, kAlignment) : 0;
  }

  /// What a band touches. Weights too large to stay in the cache stream through it with or without a stack.
  int64_t WorkingBytes() const {
    size_t bytes = 0;
    for (size_t member = 0; member < members_.size(); ++member) {
      const size_t weights = candidates_[member].work.weight_bytes;
      bytes += WindowBytes(member) + (2 * static_cast<int64_t>(weights) < binding_.kernels.cache_bytes ? weights : 0);
    }
    return static_cast<int64_t>(bytes);
  }

  /// Two layers cannot be cut into smaller stacks, and a window that spills from the cache still saves the memory.
  bool IsPairAroundHugeTensor() const {
    const Candidate& first = candidates_[0];
    return candidates_.size() == 2 && IsWindowed(0) &&
           first.work.lines * first.line_bytes > kHugeTensorWindows * WorkingBytes();
  }

  void MakeSchedules(int64_t parts, int64_t band_lines) {
    const Member& last = members_.back();
    const Partition granules{CeilDiv(last.lines, granule()), parts};
    schedules_.clear();
    for (int64_t part = 0; part < parts; ++part) {
      const Interval lines{granules[part].begin * granule(), std::min(last.lines, granules[part].end * granule())};
      schedules_.emplace_back(members_, lines, band_lines);
    }
  }

  /// Of the last member's lines, such that the members of its height get whole granules.
  int64_t granule() const {
    int64_t largest = 1;
    for (const Member& member : members_) {
      if (member.lines == members_.back().lines) largest = std::max(largest, member.granule);
    }
    return largest;
  }

  /// Whether the parts' schedules write each line of a whole tensor once, and repeat little of the rest.
  bool SchedulesAreSound(double most_repeated) const {
    double operations = 0;
    double repeated = 0;
    for (size_t member = 0; member < members_.size(); ++member) {
      int64_t lines = 0;
      for (const Schedule& schedule : schedules_) {
        if (!IsWindowed(member) && schedule.computed[member].begin != lines) return false;
        lines += std::max<int64_t>(0, schedule.computed[member].size());
      }
      if (!IsWindowed(member) && lines != members_[member].lines) return false;
      const double own = candidates_[member].alone.operations;
      operations += own;
      repeated += own * (static_cast<double>(lines) / static_cast<double>(members_[member].lines) - 1);
    }
    return repeated <= most_repeated * operations;
  }

  /// Makes the schedules, with bands as tall as the cache allows.
  bool Divide(int64_t parts, double most_repeated) {
    const Candidate& last = candidates_.back();
    if (CeilDiv(last.work.lines, granule()) < parts) return false;
    const auto narrowest = std::find_if(candidates_.rbegin(), candidates_.rend() - 1,
                                        [](const Candidate& each) { return each.work.weight_bytes > 0; });
    const int64_t width = binding_.ShapeOf(narrowest->output)[2] * (narrowest->work.lines / last.work.lines);
    int64_t weight_bytes = 0;
    for (const Candidate& candidate : candidates_) weight_bytes += static_cast<int64_t>(candidate.work.weight_bytes);
    const int64_t least_pixels = std::max(kLeastBandPixels, weight_bytes / kWeightBytesForPixel);
    int64_t band_lines = RoundUp(CeilDiv(least_pixels, std::max<int64_t>(1, width)), granule());
    // Alone, a layer can read its weights once for all the images of a batch.
    if (band_lines > granule() && band_lines * parts > last.work.lines) return false;
    MakeSchedules(parts, band_lines);
    const int64_t cache = binding_.kernels.cache_bytes;
    if (!SchedulesAreSound(most_repeated) || (WorkingBytes() > cache * kMostShare && !IsPairAroundHugeTensor()))
      return false;
    for (; band_lines * parts < last.work.lines; band_lines *= 2) {
      MakeSchedules(parts, 2 * band_lines);
      if (WorkingBytes() > cache * kEasyShare) break;
    }
    MakeSchedules(parts, band_lines);
    return true;
  }

  Stack Finish() {
    Stack stack{.layers = layers_, .work = {.may_overwrite = candidates_.back().alone.may_overwrite}};
    StackRunner runner{.layers = {candidates_.begin(), candidates_.end()}};
    for (size_t member = 0; member < members_.size(); ++member) {
      const Candidate& candidate = candidates_[member];
      runner.window_offsets.push_back(IsWindowed(member) ? runner.window_bytes : StackRunner::kWhole);
      runner.window_bytes += WindowBytes(member);
      runner.touched.insert(runner.touched.end(), LayerOf(member).inputs.begin(), LayerOf(member).inputs.end());
      runner.touched.push_back(candidate.output);
      if (IsWindowed(member)) stack.windowed.push_back(candidate.output);
      stack.work.scratch_bytes = std::max(stack.work.scratch_bytes, candidate.work.scratch_bytes);
      stack.work.operations += candidate.alone.operations;
    }
    runner.address_bytes = RoundUp(std::ssize(program_.homes) * int64_t{sizeof(std::byte*)}, kAlignment);
    runner.schedules = std::move(schedules_);
    stack.window_bytes = runner.window_bytes;
    stack.work.scratch_bytes += runner.window_bytes + runner.address_bytes;
    stack.work.run = std::move(runner);
    return stack;
  }

  const Program& program_;
  const Binding& binding_;
  Interval layers_;
  std::span<const Candidate> candidates_;
  std::vector<Member> members_;
  std::vector<Schedule> schedules_;
};

/// Makes a stack of the candidates, which start at layer `first`, or else of those after a cut. Returns how many come
/// before that stack, or before the last candidate if it is left alone.
int64_t AddLastStack(const Program& program, const Binding& binding, int64_t first,
                     std::span<const Candidate> candidates, std::vector<Stack>& stacks) {
  if (candidates.size() < 2) return 0;
  StackPlanner planner(program, binding, first, candidates);
  const int64_t forced_cut = planner.ForcedCut();
  if (std::optional<Stack> stack = forced_cut > 0 ? std::nullopt : planner.Plan()) {
    stacks.push_back(std::move(*stack));
    return 0;
  }
  const int64_t cut = forced_cut > 0 ? forced_cut : planner.NarrowestCut();
  return cut + AddLastStack(program, binding, first + cut, candidates.subspan(cut), stacks);
}

std::optional<Candidate> CandidateOf(const Layer& layer, const Binding& binding) {
  const TensorView& output = binding[layer.outputs[0]];
  if (!layer.stacks || layer.outputs.size() > 1 || output.shape.rank() != 4 || output.bytes() == 0) return std::nullopt;
  const Binding one_thread{binding.shapes, binding.kernels, 1, binding.nests};
  std::optional<LineWork> work = layer.BindLines(one_thread);
  if (!work || work->lines > kMostLines) return std::nullopt;
  const auto line_bytes = static_cast<int64_t>(output.bytes()) / (work->images * work->lines);
  return Candidate{layer.outputs[0], line_bytes, std::move(*work), layer.Bind(one_thread)};
}

bool ReadsByLines(const Candidate& reader, const Candidate& writer) {
  return !writer.work.is_planar &&
         std::any_of(reader.work.reads.begin(), reader.work.reads.end(),
                     [&](const LineWork::Read& read) { return read.tensor == writer.output; });
}

}  // namespace

std::vector<Stack> FindStacks(const Program& program, const Binding& binding) {
  // A smaller tensor stays in the cores' caches anyway.
  const auto is_large = [&](int64_t layer) {
    const auto bytes = static_cast<int64_t>(binding[program.layers[layer]->outputs[0]].bytes());
    return bytes > binding.kernels.cache_bytes * kEasyShare;
  };
  std::vector<Stack> stacks;
  std::vector<Candidate> run;
  const auto end_run = [&](int64_t end) {
    const int64_t first = end - std::ssize(run);
    const auto known = std::ssize(stacks);
    while (!run.empty()) run.resize(AddLastStack(program, binding, first, run, stacks));
    std::reverse(stacks.begin() + known, stacks.end());
  };
  for (int64_t layer = 0; layer < std::ssize(program.layers); ++layer) {
    std::optional<Candidate> next;
    if (!run.empty() || is_large(layer)) next = CandidateOf(*program.layers[layer], binding);
    if (!next || (!run.empty() && !ReadsByLines(*next, run.back()))) end_run(layer);
    if (next) run.push_back(std::move(*next));
    if (!is_large(layer) || std::ssize(run) == kMostMembers) end_run(layer + 1);
  }
  end_run(std::ssize(program.layers));
  return stacks;
}

}  // namespace triga::cpu
