#include "api/matmul.h"

#include "api/c/boundary.h"
#include "api/c/handles.h"
#include "api/c_tensor.h"

using triga::Given;
using triga::Guard;

struct triga_matmul {
  triga::MatrixProduct product;
  std::string device;
};

namespace {

triga::TensorView MatrixFromC(const triga_tensor* tensor, const char* name) {
  Given(tensor, name);
  try {
    return triga::FromC(*tensor);
  } catch (const triga::Error& error) {
    throw error.At(fmt::format("`{}`", name));
  }
}

triga_tensor DescriptionToC(const triga::TensorView& view) {
  triga_tensor tensor = triga::ToC(view);
  tensor.size = view.bytes();
  return tensor;
}

}  // namespace

triga_status triga_matmul_create(const triga_options* options, triga_matmul_layout layout, triga_matmul** matmul) {
  return triga::Create(matmul, "matmul", [&] {
    if (layout != TRIGA_MATMUL_ROWS && layout != TRIGA_MATMUL_NATIVE) {
      triga::InvalidArgument("{} is no triga_matmul_layout", layout);
    }
    return new triga_matmul{{triga::OptionsOrDefaults(options), layout == TRIGA_MATMUL_NATIVE}};
  });
}

void triga_matmul_destroy(triga_matmul* matmul) { delete matmul; }

triga_status triga_matmul_set_b(triga_matmul* matmul, const triga_tensor* b) {
  return Guard([&] { Given(matmul, "matmul")->product.SetB({MatrixFromC(b, "b")}); });
}

triga_status triga_matmul_set_b_int4(triga_matmul* matmul, const triga_tensor* b, const triga_tensor* scales,
                                     int64_t block) {
  return Guard(
      [&] { Given(matmul, "matmul")->product.SetB({MatrixFromC(b, "b"), MatrixFromC(scales, "scales"), block}); });
}

triga_status triga_matmul_describe(const triga_matmul* matmul, int64_t rows, triga_tensor* a, triga_tensor* c) {
  return Guard([&] {
    const triga::MatrixProduct::Operands operands = Given(matmul, "matmul")->product.Describe(rows);
    *Given(a, "a") = DescriptionToC(operands.a);
    *Given(c, "c") = DescriptionToC(operands.c);
  });
}

triga_status triga_matmul_allocate(triga_matmul* matmul, size_t size, triga_buffer** buffer) {
  return triga::Create(buffer, "buffer",
                       [&] { return new triga_buffer{Given(matmul, "matmul")->product.Allocate(size)}; });
}

triga_status triga_matmul_add_buffer(triga_matmul* matmul, const triga_buffer* buffer) {
  return Guard([&] { Given(matmul, "matmul")->product.AddBuffer(Given(buffer, "buffer")->buffer); });
}

triga_status triga_matmul_run(triga_matmul* matmul, const triga_tensor* a, const triga_tensor* c) {
  return Guard([&] { Given(matmul, "matmul")->product.Run(MatrixFromC(a, "a"), MatrixFromC(c, "c")); });
}

triga_status triga_matmul_device(triga_matmul* matmul, const char** name) {
  return Guard([&] {
    std::string& device = Given(matmul, "matmul")->device;
    device = matmul->product.DeviceName();
    *Given(name, "name") = device.c_str();
  });
}
