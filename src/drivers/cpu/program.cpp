#include "drivers/cpu/program.h"

#include <cstring>

#include "base/arena_plan.h"
#include "base/clock.h"
#include "device/output_shapes.h"
#include "drivers/cpu/stack.h"

namespace triga::cpu {
namespace {

constexpr int kNoBlock = -1;

size_t Aligned(size_t bytes) { return RoundUp(static_cast<int64_t>(bytes), kAlignment); }

class BoundProgram final : public BoundRegion {
 public:
  BoundProgram(const Program& program, std::span<const TensorView> inputs)
      : program_(program),
        shapes_(program.resolver.Resolve(inputs)),
        addresses_(shapes_.tensors.size()),
        rooms_(shapes_.tensors.size()) {
    BindSteps({});
    Arrange();
  }

  bool Rebind(std::span<const TensorView> inputs) override {
    const std::vector<bool> changed = program_.resolver.Update(inputs, shapes_);
    std::erase_if(steps_, [&](const Step& step) { return step.layers.size() > 1 || IsAffected(step, changed); });
    BindSteps(std::exchange(steps_, {}));
    Arrange();
    return true;
  }

  std::span<const Shape> output_shapes() const override { return output_shapes_; }
  size_t scratch_bytes() const override { return scratch_bytes_; }
  size_t peak_live_bytes() const override { return peak_live_bytes_; }

  void Run(const RunContext& context) override {
    FindAddresses(context);
    for (const Step& step : steps_) {
      context.cancellation.Check();
      std::byte* workspace = context.scratch + offsets_[step.workspace];
      const Frame frame{addresses_.data(),
                        workspace,
                        workspace + Aligned(step.work.shared_bytes),
                        Aligned(step.work.scratch_bytes),
                        context.threads,
                        rooms_.data()};
      const double start = context.profile ? Now() : 0;
      step.work.run(frame);
      if (context.profile) context.profile->push_back(Report(step, Now() - start));
    }
    // An output that is only another view of an input, or of another output, has had no layer to write it.
    for (size_t index = 0; index < context.outputs.size(); ++index) {
      const TensorId output = program_.graph.outputs[index];
      std::byte* destination = context.outputs[index].data;
      if (addresses_[output] != destination) std::copy_n(addresses_[output], shapes_[output].bytes(), destination);
    }
  }

 private:
  /// One layer, or a stack of them.
  struct Step {
    Interval layers;
    Work work;
    std::vector<TensorId> windowed;  ///< Outputs that exist only in its workspace, a few lines at a time.
    size_t window_bytes = 0;
    int workspace = kNoBlock;
  };

  const Home& HomeOf(TensorId id) const { return program_.HomeOf(id); }

  std::span<const std::unique_ptr<Layer>> LayersOf(const Step& step) const {
    return std::span(program_.layers).subspan(step.layers.begin, step.layers.size());
  }

  /// A layer's work depends only on the tensors of its nodes, and on those that they are nested in.
  bool IsAffected(const Step& step, const std::vector<bool>& changed) const {
    const auto has_changed = [&](TensorId id) {
      return id != kNone && (changed[id] || (program_.nests[id].whole != kNone && changed[program_.nests[id].whole]));
    };
    return std::ranges::any_of(LayersOf(step).front()->nodes, [&](NodeId id) {
      const Node& node = program_.graph.nodes[id];
      return std::ranges::any_of(node.inputs, has_changed) || std::ranges::any_of(node.outputs, has_changed);
    });
  }

  /// `kept` are steps of single layers that need not be bound again, in order.
  void BindSteps(std::vector<Step> kept) {
    auto next_kept = kept.begin();
    const Binding binding{shapes_, program_.kernels, program_.threads, program_.nests};
    std::vector<Stack> stacks = FindStacks(program_, binding);
    auto stack = stacks.begin();
    const auto is_empty = [&](TensorId id) { return shapes_[id].shape.elements() == 0; };
    steps_.reserve(program_.layers.size());
    for (int64_t index = 0; index < std::ssize(program_.layers);) {
      const Layer& layer = *program_.layers[index];
      if (stack != stacks.end() && stack->layers.begin == index) {
        steps_.push_back({stack->layers, std::move(stack->work), std::move(stack->windowed), stack->window_bytes});
        index = stack++->layers.end;
        continue;
      }
      while (next_kept != kept.end() && next_kept->layers.begin < index) ++next_kept;
      if (next_kept != kept.end() && next_kept->layers.begin == index) {
        steps_.push_back(std::move(*next_kept));
      } else if (!std::all_of(layer.outputs.begin(), layer.outputs.end(), is_empty)) {
        steps_.push_back({{index, index + 1}, layer.Bind(binding)});
      }
      ++index;
    }
  }

  void Arrange() {
    block_of_.assign(shapes_.tensors.size(), kNoBlock);
    PlaceBlocks(PlaceTensors());
    output_shapes_ = OutputShapes(program_.graph, shapes_);
  }

  /// Keeps the last plan if the blocks still fit it. One that has crept past its place is given some room to go on.
  void PlaceBlocks(std::vector<Lifetime> blocks) {
    const auto same_life = [](const Lifetime& a, const Lifetime& b) { return a.first == b.first && a.last == b.last; };
    if (std::ranges::equal(blocks, planned_, same_life)) {
      if (std::ranges::equal(blocks, planned_, std::less_equal(), &Lifetime::size, &Lifetime::size)) return;
      for (size_t index = 0; index < blocks.size(); ++index) {
        const size_t before = planned_[index].size;
        size_t& size = blocks[index].size;
        size = size > before ? std::max(size, before + before / 4) : std::min(before, size + size / 4);
      }
    }
    ArenaPlan plan = PlanArena(blocks);
    planned_ = std::move(blocks);
    offsets_ = std::move(plan.offsets);
    scratch_bytes_ = plan.size;
  }

  /// Lifetimes count layers. Whatever a stack touches lives from its first layer to its last.
  std::vector<Lifetime> PlaceTensors() {
    std::vector<Lifetime> blocks;
    for (Step& step : steps_) {
      const auto first = static_cast<int>(step.layers.begin);
      const auto last = static_cast<int>(step.layers.end - 1);
      const auto add_block = [&](size_t bytes) {
        blocks.push_back({bytes, first, last});
        return static_cast<int>(blocks.size() - 1);
      };
      const auto keep = [&](TensorId id) {
        const Home& home = HomeOf(id);
        if (block_of_[home.root] == kNoBlock) return;
        int& until = blocks[block_of_[home.root]].last;
        until = std::max({until, last, home.last_reader});
      };
      for (const std::unique_ptr<Layer>& layer : LayersOf(step)) {
        for (const TensorId output : layer->outputs) {
          const Home& home = HomeOf(output);
          const bool is_windowed = std::count(step.windowed.begin(), step.windowed.end(), output) > 0;
          if (home.kind == Home::kArena && !is_windowed && block_of_[home.root] == kNoBlock) {
            block_of_[home.root] = CanOverwrite(step, output) ? block_of_[HomeOf(step.work.may_overwrite).root]
                                                              : add_block(shapes_[home.root].bytes());
          }
          keep(output);
        }
        std::for_each(layer->inputs.begin(), layer->inputs.end(), keep);
      }
      const Work& work = step.work;
      if (work.temporary != kNone) block_of_[work.temporary] = add_block(shapes_[work.temporary].bytes());
      step.workspace = add_block(Aligned(work.shared_bytes) + program_.threads * Aligned(work.scratch_bytes));
    }
    peak_live_bytes_ = PeakOfTensors(blocks);
    return blocks;
  }

  bool CanOverwrite(const Step& step, TensorId output) const {
    const TensorId input = step.work.may_overwrite;
    if (input == kNone || output != LayersOf(step).back()->outputs[0]) return false;
    if (program_.nests[input].whole != kNone || program_.nests[output].whole != kNone) return false;
    const Home& home = HomeOf(input);
    int64_t readings = 0;
    for (const std::unique_ptr<Layer>& layer : LayersOf(step)) {
      readings += std::count_if(layer->inputs.begin(), layer->inputs.end(),
                                [&](TensorId other) { return HomeOf(other).root == home.root; });
    }
    return block_of_[home.root] != kNoBlock && home.last_reader == step.layers.end - 1 && readings == 1;
  }

  /// Of a workspace, only a stack's windows hold tensors.
  int64_t PeakOfTensors(std::vector<Lifetime> blocks) const {
    for (const Step& step : steps_) blocks[step.workspace].size = program_.threads * step.window_bytes;
    std::vector<int64_t> growth(program_.layers.size() + 2);
    for (const Lifetime& block : blocks) {
      growth[block.first] += static_cast<int64_t>(Aligned(block.size));
      growth[block.last + 1] -= static_cast<int64_t>(Aligned(block.size));
    }
    int64_t peak = 0;
    for (int64_t live = 0; const int64_t bytes : growth) peak = std::max(peak, live += bytes);
    return peak;
  }

  void FindAddresses(const RunContext& context) {
    for (TensorId id = 0; id < std::ssize(addresses_); ++id) {
      const Home& home = HomeOf(id);
      const void* address = home.constant;
      if (home.kind == Home::kInput) address = context.inputs[home.index].data;
      if (home.kind == Home::kOutput) address = context.outputs[home.index].data;
      if (home.kind == Home::kOutput) rooms_[id] = context.outputs[home.index].room;
      if (home.kind == Home::kResolved) address = shapes_[home.root].data;
      if (home.kind == Home::kArena) {
        address = context.scratch + (block_of_[home.root] == kNoBlock ? 0 : offsets_[block_of_[home.root]]);
      }
      addresses_[id] = static_cast<std::byte*>(const_cast<void*>(address)) +
                       program_.nests[id].first_channel * SizeOf(shapes_[id].dtype);
    }
  }

  KernelTime Report(const Step& step, double seconds) const {
    KernelTime time{.seconds = seconds, .operations = step.work.operations};
    for (const std::unique_ptr<Layer>& layer : LayersOf(step)) {
      time.kernel += (time.kernel.empty() ? "" : " + ") + layer->name;
      for (const NodeId id : layer->nodes) {
        const std::vector<Origin>& origins = program_.graph.nodes[id].origins;
        time.origins.insert(time.origins.end(), origins.begin(), origins.end());
      }
    }
    return time;
  }

  const Program& program_;
  ResolvedShapes shapes_;
  std::vector<Shape> output_shapes_;
  std::vector<Step> steps_;
  std::vector<int> block_of_;      ///< By TensorId.
  std::vector<Lifetime> planned_;  ///< By block.
  std::vector<size_t> offsets_;    ///< By block.
  size_t scratch_bytes_ = 0;
  int64_t peak_live_bytes_ = 0;
  std::vector<std::byte*> addresses_;
  std::vector<int64_t> rooms_;
};

}  // namespace

std::unique_ptr<BoundRegion> BindProgram(const Program& program, std::span<const TensorView> inputs) {
  return std::make_unique<BoundProgram>(program, inputs);
}

}  // namespace triga::cpu
