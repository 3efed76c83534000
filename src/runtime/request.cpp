#include "runtime/request.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "base/interruption.h"
#include "runtime/frame.h"

namespace triga {
namespace {

/// "float32[batch,3,?,?]"
std::string Declaration(const TensorInfo& info) {
  if (!info.shape.ranked()) return fmt::format("{} of any shape", info.dtype);
  std::vector<std::string> axes;
  for (int axis = 0; axis < info.shape.rank(); ++axis) {
    const std::string& name = info.axis_names[axis];
    axes.push_back(info.shape[axis] != kUnknown ? std::to_string(info.shape[axis]) : name.empty() ? "?" : name);
  }
  return fmt::format("{}[{}]", info.dtype, Join(axes, ","));
}

bool Fits(const Shape& actual, const Shape& declared) {
  const auto agree = [](int64_t length, int64_t wanted) { return wanted == kUnknown || length == wanted; };
  return !declared.ranked() || std::ranges::equal(actual, declared, agree);
}

void RequireFit(const TensorView& tensor, const TensorInfo& input) {
  if (tensor.dtype != input.dtype || !tensor.shape.known() || !Fits(tensor.shape, input.shape)) {
    InvalidArgument("input \"{}\" is {}, but the model takes {}", input.name, tensor, Declaration(input));
  }
  if (tensor.data == nullptr && tensor.bytes() != 0) InvalidArgument("input \"{}\" has no data", input.name);
}

const TensorInfo& PortAt(const std::vector<TensorInfo>& infos, size_t index, std::string_view kind) {
  if (index >= infos.size()) InvalidArgument("there is no {} {}; the model has {}", kind, index, infos.size());
  return infos[index];
}

bool IsAligned(const void* data, DType dtype) { return reinterpret_cast<uintptr_t>(data) % SizeOf(dtype) == 0; }

bool Overlap(Bytes a, Bytes b) {
  const std::less<const std::byte*> before;
  return !a.empty() && !b.empty() && before(a.data(), b.data() + b.size()) && before(b.data(), a.data() + a.size());
}

Bytes BytesOf(const TensorView& view) { return {view.as<const std::byte>(), view.bytes()}; }

/// A value, and a hold on the request's own buffer if it lies in one, so that no run writes over it.
struct HeldValue : Value {
  std::shared_ptr<Buffer> hold;
};

/// A value as callers see it. One that has room between its matrices is copied without, the first time that it is asked
/// for.
class DenseValue {
 public:
  Value Of(const Value& value) {
    if (value.room == 0) return value;
    if (!copy_) {
      copy_ = AllocateHostBuffer(value.view.bytes());
      value.CopyMatrices(copy_->data(), value.rows());
    }
    return {{value.view.dtype, value.view.shape, copy_->data()}, copy_.get()};
  }

  const std::shared_ptr<Buffer>& copy() const { return copy_; }

 private:
  std::shared_ptr<Buffer> copy_;
};

/// An output that is fed back to an input.
struct Feedback {
  void Reset() { Become({{initial.view()}}); }
  void Become(HeldValue value) {
    current = std::move(value);
    dense = {};
  }

  size_t output = 0;
  size_t input = 0;
  Tensor initial;
  HeldValue current;
  mutable DenseValue dense;
  bool grows = false;  ///< Whether runs extend it in place.
};

}  // namespace

class Request::Implementation {
 public:
  explicit Implementation(const Session& opened)
      : session(opened),
        frame(opened.program(), workspace),
        inputs(opened.inputs().size()),
        realigned(inputs.size()),
        dense_outputs(opened.outputs().size()) {
    for (size_t index = 0; index < session.states().size(); ++index) {
      Bind(session.outputs().size() + index, inputs.size() + index, session.states()[index]);
    }
  }

  void Bind(size_t output, size_t input, Tensor initial) {
    feedback.emplace_back(Feedback{output, input, std::move(initial)}).Reset();
    for (Feedback& state : feedback) {
      if (state.output != output) continue;
      state.grows =
          std::ranges::count(feedback, output, &Feedback::output) == 1 && session.program().CanGrow(input, output);
    }
  }

  const Feedback* FeedbackTo(size_t input) const {
    const auto found = std::ranges::find(feedback, input, &Feedback::input);
    return found != feedback.end() ? &*found : nullptr;
  }

  void PassInputs() {
    for (const Feedback& state : feedback) {
      frame.SetState(state.input, state.grows ? Value(state.current) : state.dense.Of(state.current), state.grows);
    }
    for (size_t index = 0; index < inputs.size(); ++index) {
      const TensorView& view = inputs[index].view;
      if (!view) {
        if (FeedbackTo(index) != nullptr) continue;
        const TensorInfo& info = session.inputs()[index];
        InvalidArgument("input \"{}\" is missing; the model takes {}", info.name, Declaration(info));
      }
      if (view.data != nullptr && IsAligned(view.data, view.dtype)) {
        frame.SetInput(index, view, inputs[index].buffer);
      } else {
        const TensorView& copy = realigned[index].Reset(view.dtype, view.shape);
        std::ranges::copy(BytesOf(view), copy.as<std::byte>());
        frame.SetInput(index, copy);
      }
    }
  }

  /// Drivers write outputs while they still read inputs, and a failed run must be repeatable.
  void RequireSeparateOutputs() const {
    for (size_t index = 0; index < session.outputs().size(); ++index) {
      const Bytes memory = frame.output_slot(index).borrowed();
      if (memory.empty()) continue;
      bool overlaps = std::ranges::any_of(inputs, [&](const Value& in) { return Overlap(memory, BytesOf(in.view)); });
      for (size_t other = 0; other < index; ++other) overlaps |= Overlap(memory, frame.output_slot(other).borrowed());
      if (overlaps) {
        InvalidArgument("the memory for output \"{}\" overlaps an input or another output",
                        session.outputs()[index].name);
      }
    }
  }

  /// Moves every state on, or none.
  void Commit(std::span<const TensorView> results) {
    for (const Feedback& state : feedback) {
      const Graph& boundary = session.program().boundary();
      const Tensor& input = boundary[boundary.inputs[state.input]];
      if (!Fits(results[state.output].shape, input.shape)) {
        InvalidArgument("the state for input \"{}\" came out as {}, but that input takes {}", input.name,
                        results[state.output], input.type());
      }
    }
    for (Feedback& state : feedback) {
      std::shared_ptr<Buffer> buffer = frame.output_slot(state.output).BufferHolding(results[state.output].data);
      state.Become({{results[state.output], buffer.get(), frame.output(state.output).room}, std::move(buffer)});
    }
  }

  const Session& session;
  Workspace workspace;
  Frame frame;
  std::vector<HeldValue> inputs;  ///< Omitted until set.
  std::vector<Array> realigned;
  std::vector<DenseValue> dense_outputs;
  std::vector<Feedback> feedback;
  std::span<const TensorView> outputs;
};

Request::Request(const Session& session) : self_(std::make_unique<Implementation>(session)) {}
Request::~Request() = default;

void Request::SetInput(size_t index, const TensorView& tensor, const Buffer* buffer) {
  RequireFit(tensor, PortAt(self_->session.inputs(), index, "input"));
  std::shared_ptr<Buffer> hold;
  for (size_t output = 0; output < self_->session.outputs().size() && !hold; ++output) {
    hold = self_->frame.output_slot(output).BufferHolding(tensor.data);
    if (const auto& copy = self_->dense_outputs[output].copy(); copy && copy->data() == tensor.data) hold = copy;
  }
  self_->inputs[index] = {{tensor, hold ? hold.get() : buffer}, std::move(hold)};
}

void Request::ClearInputs() {
  for (HeldValue& input : self_->inputs) input = {};
}

void Request::SetOutputMemory(size_t index, Location memory, size_t capacity) {
  const TensorInfo& output = PortAt(self_->session.outputs(), index, "output");
  if (!IsAligned(memory.data, output.dtype)) {
    InvalidArgument("the memory for output \"{}\" is not aligned for {}", output.name, output.dtype);
  }
  if (memory.data != nullptr && std::ranges::count(self_->feedback, index, &Feedback::output) != 0) {
    InvalidArgument("output \"{}\" is bound as state, which lives in the request's own memory", output.name);
  }
  self_->frame.output_slot(index).Borrow(memory, capacity);
}

std::span<const TensorView> Request::Run(const RunOptions& options) {
  self_->outputs = {};
  self_->workspace.cancellation = options.cancellation ? options.cancellation : &ThreadCancellation();
  self_->workspace.profile = options.profile;
  self_->workspace.ticket = options.ticket;
  std::ranges::fill(self_->dense_outputs, DenseValue());
  self_->PassInputs();
  self_->RequireSeparateOutputs();
  const std::span<const TensorView> results = self_->frame.Run();
  self_->Commit(results);
  return self_->outputs = results.first(self_->session.outputs().size());
}

std::span<const TensorView> Request::Run(std::span<const TensorView> inputs, const RunOptions& options) {
  ClearInputs();
  for (size_t index = 0; index < inputs.size(); ++index) SetInput(index, inputs[index]);
  return Run(options);
}

std::span<const TensorView> Request::outputs() const { return self_->outputs; }

TensorView Request::Output(size_t index) const {
  const Value& value = self_->frame.output(index);
  return value.room != 0 ? self_->dense_outputs[index].Of(value).view : self_->outputs[index];
}

std::shared_ptr<Buffer> Request::KeepOutput(size_t index) const {
  if (Output(index).data != self_->outputs[index].data) return self_->dense_outputs[index].copy();
  return self_->frame.output_slot(index).BufferHolding(self_->outputs[index].data);
}

void Request::BindState(size_t output, size_t input, const TensorView& initial) {
  const TensorInfo& from = PortAt(self_->session.outputs(), output, "output");
  const TensorInfo& to = PortAt(self_->session.inputs(), input, "input");
  if (from.dtype != to.dtype || (from.shape.known() && !Fits(from.shape, to.shape))) {
    InvalidArgument("output \"{}\" is {}, so it cannot feed input \"{}\", which takes {}", from.name, Declaration(from),
                    to.name, Declaration(to));
  }
  if (self_->frame.output_slot(output).borrowed().data() != nullptr) {
    InvalidArgument("output \"{}\" goes to the caller's memory, so it cannot be state", from.name);
  }
  if (initial) {
    RequireFit(initial, to);
  } else if (!to.shape.known()) {
    InvalidArgument("input \"{}\" takes {}, so its first value must be given", to.name, Declaration(to));
  }
  Tensor first{.dtype = to.dtype, .shape = initial ? initial.shape : to.shape};
  AlignedBytes bytes(first.type().bytes());
  std::ranges::fill(bytes.span(), std::byte{0});
  std::ranges::copy(BytesOf(initial), bytes.data());
  first.data = Blob(std::move(bytes));

  std::erase_if(self_->feedback, [&](const Feedback& state) { return state.input == input; });
  self_->Bind(output, input, std::move(first));
  self_->inputs[input] = {};
}

TensorView Request::State(size_t input) const {
  const TensorInfo& info = PortAt(self_->session.inputs(), input, "input");
  const Feedback* state = self_->FeedbackTo(input);
  if (state == nullptr) InvalidArgument("input \"{}\" is not bound as state", info.name);
  return state->dense.Of(state->current).view;
}

void Request::ResetState() {
  for (Feedback& state : self_->feedback) state.Reset();
  ++self_->workspace.resets;
}

MemoryUse Request::memory() const { return self_->frame.memory(); }

}  // namespace triga
