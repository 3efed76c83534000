#include <algorithm>
#include <cstring>

#include "drivers/rknn/stand_in/board.h"

namespace stand_in {
namespace {

constexpr int kMostColumns = 4096;

struct ProductContext : Context {
  abi::Product product;
  abi::Matrices matrices;
  std::vector<std::byte> a;  ///< As they were on the device when they were bound.
  std::vector<std::byte> b;
  std::weak_ptr<Mapping> bound[3];
};

abi::Matrix DescribeMatrix(char name, std::initializer_list<uint32_t> dims, abi::Type type, uint32_t element_bytes) {
  abi::Matrix matrix{.name = {name}, .bytes = element_bytes, .type = type};
  for (const uint32_t length : dims) matrix.bytes *= matrix.dims[matrix.rank++] = length;
  return matrix;
}

abi::Matrices DescribeMatrices(const abi::Product& product) {
  const bool bytes = product.type == abi::ProductType::kInt8ToInt32;
  const uint32_t size = bytes ? 1 : 2;
  const abi::Type type = bytes ? abi::Type::kInt8 : abi::Type::kFloat16;
  const uint32_t m = product.m, k = product.k, n = product.n;
  const uint32_t slab = TheChip().block_bytes / size;
  const uint32_t columns = TheChip().b_columns / size;
  const uint32_t depth = bytes ? 32 : TheChip().b_depth;
  return {DescribeMatrix('A', {k / slab, m, slab}, type, size),
          DescribeMatrix('B', {n / columns, k / depth, columns, depth}, type, size),
          DescribeMatrix('C', {n / 4, m, 4}, bytes ? abi::Type::kInt32 : abi::Type::kFloat32, 4)};
}

template <class Factor, class Sum>
void Multiply(const ProductContext& context, std::span<std::byte> result) {
  const auto* a = reinterpret_cast<const Factor*>(context.a.data());
  const auto* b = reinterpret_cast<const Factor*>(context.b.data());
  const size_t rows = context.product.m, depth = context.product.k, columns = context.product.n;
  const size_t slab = context.matrices.a.dims[2], p = context.matrices.b.dims[2], q = context.matrices.b.dims[3];
  std::vector<Sum> left(rows * depth);
  for (size_t m = 0; m < rows; ++m) {
    for (size_t k = 0; k < depth; ++k) left[m * depth + k] = a[(k / slab * rows + m) * slab + k % slab];
  }
  std::vector<Sum> column(depth);
  for (size_t n = 0; n < columns; ++n) {
    for (size_t k = 0; k < depth; k += q)
      std::copy_n(b + ((n / p * (depth / q) + k / q) * p + n % p) * q, q, &column[k]);
    for (size_t m = 0; m < rows; ++m) {
      Sum sum = 0;
      for (size_t k = 0; k < depth; ++k) sum += left[m * depth + k] * column[k];
      std::memcpy(&result[((n / 4 * rows + m) * 4 + n % 4) * sizeof sum], &sum, sizeof sum);
    }
  }
}

}  // namespace

STAND_IN_EXPORT int rknn_matmul_create(abi::Handle* handle, abi::Product* product, abi::Matrices* matrices) {
  return Serve("matmul_create", 0, Effect::kAllocates, [&](Context*) {
    const bool bytes = product->type == abi::ProductType::kInt8ToInt32;
    Require(bytes || product->type == abi::ProductType::kFloat16ToFloat32, "the type must be one that all chips have");
    if (bytes && !TheChip().multiplies_int8) throw Refusal{abi::kInvalidParameter};
    const abi::Product plain{product->m,         product->k, product->n,        product->type,
                             abi::kNativeLayout, 0,          abi::kNativeLayout};
    Require(std::memcmp(product, &plain, sizeof plain) == 0, "the layouts must be native, and all else zero");
    Require(plain.m > 0 && plain.k > 0 && plain.n > 0, "a product must not be empty");
    Require(plain.k % 32 == 0 && plain.n % TheChip().b_columns == 0, "K and N must be aligned");
    Require(plain.k <= TheChip().most_depth && plain.n <= kMostColumns, "K and N must be within their limits");
    auto context = std::make_unique<ProductContext>();
    context->product = plain;
    *matrices = context->matrices = DescribeMatrices(plain);
    *handle = AddContext(std::move(context));
  });
}

STAND_IN_EXPORT int rknn_matmul_set_core_mask(abi::Handle handle, uint32_t mask) {
  return Serve("matmul_set_core_mask", handle, Effect::kNone,
               [&](Context* context) { As<ProductContext>(context).SetCores(mask, false); });
}

STAND_IN_EXPORT int rknn_matmul_set_io_mem(abi::Handle handle, abi::Memory* memory, abi::Matrix* matrix) {
  return Serve("matmul_set_io_mem", handle, Effect::kNone, [&](Context* any) {
    ProductContext& context = As<ProductContext>(any);
    const std::shared_ptr<Mapping> mapping = context.Find(memory);
    const size_t which = matrix->name[0] - 'A';
    const abi::Matrix* const described[] = {&context.matrices.a, &context.matrices.b, &context.matrices.c};
    Require(which < 3 && std::memcmp(matrix, described[which], sizeof *matrix) == 0, "a matrix must be as described");
    Require(memory->bytes >= matrix->bytes, "the memory must hold the matrix");
    context.bound[which] = mapping;
    if (which < 2) (which == 0 ? context.a : context.b).assign(mapping->device().begin(), mapping->device().end());
    Journal(fmt::format("bind matrix={} inode={}", matrix->name, mapping->buffer->inode));
  });
}

STAND_IN_EXPORT int rknn_matmul_run(abi::Handle handle) {
  return Serve("matmul_run", handle, Effect::kRuns, [&](Context* any) {
    const ProductContext& context = As<ProductContext>(any);
    Require(std::ranges::none_of(context.bound, &std::weak_ptr<Mapping>::expired), "A, B and C must be bound");
    const std::span<std::byte> result = context.bound[2].lock()->DeviceIfClean();
    const bool bytes = context.product.type == abi::ProductType::kInt8ToInt32;
    (bytes ? Multiply<int8_t, int32_t> : Multiply<Float16, float>)(context, result);
    Journal(fmt::format("multiply type={} m={} k={} n={} cores={}", bytes ? "int8" : "float16", context.product.m,
                        context.product.k, context.product.n, context.cores));
  });
}

STAND_IN_EXPORT int rknn_matmul_destroy(abi::Handle handle) {
  return Serve("matmul_destroy", handle, Effect::kAllocates, [&](Context* context) {
    As<ProductContext>(context);
    RemoveContext(handle);
  });
}

}  // namespace stand_in
