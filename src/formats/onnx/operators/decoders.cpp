#include <cmath>

#include "base/checked.h"
#include "formats/onnx/operators/attention.h"
#include "ir/ops/append.h"
#include "ir/ops/normalization.h"

// The attention of ONNX Runtime's language models. What is computed from lengths alone is the same in each layer, so
// the passes leave one copy of it.
namespace triga::onnx {
namespace {

class GroupedAttention {
 public:
  explicit GroupedAttention(const Call& call)
      : call_(call),
        heads_(call.Count("num_heads")),
        groups_(call.Count("kv_num_heads")),
        tokens_(call[kQueries].Length(1)),
        total_(call[kTotal].As(DType::kInt64).Reshaped({1})),
        counts_(call[kLastPositions].As(DType::kInt64).Reshaped({-1, 1}) + 1),
        // A first prompt may be padded at its end, and so be longer than its count.
        starts_(Max(counts_ - tokens_, 0)),
        places_(starts_ + Iota(tokens_)) {}

  Values Import() const {
    RefuseVariants();
    const Exprs split = Split();
    const Expr q = SwapHeadsAndSequence(split[0]);
    const Expr k = AfterPast(SwapHeadsAndSequence(split[1]), kPastKeys);
    const Expr v = AfterPast(SwapHeadsAndSequence(split[2]), kPastValues);
    const float given = call_.Float("scale", 0);
    const Expr scale = given != 0 ? q.Scalar(given) : InverseRoot(q.Length(3));
    const Expr y = Attend(call_, {q, k.Sliced(2, 0, total_), v.Sliced(2, 0, total_)}, Bias(), scale);
    return {SwapHeadsAndSequence(y).Reshaped({call_[kQueries].Lengths(0, 2), q.Length(1) * v.Length(3)}), k, v};
  }

 private:
  enum Input : uint8_t {
    kQueries,
    kKeys,
    kValues,
    kPastKeys,
    kPastValues,
    kLastPositions,
    kTotal,
    kCosines,
    kSines,
    kPositions,
    kBias,
    kHeadSink,
    kKeyScale,
    kValueScale,
    kQueryNorm,
    kKeyNorm,
    kQueryCounts,
  };

  void RefuseVariants() const {
    if (call_.Optional(kHeadSink) || call_.Int("smooth_softmax", 0) == 1)
      Unsupported("attention sinks are not supported");
    if (call_.Optional(kKeyScale) || call_.Optional(kValueScale)) Unsupported("a quantized cache is not supported");
    if (call_.Flag("sliding_window_cache")) Unsupported("sliding_window_cache is not supported");
    if (call_.Optional(kQueryCounts)) Unsupported("query_seqlens is not supported");
    if (call_.Wants(3)) Unsupported("the scores cannot be an output");
  }

  /// The queries, keys and values as [B, S, heads, D], ready to be multiplied.
  Exprs Split() const {
    if (call_.Optional(kKeys)) {
      return Embedded({SplitHeads(call_[kQueries], heads_), SplitHeads(call_[kKeys], groups_),
                       SplitHeads(call_[kValues], groups_)});
    }
    const int64_t first_value = CheckedAdd(heads_, groups_);
    const Expr all = SplitHeads(call_[kQueries], CheckedAdd(first_value, groups_));
    const Expr v = all.Sliced(2, first_value, kToEnd);
    if (call_.Optional(kQueryNorm)) return Embedded({all.Sliced(2, 0, heads_), all.Sliced(2, heads_, first_value), v});
    const Expr both = Rotated(all.Sliced(2, 0, first_value));
    return {both.Sliced(2, 0, heads_), both.Sliced(2, heads_, kToEnd), v};
  }

  Exprs Embedded(const Exprs& split) const {
    const auto normalized = [&](Expr x, Input weights, std::string_view epsilon) {
      if (!call_.Optional(weights)) return x;
      return Apply(Normalize{{-1}, call_.Float(epsilon, call_.Float("qk_norm_epsilon", 1e-6f)), false},
                   {x, call_[weights]});
    };
    return {Rotated(normalized(split[0], kQueryNorm, "q_norm_epsilon")),
            Rotated(normalized(split[1], kKeyNorm, "k_norm_epsilon")), split[2]};
  }

  Expr Rotated(Expr x) const {
    if (!call_.Flag("do_rotary")) return x;
    const Expr positions = call_.Optional(kPositions) ? call_[kPositions] : places_;
    const auto table = [&](Input input) { return call_[input].Gathered(0, positions).Unsqueezed(2); };
    return Rotation{table(kCosines), table(kSines), call_[kCosines].Length(1) * 2, call_.Flag("rotary_interleaved")}(x);
  }

  Expr AfterPast(Expr rows, Input past) const {
    const Expr earlier = call_.Optional(past) ? call_[past] : rows.Sliced(2, 0, 0);
    return Apply(Append{}, {earlier, rows, starts_.Squeezed(1), total_});
  }

  Expr Bias() const {
    const Expr key = Iota(total_);
    const Expr query = places_.Unsqueezed({1, 3});
    Expr visible = call_.Flag("causal", true) ? key <= query : key < counts_.Unsqueezed({1, 3});
    const auto window = static_cast<double>(call_.Int("local_window_size", -1));
    if (window > 0) visible = visible & (key > query - window);
    return Where(visible, call_.Optional(kBias) ? call_[kBias] : call_[kQueries].Scalar(0), -INFINITY);
  }

  const Call& call_;
  int64_t heads_;
  int64_t groups_;
  Expr tokens_;  ///< The new ones.
  Expr total_;   ///< With the past, in the longest sequence.
  Expr counts_;  ///< The same for each sequence, as [B, 1].
  Expr starts_;  ///< [B, 1]
  Expr places_;  ///< Of the new tokens, as [B, S].
};

}  // namespace

Values GroupQueryAttention(const Call& call) { return GroupedAttention(call).Import(); }

/// (x, positions, cos, sin), where one position is that of the first token.
Expr RotaryEmbeddingByPositions(const Call& call) {
  if (call.Flag("is_packed_batching")) Unsupported("is_packed_batching is not supported");
  const bool packed = call[0].rank() == 3;
  const Expr width = call[2].Length(1) * 2;
  Expr x = call[0];
  if (packed && call.Int("num_heads", 0) != 0) {
    x = SplitHeads(x, call.Count("num_heads"));
  } else if (packed) {
    x = x.Reshaped({x.Lengths(0, 2), x.Length(2) / width, width});
  }
  const Expr positions =
      call[1].rank() == 2 ? call[1] : (call[1].Reshaped({1}) + Iota(x.Length(packed ? 1 : 2))).Unsqueezed(0);
  const auto table = [&](size_t input) { return call[input].Gathered(0, positions).Unsqueezed(packed ? 2 : 1); };
  const Expr turning =
      call.Int("rotary_embedding_dim", 0) != 0 ? call.Vector(call.Count("rotary_embedding_dim")) : Expr();
  const Expr y = Rotation{table(2), table(3), turning, call.Flag("interleaved")}(x);
  return packed ? y.Reshaped(call[0].Lengths()) : y;
}

}  // namespace triga::onnx
