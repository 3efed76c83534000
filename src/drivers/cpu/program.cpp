#include "drivers/cpu/program.h"

#include <cstring>

#include "base/arena_plan.h"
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
        block_of_(shapes_.tensors.size(), kNoBlock),
        addresses_(shapes_.tensors.size()) {
    BindSteps();
    ArenaPlan plan = PlanArena(PlaceTensors());
    offsets_ = std::move(plan.offsets);
    scratch_bytes_ = plan.size;
    for (const TensorId output : program.graph.outputs) output_shapes_.push_back(shapes_[output].shape);
  }

  std::span<const Shape> output_shapes() const override { return output_shapes_; }
  size_t scratch_bytes() const override { return scratch_bytes_; }
  size_t peak_live_bytes() const override { return peak_live_bytes_; }

  void Run(const RunContext& context) override {
    FindAddresses(context);
    for (const Step& step : steps_) {
      context.cancellation.Check();
      std::byte* workspace = context.scratch + offsets_[step.workspace];
      const Frame frame{addresses_.data(), workspace, workspace + Aligned(step.work.shared_bytes),
                        Aligned(step.work.scratch_bytes), context.threads};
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

  void BindSteps() {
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
      if (!std::all_of(layer.outputs.begin(), layer.outputs.end(), is_empty)) {
        steps_.push_back({{index, index + 1}, layer.Bind(binding)});
      }
      ++index;
    }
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
  std::vector<int> block_of_;    ///< By TensorId.
  std::vector<size_t> offsets_;  ///< By block.
  size_t scratch_bytes_ = 0;
  int64_t peak_live_bytes_ = 0;
  std::vector<std::byte*> addresses_;
};

}  // namespace

std::unique_ptr<BoundRegion> BindProgram(const Program& program, std::span<const TensorView> inputs) {
  return std::make_unique<BoundProgram>(program, inputs);
}

}  // namespace triga::cpu
