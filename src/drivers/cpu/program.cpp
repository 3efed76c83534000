#include "drivers/cpu/program.h"

#include <cstring>

#include "base/arena_plan.h"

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
    std::vector<Lifetime> blocks;
    steps_.reserve(program.layers.size());
    for (int index = 0; index < std::ssize(program.layers); ++index) BindLayer(index, blocks);
    ArenaPlan plan = PlanArena(blocks);
    offsets_ = std::move(plan.offsets);
    scratch_bytes_ = plan.size;
    for (const TensorId output : program.graph.outputs) output_shapes_.push_back(shapes_[output].shape);

    std::vector<int64_t> growth(program.layers.size() + 2);
    for (const Step& step : steps_) blocks[step.workspace].size = 0;
    for (const Lifetime& block : blocks) {
      growth[block.first] += static_cast<int64_t>(Aligned(block.size));
      growth[block.last + 1] -= static_cast<int64_t>(Aligned(block.size));
    }
    for (int64_t live = 0; const int64_t bytes : growth) peak_live_bytes_ = std::max(peak_live_bytes_, live += bytes);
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
  struct Step {
    const Layer* layer;
    Work work;
    int workspace;  ///< Its block.
  };

  const Home& HomeOf(TensorId id) const { return program_.homes[program_.homes[id].root]; }

  void BindLayer(int index, std::vector<Lifetime>& blocks) {
    const Layer& layer = *program_.layers[index];
    const auto is_empty = [&](TensorId id) { return shapes_[id].shape.elements() == 0; };
    if (std::all_of(layer.outputs.begin(), layer.outputs.end(), is_empty)) return;
    Work work = layer.Bind({shapes_, program_.kernels, program_.threads});

    const auto add_block = [&](size_t bytes, int last) {
      blocks.push_back({bytes, index, std::max(index, last)});
      return static_cast<int>(blocks.size() - 1);
    };
    for (const TensorId output : layer.outputs) {
      const Home& home = program_.homes[output];
      if (home.kind != Home::kArena) continue;
      if (CanOverwrite(work.may_overwrite, index)) {
        block_of_[output] = block_of_[HomeOf(work.may_overwrite).root];
        blocks[block_of_[output]].last = std::max(index, home.last_reader);
      } else {
        block_of_[output] = add_block(shapes_[output].bytes(), home.last_reader);
      }
    }
    if (work.temporary != kNone) block_of_[work.temporary] = add_block(shapes_[work.temporary].bytes(), index);
    const int workspace = add_block(Aligned(work.shared_bytes) + program_.threads * Aligned(work.scratch_bytes), index);
    steps_.push_back({&layer, std::move(work), workspace});
  }

  bool CanOverwrite(TensorId input, int index) const {
    if (input == kNone) return false;
    const Home& home = HomeOf(input);
    const std::vector<TensorId>& inputs = program_.layers[index]->inputs;
    const auto shares = [&](TensorId other) { return HomeOf(other).root == home.root; };
    return home.kind == Home::kArena && home.last_reader == index &&
           std::count_if(inputs.begin(), inputs.end(), shares) == 1;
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
      addresses_[id] = static_cast<std::byte*>(const_cast<void*>(address));
    }
  }

  KernelTime Report(const Step& step, double seconds) const {
    KernelTime time{.kernel = step.layer->name, .seconds = seconds, .operations = step.work.operations};
    for (const NodeId id : step.layer->nodes) {
      const std::vector<Origin>& origins = program_.graph.nodes[id].origins;
      time.origins.insert(time.origins.end(), origins.begin(), origins.end());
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
