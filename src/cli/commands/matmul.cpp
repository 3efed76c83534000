#include "api/matmul.h"

#include <algorithm>
#include <cstring>

#include "base/clock.h"
#include "base/error.h"
#include "base/percentile.h"
#include "base/rounding.h"
#include "cli/commands.h"
#include "cli/model_arguments.h"
#include "cli/support/table.h"
#include "cli/support/terminal.h"

namespace triga::cli {
namespace {

struct ProductSize {
  double operations() const { return 2.0 * static_cast<double>(m) * static_cast<double>(k) * static_cast<double>(n); }

  int64_t m;
  int64_t k;
  int64_t n;
};

struct ProductType {
  const char* name;
  DType dtype;  ///< Of B.
  int64_t block = 0;
};

constexpr ProductType kProductTypes[] = {
    {"float32", DType::kFloat32}, {"float16", DType::kFloat16}, {"int8", DType::kInt8}, {"int4", DType::kInt8, 32}};

struct ProductTimes {
  ProductSize size;
  std::map<std::string, double> seconds;  ///< By device, without those that failed.

  /// Empty if all have failed.
  std::string Fastest() const {
    const auto best = std::ranges::min_element(seconds, {}, [](const auto& entry) { return entry.second; });
    return best == seconds.end() ? "" : best->first;
  }
};

std::vector<ProductSize> UsualProductSizes() {
  std::vector<ProductSize> sizes;
  for (const int64_t rows : {1, 16, 256}) {
    for (int64_t side = 64; side <= 4096; side *= 2) sizes.push_back({rows, side, side});
  }
  return sizes;
}

/// Fills with ordinary numbers: neither zeros nor subnormal, either of which can change a processor's speed.
const TensorView& Filled(const TensorView& tensor) {
  std::memset(tensor.data, IsFloat(tensor.dtype) ? 0x3c : 3, tensor.bytes());
  return tensor;
}

void SetMadeUpB(MatrixProduct& product, const ProductType& type, ProductSize size) {
  const Array values(type.dtype, {size.k, size.n});
  if (type.block == 0) return product.SetB({Filled(values.view())});
  const Array scales(DType::kFloat32, {CeilDiv(size.k, type.block), size.n});
  product.SetB({Filled(values.view()), Filled(scales.view()), type.block});
}

/// The median of the runs in `seconds`, after one that compiles and tunes. A and C lie in the device's memory.
double TimeProduct(MatrixProduct& product, int64_t rows, double seconds) {
  auto [a, c] = product.Describe(rows);
  const std::shared_ptr<Buffer> a_buffer = product.Allocate(a.bytes());
  const std::shared_ptr<Buffer> c_buffer = product.Allocate(c.bytes());
  a.data = a_buffer->data();
  c.data = c_buffer->data();
  product.Run(Filled(a), c);
  std::vector<double> times;
  for (const double end = Now() + seconds; times.empty() || Now() < end;) {
    const double start = Now();
    product.Run(a, c);
    times.push_back(Now() - start);
  }
  return Median(std::move(times));
}

/// The rows at which, for one M and growing B, another device becomes the fastest.
std::vector<ProductTimes> FindWins(const std::vector<ProductTimes>& rows) {
  std::vector<ProductTimes> wins;
  for (const ProductTimes& row : rows) {
    const bool same = !wins.empty() && wins.back().size.m == row.size.m && wins.back().Fastest() == row.Fastest();
    if (!same && !row.seconds.empty()) wins.push_back(row);
  }
  return wins;
}

class MatMulCommand : public Command {
 public:
  void Declare(Arguments& arguments) override {
    DeclareDevices(arguments, options_, "The devices to time; by default all but reference");
    std::vector<std::pair<std::string_view, ProductType>> types;
    for (const ProductType& type : kProductTypes) types.emplace_back(type.name, type);
    arguments.Choice({"--type", "TYPE", "Of B: float32, the default, float16, int8 or int4"}, type_, types);
    arguments.Repeated({"--shape", "MxKxN", "A size to time, in place of the sweep"}, [this](const std::string& text) {
      const Shape shape = ParseShape(text);
      if (shape.rank() != 3 || std::ranges::min(shape) < 1) {
        throw UsageError(fmt::format("\"{}\" is not MxKxN, with each at least 1", text));
      }
      sizes_.push_back({shape[0], shape[1], shape[2]});
    });
    arguments.Switch("--native", "Keep A and C in each device's native layout", native_);
    arguments.Number({"--seconds", "S", "For each device at each size; 0.1 by default"}, seconds_);
  }

  Result Run() override {
    if (sizes_.empty()) sizes_ = UsualProductSizes();
    for (const ProductSize size : sizes_) rows_.push_back({size});
    std::ranges::sort(rows_, {}, [](const auto& row) { return std::pair(row.size.m, row.size.operations()); });
    for (const std::string& device : DeviceNames()) Measure(device);
    const bool all_ran = options_.devices.empty() ? !devices_.empty() : problems_.empty();
    return {Text(), AsJson(), all_ran};
  }

 private:
  /// Throws if one that the user named cannot be opened.
  std::vector<std::string> DeviceNames() {
    std::vector<DeviceInfo> infos;
    for (const std::string& name : options_.devices) {
      if (std::ranges::count(options_.devices, name) > 1) throw UsageError(fmt::format("{} is listed twice", name));
      infos.push_back(OpenDevice(name, options_.device_options)->Describe());
    }
    if (infos.empty()) {
      infos = ListDevices(options_.device_options);
      std::erase_if(infos, [](const DeviceInfo& info) { return !info.available || info.name == "reference"; });
    }
    std::vector<std::string> names;
    for (const DeviceInfo& info : infos) {
      names.push_back(info.name);
      if (info.emulated) emulated_.push_back(info.name);
    }
    return names;
  }

  /// A device that fails keeps the times that it has, and is left out from there on.
  void Measure(const std::string& device) try {
    OpenOptions alone = options_;
    alone.devices = {device};
    MatrixProduct product(alone, native_);
    ProgressBar progress;
    for (ProductTimes& row : rows_) {
      progress.Show(device, &row - rows_.data(), rows_.size());
      SetMadeUpB(product, type_, row.size);
      row.seconds[device] = TimeProduct(product, row.size.m, seconds_);
      if (&row == rows_.data()) devices_.push_back(device);
    }
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kDevice && error.code() != ErrorCode::kUnsupported) throw;
    problems_[device] = error.what();
  }

  std::string SpeedTable() const {
    Table table(std::string(3 + devices_.size(), 'r') + 'l');
    std::vector<std::string> heading = {"M", "K", "N"};
    heading.insert(heading.end(), devices_.begin(), devices_.end());
    heading.emplace_back("fastest");
    table.AddRow(heading);
    for (const ProductTimes& row : rows_) {
      const auto [m, k, n] = row.size;
      std::vector<std::string> cells = {std::to_string(m), std::to_string(k), std::to_string(n)};
      for (const std::string& device : devices_) {
        const auto time = row.seconds.find(device);
        cells.push_back(time == row.seconds.end() ? "-"
                                                  : fmt::format("{:.1f}", row.size.operations() / time->second / 1e9));
      }
      cells.push_back(row.Fastest());
      table.AddRow(cells);
    }
    return table.Text(2);
  }

  std::string Text() const {
    Table wins("ll");
    for (const ProductTimes& win : FindWins(rows_)) {
      wins.AddRow({fmt::format("M = {}", win.size.m),
                   fmt::format("{} from K x N = {} x {}", win.Fastest(), win.size.k, win.size.n)});
    }
    std::string text = devices_.empty() ? ""
                                        : fmt::format("Billions of operations a second, {}\n{}\nFastest\n{}",
                                                      type_.name, SpeedTable(), wins.Text(2));
    for (const std::string& device : emulated_) {
      if (std::ranges::count(devices_, device) == 0) continue;
      text += fmt::format("\n{} is emulated, so its times say nothing about a real device.\n", device);
    }
    for (const auto& [device, problem] : problems_) text += fmt::format("\n{} is left out: {}\n", device, problem);
    return text;
  }

  Json AsJson() const {
    const auto by_device = [](const auto& values) {
      Json object = Json::Object();
      for (const auto& [device, value] : values) object.Set(device, value);
      return object;
    };
    const auto row_json = [&](const ProductTimes& row) {
      return Json::Object({{"m", row.size.m},
                           {"k", row.size.k},
                           {"n", row.size.n},
                           {"seconds", by_device(row.seconds)},
                           {"fastest", row.Fastest()}});
    };
    return Json::Object({{"type", type_.name},
                         {"sizes", Json::List(rows_, row_json)},
                         {"wins", Json::List(FindWins(rows_), row_json)},
                         {"emulated", Json::List(emulated_)},
                         {"left_out", by_device(problems_)}});
  }

  OpenOptions options_;
  ProductType type_ = kProductTypes[0];
  std::vector<ProductSize> sizes_;
  bool native_ = false;
  double seconds_ = 0.1;

  std::vector<ProductTimes> rows_;
  std::vector<std::string> devices_;  ///< Those that have a time.
  std::vector<std::string> emulated_;
  std::map<std::string, std::string> problems_;
};

}  // namespace

std::unique_ptr<Command> MakeMatMulCommand() { return std::make_unique<MatMulCommand>(); }

}  // namespace triga::cli
