#include "drivers/cpu/kernels/vector.h"

namespace triga::cpu::TRIGA_ISA {

void AddAll(Kernels& kernels) {
  AddProduct(kernels);
  AddIntegerProduct(kernels);
  AddDepthwise(kernels);
  AddWinograd(kernels);
  AddIntegerWinograd(kernels);
  AddElementwise(kernels);
  AddConversions(kernels);
  AddPooling(kernels);
  AddNormalization(kernels);
  AddAttention(kernels);
  AddCells(kernels);
}

}  // namespace triga::cpu::TRIGA_ISA
