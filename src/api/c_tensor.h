#pragma once

#include "ir/tensor.h"
#include "triga/core.h"

namespace triga {

/// The size is 0 where the view has no data.
triga_tensor ToC(const TensorView& view);

/// A caller's type and shape, without the data. Throws kInvalidArgument if they make no sense.
TensorView TypeFromC(const triga_tensor& tensor);

/// The same with the data, which must be of the shape's size.
TensorView FromC(const triga_tensor& tensor);

}  // namespace triga
