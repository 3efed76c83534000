#include "drivers/rknn/product.h"

#include <algorithm>
#include <bit>
#include <exception>

#include "base/rounding.h"

namespace triga::rknn {
namespace {

/// Each M needs contexts of its own. So rows that are copied anyway go in batches, padded to a few lengths.
constexpr int64_t kMostBatchRows = 512;
constexpr int64_t kBatchRowStep = 64;
constexpr int64_t kMostRowsInPlace = 4096;
constexpr size_t kSumBytes = 4;

int64_t PaddedRows(int64_t rows) {
  return rows < kBatchRowStep ? std::bit_ceil<uint64_t>(rows) : RoundUp(rows, kBatchRowStep);
}

Placed Place(const Matrix& matrix, int64_t rows, int64_t columns) {
  const Extent extent{1, 1, rows, columns};
  return {matrix.width == 0 ? Layout::ChannelsLast(matrix.encoding, extent)
                            : Layout::Blocked(matrix.encoding, extent, matrix.width),
          matrix.operand.data};
}

Encoding SumEncoding(abi::ProductType type) {
  return {type == abi::ProductType::kInt8ToInt32 ? DType::kInt32 : DType::kFloat32};
}

/// The matrix's own memory, if it is there as the NPU would have it.
std::optional<Piece> NativePiece(Npu& npu, const Matrix& matrix, const Matrix& native, int64_t rows, int64_t columns) {
  if (rows > kMostRowsInPlace || columns % kProductMultiple != 0 ||
      !AreAlike(Place(matrix, rows, columns).layout, Place(native, rows, columns).layout, {1, 1, rows, columns})) {
    return std::nullopt;
  }
  const std::optional<Piece> piece = matrix.operand.InPlace(matrix.operand.piece.bytes, true);
  return piece && npu.views().Find(npu.anchor(), *piece).memory ? piece : std::nullopt;
}

}  // namespace

/// One batch of rows through the NPU.
class Product::Pass {
 public:
  /// A or C, or a batch of its rows.
  struct Side {
    Placed placed;
    std::optional<Piece> in_place;
  };

  Pass(const Product& product, const Side& a, const Side& c, int64_t rows)
      : product_(product),
        definition_(product.definition_),
        weights_(product.weights_),
        npu_(product.device_.npu()),
        tiling_(*npu_.TilingOf(definition_.type)),
        a_(a),
        c_(c),
        rows_(rows),
        padded_rows_(a.in_place || c.in_place ? rows : PaddedRows(rows)) {}

  void Run() {
    const size_t a_bytes = a_.in_place ? 0 : BytesOfA(RoundUp(definition_.depth, kPieceAlignment));
    // Each thread has room for the partial sums of one share of the columns.
    const size_t sum_bytes = c_.in_place ? 0 : weights_.depths().size() * BytesOfC(weights_.columns().front().padded);
    ThreadPool& threads = npu_.threads();
    const size_t needed = a_bytes + threads.size() * sum_bytes;
    const std::shared_ptr<Memory> work = needed == 0 ? nullptr : npu_.BorrowMemory(needed);
    const Piece a = a_.in_place ? *a_.in_place : PackA({work.get(), 0, a_bytes});

    std::exception_ptr failures[kMostCores];
    threads.For(std::ssize(weights_.columns()), [&](int64_t share, int thread) {
      try {
        MultiplyShare(share, a, {work.get(), a_bytes + thread * sum_bytes});
      } catch (...) {
        failures[thread] = std::current_exception();
      }
    });
    for (const std::exception_ptr& failure : failures) {
      if (failure) std::rethrow_exception(failure);
    }
  }

 private:
  size_t BytesOfA(int64_t depth) const { return padded_rows_ * depth * SizeOf(definition_.a.dtype); }
  size_t BytesOfC(int64_t columns) const { return padded_rows_ * columns * kSumBytes; }

  Piece PackA(const Piece& piece) const {
    std::byte* const data = piece.memory->data();
    // The padding meets zeros of B, but must be no NaN.
    const size_t whole_slabs = BytesOfA(definition_.depth / tiling_.a * tiling_.a);
    std::fill(data + whole_slabs, data + piece.bytes, std::byte{0});
    Convert(a_.placed, Place({{data}, definition_.a, tiling_.a}, padded_rows_, definition_.depth),
            {1, 1, rows_, definition_.depth});
    return piece;
  }

  void MultiplyShare(size_t share, const Piece& a, const Piece& sums) const {
    const Span columns = weights_.columns()[share];
    Piece c = c_.in_place ? Piece{c_.in_place->memory, c_.in_place->offset + BytesOfC(columns.start)} : sums;
    c.bytes = BytesOfC(columns.padded);
    {
      // A share keeps to one core if it can, where its B is still bound.
      const Cores::Loan core(npu_.cores(), product_.device_.product_masks, share, product_.priority_);
      for (size_t part = 0; part < weights_.depths().size(); ++part, c.offset += c.bytes) {
        const Span depth = weights_.depths()[part];
        npu_.MultiplierOn(core, {definition_.type, padded_rows_, depth.padded, columns.padded})
            .Run({a.memory, a.offset + BytesOfA(depth.start), BytesOfA(depth.padded)}, weights_.tile(part, share), c);
      }
    }
    if (c_.in_place) return;
    const Matrix native{{sums.memory->data() + sums.offset}, SumEncoding(definition_.type), tiling_.c};
    Finish(Place(native, padded_rows_, columns.padded), columns);
  }

  /// Adds up the partial sums, which follow one another from `sums` on, and ends them into C.
  void Finish(const Placed& sums, Span columns) const {
    double totals[Axis::kWidestBlock];
    double terms[Axis::kWidestBlock];
    for (int64_t done = 0; done < columns.length; done += Axis::kWidestBlock) {
      const std::span line(totals, std::min(Axis::kWidestBlock, columns.length - done));
      for (int64_t row = 0; row < rows_; ++row) {
        const std::byte* partial = sums.From({0, 0, row, done}).data;
        ReadLine(partial, sums.layout.encoding, sums.layout.axes[3], line);
        for (size_t part = 1; part < weights_.depths().size(); ++part) {
          ReadLine(partial + part * BytesOfC(columns.padded), sums.layout.encoding, sums.layout.axes[3],
                   {terms, line.size()});
          std::ranges::transform(line, terms, totals, std::plus());
        }
        End(line, columns.start + done);
        const Placed target = c_.placed.From({0, 0, row, columns.start + done});
        WriteLine(line, target.data, target.layout.encoding, target.layout.axes[3]);
      }
    }
  }

  void End(std::span<double> line, int64_t first_column) const {
    const Ending& ending = definition_.ending;
    for (size_t index = 0; index < line.size() && !ending.scales.empty(); ++index) {
      line[index] = line[index] * ending.scales[first_column + index] + ending.offsets[first_column + index];
    }
    if (!ending.activation.identity()) std::ranges::transform(line, line.begin(), ending.activation);
  }

  const Product& product_;
  const ProductDefinition& definition_;
  const Weights& weights_;
  Npu& npu_;
  const Tiling& tiling_;
  Side a_;
  Side c_;
  int64_t rows_;
  int64_t padded_rows_;
};

void Product::Run(triga_driver_call& call, const Matrix& a, const Matrix& c, int64_t rows) const {
  if (rows == 0) return;
  Npu& npu = device_.npu();
  const Tiling& tiling = *npu.TilingOf(definition_.type);
  const Pass::Side left{Place(a, rows, definition_.depth),
                        NativePiece(npu, a, {{}, definition_.a, tiling.a}, rows, definition_.depth)};
  Pass::Side result{Place(c, rows, definition_.columns)};
  if (weights_.depths().size() == 1 && definition_.ending.empty()) {
    result.in_place = NativePiece(npu, c, {{}, SumEncoding(definition_.type), tiling.c}, rows, definition_.columns);
  }
  const int64_t batch = left.in_place || result.in_place ? rows : kMostBatchRows;
  for (int64_t row = 0; row < rows; row += batch) {
    CheckCancellation(call);
    Pass(*this, {left.placed.From({0, 0, row, 0}), left.in_place},
         {result.placed.From({0, 0, row, 0}), result.in_place}, std::min(batch, rows - row))
        .Run();
  }
}

}  // namespace triga::rknn
