#include "formats/onnx/operators/attention.h"

#include <cmath>

#include "formats/onnx/operators.h"
#include "ir/ops/attention.h"
#include "ir/ops/matmul.h"
#include "ir/ops/movement.h"
#include "ir/ops/normalization.h"

namespace triga::onnx {
namespace {

using enum FunctionKind;

/// x with each head along `axis` repeated, so that there are `heads` of them.
Expr RepeatHeads(Expr x, int64_t axis, Expr heads) {
  const Expr repeats = heads / x.Length(axis);
  return KnownNumber(repeats) == 1 ? x : x.Gathered(axis, Iota(heads) / repeats);
}

enum AttentionInput : uint8_t { kQuery, kKey, kValue, kMask, kPastKey, kPastValue, kKeyCounts };

/// Which keys each query may see, by their places alone. Omitted if it may see all.
Expr VisibleKeys(const Call& call, Expr queries, Expr keys) {
  const Expr key = Iota(keys);
  const Expr counts = call.Optional(kKeyCounts) ? call[kKeyCounts].Reshaped({-1, 1, 1, 1}) : Expr();
  Expr query = Iota(queries).Unsqueezed(1);
  if (call.Optional(kPastKey)) query = query + call[kPastKey].Length(2);
  if (counts) query = query + (counts - queries);

  Expr visible;
  const auto require = [&](Expr condition) { visible = visible ? visible & condition : condition; };
  const auto left = static_cast<double>(call.Int("left_window_size", -1));
  const auto right = static_cast<double>(call.Int("right_window_size", -1));
  if (call.Flag("is_causal")) require(key <= query);
  if (left >= 0) require(query - key <= left);
  if (right >= 0) require(key - query <= right);
  if (counts) require(key < counts);
  return visible;
}

/// What is added to the scores. Omitted if nothing is.
Expr ScoreBias(const Call& call, Expr q, Expr k) {
  Expr bias = call.Optional(kMask);
  if (bias) bias = bias.dtype() == DType::kBool ? Where(bias, q.Scalar(0), -INFINITY) : bias.As(q.dtype());
  if (bias && call.opset() >= 24) {
    // A mask may stop short of the last keys, and so hides them.
    const Expr missing = k.Length(2) - bias.Length(-1);
    const Expr pads = call.Vector({missing.Filled(bias.Rank() * 2 - 1, 0), missing});
    if (KnownNumber(missing) != 0) bias = Apply(Pad{}, {bias, pads, bias.Scalar(-INFINITY)});
  }
  const Expr visible = VisibleKeys(call, q.Length(2), k.Length(2));
  return visible ? Where(visible, bias ? bias : q.Scalar(0), -INFINITY) : bias;
}

/// The scores after each step: scaling, capping, the bias, and softmax.
Exprs ScoreStages(const Call& call, Expr scaled_queries, Expr k, Expr bias) {
  const Expr scores = Apply(MatMul{.transpose_b = true}, {scaled_queries, RepeatHeads(k, 1, scaled_queries.Length(1))});
  const float cap = call.Float("softcap", 0);
  const Expr capped = cap > 0 ? (scores / cap).Map(kTanh) * cap : scores;
  if (!bias) return {scores, capped, capped, Apply(Softmax{}, {capped})};
  const Expr biased = capped + bias;
  const Expr sees_nothing = Equal(biased.Reduced(ReduceKind::kMax, -1), -INFINITY);
  return {scores, capped, biased, Where(sees_nothing, 0, Apply(Softmax{}, {biased}))};
}

Values ImportAttention(const Call& call) {
  const bool packed = call[kQuery].rank() == 3;
  const auto by_head = [&](Expr x, std::string_view heads) {
    return packed ? SwapHeadsAndSequence(SplitHeads(x, call.Count(heads))) : x;
  };
  const auto after_past = [&](AttentionInput input, AttentionInput past) {
    const Expr x = by_head(call[input], "kv_num_heads");
    return call.Optional(past) ? Concatenate({call[past], x}, 2) : x;
  };
  const Expr q = by_head(call[kQuery], "q_num_heads");
  const Expr k = after_past(kKey, kPastKey);
  const Expr v = after_past(kValue, kPastValue);
  const Expr bias = ScoreBias(call, q, k);
  const Expr scale = call.Has("scale") ? q.Scalar(call.Float("scale", 1)) : InverseRoot(q.Length(3));

  const Expr y = Attend(call, {q, k, v}, bias, scale);
  Expr reported;
  if (call.Wants(3)) {
    const Exprs stages = ScoreStages(call, q * scale.As(q.dtype()), k, bias);
    const int64_t stage = call.Int("qk_matmul_output_mode", 0);
    if (stage < 0 || stage >= std::ssize(stages)) InvalidModel("there is no qk_matmul_output_mode {}", stage);
    reported = stages[stage];
  }
  return {packed ? MergeHeads(SwapHeadsAndSequence(y)) : y, k, v, reported};
}

Expr RotaryEmbedding(const Call& call) {
  const bool packed = call[0].rank() == 3;
  const Expr x = packed ? SplitHeads(call[0], call.Count("num_heads")) : call[0];
  const auto table = [&](size_t input) {
    return (call.Optional(3) ? call[input].Gathered(0, call[3]) : call[input]).Unsqueezed(packed ? 2 : 1);
  };
  const Expr width =
      call.Int("rotary_embedding_dim", 0) != 0 ? call.Vector(call.Count("rotary_embedding_dim")) : Expr();
  const Expr y = Rotation{table(1), table(2), width, call.Flag("interleaved")}(x);
  return packed ? MergeHeads(y) : y;
}

/// A scan over the tokens, with a state of [B, heads, key width, value width].
Values LinearAttention(const Call& call) {
  using Rule = std::pair<bool, bool>;
  const Rule rule = call.Choice<Rule>(
      "update_rule",
      {{"gated_delta", {true, true}}, {"linear", {false, false}}, {"gated", {true, false}}, {"delta", {false, true}}});
  const bool gated = rule.first;
  const bool delta = rule.second;
  const int64_t heads = call.Count(call.Int("v_num_heads", 0) != 0 ? "v_num_heads" : "kv_num_heads");
  const Expr output_heads = call.Vector(std::max(heads, call.Count("q_num_heads")));
  // Each of these is [T, B, heads, width].
  const auto by_token = [&](size_t input, int64_t count) {
    return SplitHeads(call[input].As(DType::kFloat32), count).Moved(1, 0);
  };
  const Expr q = RepeatHeads(by_token(0, call.Count("q_num_heads")), 2, output_heads);
  const Expr k = RepeatHeads(by_token(1, call.Count("kv_num_heads")), 2, call.Vector(heads));
  const Expr v = by_token(2, heads);
  Exprs scanned = {q.Unsqueezed(3), k.Unsqueezed(3), v.Unsqueezed(3)};
  if (gated) scanned.push_back(by_token(4, heads).Map(kExp).Unsqueezed(4));
  if (delta) scanned.push_back(call[5].As(DType::kFloat32).Moved(1, 0).Unsqueezed({3, 4}));

  const Expr past = call.Optional(3) ? call[3] : call[0].Filled({k.Lengths(1, 4), v.Length(3)}, 0);
  const Exprs results = BuildScan({past.As(DType::kFloat32)}, scanned, [&](Body& body, const Exprs& token) {
    const Expr key = token[2];
    const Expr decayed = gated ? token[0] * token[4] : token[0];
    const Expr news = delta ? token.back() * (token[3] - Apply(MatMul{}, {key, decayed})) : token[3];
    const Expr state = decayed + Apply(MatMul{.transpose_a = true}, {key, news});
    Exprs outputs = {state, Apply(MatMul{}, {token[1], RepeatHeads(state, 1, body.Capture(output_heads))})};
    if (call.Wants(2)) outputs.push_back(state);
    return outputs;
  });
  const Expr scale = call.Float("scale", 0) != 0 ? q.Scalar(call.Float("scale", 0)) : InverseRoot(q.Length(3));
  const Expr y = (results[1] * scale).Reshaped({q.Lengths(0, 2), output_heads * v.Length(3)}).Moved(0, 1);
  const Expr states = call.Wants(2) ? results[2].Reshaped({q.Length(0), past.Lengths()}).Moved(0, 1) : Expr();
  return {y.As(call[0].dtype()), results[0].As(past.dtype()), states ? states.As(past.dtype()) : states};
}

constexpr Operator kAttentionOperators[] = {
    {"Attention", ImportAttention, Precision::kFloat32},
    {"LinearAttention", LinearAttention},
    {"RotaryEmbedding", RotaryEmbedding, Precision::kFloat32},
    {"com.microsoft::GroupQueryAttention", GroupQueryAttention, Precision::kFloat32,
     "No attention sinks, quantized or sliding cache, query_seqlens or output of the scores"},
    {"com.microsoft::RotaryEmbedding", RotaryEmbeddingByPositions, Precision::kFloat32, "No packed batches"},
};

}  // namespace

Expr SplitHeads(Expr x, int64_t heads) {
  RequireRank(x, 3, "an input");
  return x.Reshaped({x.Lengths(0, 2), heads, x.Length(2) / static_cast<double>(heads)});
}

Expr MergeHeads(Expr x) { return x.Reshaped({x.Lengths(0, 2), x.Length(2) * x.Length(3)}); }

Expr Attend(const Call& call, const Exprs& queries_keys_values, Expr bias, Expr scale) {
  const Expr q = queries_keys_values[0];
  const Expr k = queries_keys_values[1];
  const Expr v = queries_keys_values[2].As(q.dtype());
  if (scale.constant() && call.Float("softcap", 0) <= 0) {
    return Apply(Attention{static_cast<float>(*KnownNumber(scale))}, {q, k, v, bias});
  }
  const Expr shares = ScoreStages(call, q * scale.As(q.dtype()), k, bias).back();
  return Apply(MatMul{}, {shares, RepeatHeads(v, 1, q.Length(1))});
}

Expr Rotation::operator()(Expr x) const {
  const Expr turning = width ? width : x.Length(3);
  const Expr real = interleaved ? x.Sliced(3, 0, turning, 2) : x.Sliced(3, 0, turning / 2);
  const Expr imaginary = interleaved ? x.Sliced(3, 1, turning, 2) : x.Sliced(3, turning / 2, turning);
  const Expr first = cos * real - sin * imaginary;
  const Expr second = sin * real + cos * imaginary;
  Exprs parts = {first, second};
  if (interleaved) {
    parts = {Concatenate({first.Unsqueezed(4), second.Unsqueezed(4)}, 4).Reshaped({x.Lengths(0, 3), turning})};
  }
  if (width && KnownNumber(x.Length(3) - width) != 0) parts.push_back(x.Sliced(3, width, kToEnd));
  return Concatenate(parts, 3);
}

Family AttentionOperators() { return {"Attention", kAttentionOperators}; }

}  // namespace triga::onnx
