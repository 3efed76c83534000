#include <cstring>
#include <span>

#include "arrays.h"
#include "callbacks.h"

namespace triga::python {
namespace {

template <class T>
nb::object Numbers(const triga_custom_attribute& attribute, bool as_list) {
  nb::list list;
  for (const T value : std::span(static_cast<const T*>(attribute.values), attribute.count)) list.append(value);
  return as_list ? nb::object(list) : nb::object(list[0]);
}

nb::object ValueOf(const triga_custom_attribute& attribute) {
  switch (attribute.kind) {
    case TRIGA_CUSTOM_INT:
    case TRIGA_CUSTOM_INTS:
      return Numbers<int64_t>(attribute, attribute.kind == TRIGA_CUSTOM_INTS);
    case TRIGA_CUSTOM_FLOAT:
    case TRIGA_CUSTOM_FLOATS:
      return Numbers<float>(attribute, attribute.kind == TRIGA_CUSTOM_FLOATS);
    case TRIGA_CUSTOM_STRING:
      break;
  }
  return nb::bytes(attribute.values, attribute.count);
}

nb::dict AttributesOf(const triga_custom_node& node) {
  nb::dict attributes;
  for (const triga_custom_attribute& attribute : std::span(node.attributes, node.attribute_count)) {
    attributes[Text(attribute.name)] = ValueOf(attribute);
  }
  return attributes;
}

/// Copies, since Python code may keep what it is given.
nb::list ArraysOf(const Tensor* tensors, size_t count) {
  nb::list arrays;
  for (const Tensor& tensor : std::span(tensors, count)) {
    arrays.append(tensor.dtype == TRIGA_NO_DTYPE ? nb::object(nb::none()) : CopyToArray(tensor));
  }
  return arrays;
}

triga_dtype DTypeNamed(const std::string& name) {
  triga_dtype dtype = TRIGA_FLOAT32;
  while (triga_dtype_name(dtype) != nullptr && name != triga_dtype_name(dtype)) ++dtype;
  if (triga_dtype_name(dtype) == nullptr) throw Error(TRIGA_INVALID_ARGUMENT, "Triga has no type " + name);
  return dtype;
}

const char* Infer(void* adapter, const triga_custom_node* node, const Tensor* inputs, Tensor* outputs) {
  return CallPython([&] {
    const nb::object types =
        Object(adapter).attr("infer")(AttributesOf(*node), ArraysOf(inputs, node->input_count), node->output_count);
    for (size_t index = 0; index < node->output_count; ++index) {
      const nb::tuple shape(types[index][1]);
      outputs[index] = {DTypeNamed(Bytes(types[index][0])), static_cast<int32_t>(shape.size())};
      for (size_t axis = 0; axis < shape.size() && axis < TRIGA_MAX_RANK; ++axis) {
        outputs[index].shape[axis] = nb::cast<int64_t>(shape[axis]);
      }
    }
  });
}

const char* Create(void* adapter, const triga_custom_node* node, void** state) {
  return CallPython([&] { *state = Object(adapter).attr("create")(AttributesOf(*node)).release().ptr(); });
}

void Store(nb::handle result, const Tensor& output) {
  const BorrowedTensor borrowed(result, output.dtype, "its result");
  const Tensor& given = borrowed.tensor();
  if (given.dtype != output.dtype || given.rank != output.rank ||
      !std::equal(given.shape, given.shape + given.rank, output.shape)) {
    throw Error(TRIGA_INVALID_ARGUMENT, "run returned an array of another type or shape than infer gave");
  }
  std::memcpy(output.data, given.data, output.size);
}

const char* Run(void* kernel, const triga_custom_node* node, const Tensor* inputs, const Tensor* outputs) {
  return CallPython([&] {
    const nb::object results = Object(kernel)(ArraysOf(inputs, node->input_count), node->output_count);
    for (size_t index = 0; index < node->output_count; ++index) Store(nb::object(results[index]), outputs[index]);
  });
}

void Destroy(void* kernel) {
  const nb::gil_scoped_acquire gil;
  Object(kernel).dec_ref();
}

}  // namespace

void AddCustomOp(Options& options, nb::handle adapter) {
  const std::string name = Bytes(adapter.attr("name"));
  options.AddCustomOp({sizeof(triga_custom_op), name.c_str(), adapter.ptr(), Infer, Create, Run, Destroy});
}

}  // namespace triga::python
