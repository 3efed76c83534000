#include <span>

#include "module.h"

namespace triga::python {
namespace {

template <class T>
nb::tuple TupleOf(const T* values, size_t count) {
  nb::list list;
  for (const T value : std::span(values, count)) list.append(value);
  return nb::tuple(list);
}

/// (name, dtype, lengths or None, axis names, (scales, zero points, axis) or None) for each.
nb::list Describe(const std::vector<const triga_tensor_info*>& infos) {
  nb::list rows;
  for (const triga_tensor_info* info : infos) {
    const size_t rank = info->rank < 0 ? 0 : info->rank;
    const nb::object lengths = info->rank < 0 ? nb::object(nb::none()) : TupleOf(info->shape, rank);
    const nb::object quantization =
        info->scale_count == 0 ? nb::object(nb::none())
                               : nb::make_tuple(TupleOf(info->scales, info->scale_count),
                                                TupleOf(info->zero_points, info->scale_count), info->quantized_axis);
    rows.append(nb::make_tuple(Text(info->name), triga_dtype_name(info->dtype), lengths,
                               Texts(std::span(info->axis_names, rank)), quantization));
  }
  return rows;
}

nb::list Placement(const Session& session) {
  // A region that is being prepared again holds a lock, and may log, which needs the GIL.
  const std::vector<Region> regions = [&] {
    const nb::gil_scoped_release released;
    return session.Placement();
  }();
  nb::list rows;
  for (const Region& region : regions) {
    rows.append(nb::make_tuple(Text(region.device), Texts(region.nodes), Text(region.reason)));
  }
  return rows;
}

nb::dict Metadata(const Session& session) {
  nb::dict metadata;
  for (const auto& [key, value] : session.Metadata()) metadata[Text(key)] = Text(value);
  return metadata;
}

Session Open(const Options& options, nb::handle path) {
  const std::string bytes = Bytes(path);
  const nb::gil_scoped_release released;
  return Session(bytes, options);
}

Session OpenMemory(const Options& options, const nb::bytes& model) {
  const std::string_view bytes(model.c_str(), model.size());
  const nb::gil_scoped_release released;
  return {bytes.data(), bytes.size(), options};
}

}  // namespace

void BindSession(nb::module_& module) {
  // The options hold the custom operators that Python computes.
  const nb::keep_alive<0, 1> keep_options;
  nb::class_<Session>(module, "Session")
      .def_static("open", Open, keep_options)
      .def_static("open_memory", OpenMemory, keep_options)
      .def("inputs", [](const Session& self) { return Describe(self.Inputs()); })
      .def("outputs", [](const Session& self) { return Describe(self.Outputs()); })
      .def("labels", [](const Session& self) { return Texts(self.Labels()); })
      .def("has_state", [](const Session& self) { return self.HasState(); })
      .def("metadata", Metadata)
      .def("placement", Placement);
}

}  // namespace triga::python
