#include "ir/ops/recurrent.h"

#include <algorithm>

#include "ir/ops/rules.h"
#include "ir/ops/walk.h"

namespace triga {
namespace {

double Clipped(double value, float bound) { return bound > 0 ? std::clamp<double>(value, -bound, bound) : value; }

/// The state of one sequence, and the equations that advance it.
class Sequence {
 public:
  Sequence(const Recurrent& op, Operands in)
      : op_(op),
        in_(in),
        size_(in[Recurrent::kWeights].shape[1]),
        weights_(in[Recurrent::kWeights]),
        new_bias_(in[Recurrent::kNewBias]),
        peepholes_(in[Recurrent::kPeepholes]),
        hidden_(size_),
        cell_(size_),
        next_(size_),
        reset_(size_) {}

  const std::vector<double>& hidden() const { return hidden_; }
  const std::vector<double>& cell() const { return cell_; }

  void Start(int64_t index) {
    for (int64_t unit = 0; unit < size_; ++unit) {
      hidden_[unit] = InitialState(Recurrent::kInitialHidden, index * size_ + unit);
      cell_[unit] = InitialState(Recurrent::kInitialCell, index * size_ + unit);
    }
  }

  void Step(const double* projected) {
    projected_ = projected;
    for (int64_t unit = 0; op_.cell == Cell::kGru && unit < size_; ++unit) {
      reset_[unit] = Activate(op_.gate, Sum(1, unit)) * (op_.reset_after_product ? 1 : hidden_[unit]);
    }
    for (int64_t unit = 0; unit < size_; ++unit) {
      next_[unit] = op_.cell == Cell::kLstm  ? StepLstm(unit)
                    : op_.cell == Cell::kGru ? StepGru(unit)
                                             : Activate(op_.candidate, Sum(0, unit));
    }
    hidden_.swap(next_);
  }

 private:
  double InitialState(Recurrent::Input input, int64_t offset) const {
    return in_[input] ? LoadOne<double>(in_[input], offset) : 0;
  }

  double Activate(const Function& function, double sum) const { return function(Clipped(sum, op_.gate_clip)); }

  double Product(int gate, int64_t unit, const std::vector<double>& state) const {
    return Dot(weights_.data() + (gate * size_ + unit) * size_, state.data(), size_);
  }

  double Sum(int gate, int64_t unit) const { return projected_[gate * size_ + unit] + Product(gate, unit, hidden_); }

  double StepGru(int64_t unit) const {
    const double bias = new_bias_.data() ? new_bias_[unit] : 0;
    const double recurrent =
        op_.reset_after_product ? reset_[unit] * (Product(2, unit, hidden_) + bias) : Product(2, unit, reset_) + bias;
    const double update = Activate(op_.gate, Sum(0, unit));
    return (1 - update) * Activate(op_.candidate, projected_[2 * size_ + unit] + recurrent) + update * hidden_[unit];
  }

  double StepLstm(int64_t unit) {
    double& cell = cell_[unit];
    const auto gate = [&](int index) {
      return Activate(op_.gate, Sum(index, unit) + (peepholes_.data() ? peepholes_[index * size_ + unit] * cell : 0));
    };
    const double input = gate(0);
    const double forget = op_.couple_input_and_forget ? 1 - input : gate(2);
    cell = Clipped(forget * cell + input * Activate(op_.candidate, Sum(3, unit)), op_.cell_clip);
    return gate(1) * op_.output(cell);
  }

  const Recurrent& op_;
  Operands in_;
  int64_t size_;
  ReadAs<double> weights_;
  ReadAs<double> new_bias_;
  ReadAs<double> peepholes_;
  const double* projected_ = nullptr;
  std::vector<double> hidden_;
  std::vector<double> cell_;
  std::vector<double> next_;
  std::vector<double> reset_;  ///< Gru's reset gate; times the state, if that comes before the product.
};

}  // namespace

void Recurrent::Infer(Operands in, OutputTypes out) const {
  const DType dtype = in[kProjected].dtype;
  RequireFloat(in[kProjected], "the input");
  for (const Input input : {kWeights, kInitialHidden, kInitialCell, kNewBias, kPeepholes}) {
    RequireType(in[input], dtype, "the weights and states");
  }
  for (const Function& function : {gate, candidate, output}) function.Check(dtype);
  if (cell != Cell::kLstm && out.size() > 2) InvalidModel("only an Lstm has a cell state");

  const Shape projected = ShapeOfRank(in[kProjected], 3, "the input");
  const int64_t batch = projected[1];
  const int64_t size = ShapeOfRank(in[kWeights], 2, "the weights")[1];
  const int64_t width = Shape{size, gates()}.elements();
  RequireShape(in[kProjected], {kUnknown, kUnknown, width}, "the projected input");
  RequireShape(in[kWeights], {width, size}, "the weights");
  RequireShape(in[kInitialHidden], {batch, size}, "the initial hidden state");
  RequireShape(in[kInitialCell], {batch, size}, "the initial cell state");
  RequireIndices(in[kLengths], "the sequence lengths");
  RequireShape(in[kLengths], {batch}, "the sequence lengths");
  RequireShape(in[kNewBias], {size}, "the new gate's bias");
  RequireShape(in[kPeepholes], {Shape{size, 3}.elements()}, "the peepholes");
  SetOutput(out, 0, dtype, {projected[0], batch, size});
  SetOutput(out, 1, dtype, {batch, size});
  SetOutput(out, 2, dtype, {batch, size});
}

void Recurrent::Evaluate(Operands in, Operands out) const {
  const int64_t steps = out[0].shape[0];
  const int64_t batch = out[0].shape[1];
  const int64_t size = out[0].shape[2];
  const ReadAs<double> projected(in[kProjected]);
  std::fill_n(out[0].as<std::byte>(), out[0].bytes(), std::byte{0});
  Sequence sequence(*this, in);
  for (int64_t index = 0; index < batch; ++index) {
    const int64_t length = in[kLengths] ? IndexAt(in[kLengths], index) : steps;
    if (length < 0 || length > steps)
      InvalidArgument("a sequence's length is {}, but there are {} steps", length, steps);
    sequence.Start(index);
    for (int64_t step = 0; step < length; ++step) {
      const int64_t row = (reverse ? length - 1 - step : step) * batch + index;
      sequence.Step(projected.data() + row * gates() * size);
      Store<double>(sequence.hidden(), out[0], row * size);
    }
    if (out[1]) Store<double>(sequence.hidden(), out[1], index * size);
    if (out[2]) Store<double>(sequence.cell(), out[2], index * size);
  }
}

}  // namespace triga
