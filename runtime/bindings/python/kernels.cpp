// The base class of smmforge.Kernel. A warm launch with arrays of CuPy or PyTorch runs no Python
// code, and _kernel.py reads all other arguments.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <fstream>
#include <unordered_map>

#include "binding.hpp"
#include "runtime/backends/cuda/driver.hpp"
#include "runtime/backends/device.hpp"
#include "runtime/core/jit/nvrtc.hpp"
#include "runtime/core/jit/user_source.hpp"
#include "runtime/ops/user/kernel.hpp"

namespace smmforge::python {
namespace {

using user::Number;
using user::Passing;

// _kernel_arguments.py has the same numbers.
enum class Reader { kOther, kCuPy, kTorch, kScalar };

struct ArgumentType {
  Reader reader;
  Number number;  // These two describe a NumPy scalar, or the elements of an array's dtype.
  int bytes;
  nb::handle current_stream;
};

// What every launch needs of Python. It is never destroyed, and only used under the GIL.
struct Shared {
  static nb::handle interned(const char* name) { return PyUnicode_InternFromString(name); }

  static Shared& get() {
    static Shared* made = nullptr;  // The import may release the GIL, so a guard could deadlock.
    return *(made == nullptr ? made = new Shared : made);
  }

  // `key` is a class or a dtype.
  ArgumentType type_of(nb::handle key, const char* asked) {
    if (const auto known = types.find(key.ptr()); known != types.end()) return known->second;
    const auto [reader, number, bytes, finder] =
        nb::cast<std::tuple<int, int, int, nb::object>>(helpers.attr(asked)(key));
    constexpr size_t kMostTypes = 256;
    if (types.size() >= kMostTypes) return {Reader::kOther};
    return types[key.inc_ref().ptr()] = {static_cast<Reader>(reader), static_cast<Number>(number),
                                         bytes, finder.inc_ref()};
  }

  nb::handle helpers = nb::module_::import_("smmforge._kernel_arguments").release();
  const ops::Context* context = nullptr;
  std::unordered_map<PyObject*, ArgumentType> types;
  nb::handle contiguous = interned("_c_contiguous");
  nb::handle data = interned("data");
  nb::handle data_ptr = interned("data_ptr");
  nb::handle device_id = interned("device_id");
  nb::handle dtype = interned("dtype");
  nb::handle get_device = interned("get_device");
  nb::handle is_contiguous = interned("is_contiguous");
  nb::handle nbytes = interned("nbytes");
  nb::handle ptr = interned("ptr");
  nb::handle stream = interned("stream");
};

// Reads the arguments of one launch, and makes their GPU current for as long as it lives.
class Launch {
 public:
  Launch(const nb::tuple& given, nb::handle stream, bool for_capture) {
    if (given.size() > user::kMostArguments)
      throw user::Mismatch(text("a kernel takes at most {} arguments", user::kMostArguments));
    if (shared_.context == nullptr) {
      shared_.context =
          from_python<smmforge_context*>(nb::cast<Address>(shared_.helpers.attr("context")()));
    }
    needs_lengths_ = for_capture || context().capture;
    uint64_t others = 0;
    for (const nb::handle each : given) {
      others |= read_quickly(each, count_) ? 0 : uint64_t{1} << count_;
      ++count_;
    }
    const bool is_chosen = stream.is_valid() && !stream.is_none();
    if (is_chosen) stream_ = nb::cast<Address>(shared_.helpers.attr("stream_handle")(stream));
    if (!is_chosen && model_.reader != Reader::kOther) {
      const nb::object current = model_.current_stream(model_gpu_);
      stream_ = nb::cast<Address>(model_.reader == Reader::kCuPy ? nb::getattr(current, shared_.ptr)
                                                                 : current);
    }
    for (size_t i = 0; i < count_ && others != 0; ++i) {
      if ((others >> i & 1) != 0) read_in_python(given[i], i);
    }
    enter(is_chosen);
  }
  Launch(const Launch&) = delete;

  ~Launch() {
    if (entered_) cuda().set_current(from_python<CUcontext>(before_));
  }

  const ops::Context& context() const { return *shared_.context; }
  Stream stream() const { return from_python<Stream>(stream_); }

  // An integer that lies in an allocation on the GPU is the address of an array.
  user::Arguments arguments() {
    for (size_t i = 0; i < count_; ++i) {
      user::Argument& each = arguments_[i];
      const bool is_integer = each.number == Number::kAnyInteger ||
                              each.number == Number::kSigned || each.number == Number::kUnsigned;
      if (each.passing != Passing::kValue || !is_integer || each.data != &values_[i] ||
          each.bytes != 8 || values_[i][0] >> 32 == 0)
        continue;
      const auto* address = from_python<const void*>(values_[i][0]);
      if (context().backend->bytes_from(address, stream()) != INT64_MAX)
        each = {Passing::kArray, Number::kAnyInteger, 0, address, 0};
    }
    return {arguments_.data(), count_};
  }

 private:
  bool set_value(size_t i, Number number, const void* value, int bytes) {
    std::memcpy(&values_[i], value, bytes);
    arguments_[i] = {Passing::kValue, number, bytes, &values_[i], bytes};
    return true;
  }

  bool read_quickly(nb::handle given, size_t i) {
    if (PyFloat_CheckExact(given.ptr())) {
      const double value = PyFloat_AS_DOUBLE(given.ptr());
      return set_value(i, Number::kAnyReal, &value, sizeof value);
    }
    if (PyLong_Check(given.ptr())) {
      int overflow = 0;
      const int64_t value = PyLong_AsLongLongAndOverflow(given.ptr(), &overflow);
      return overflow == 0 && set_value(i, Number::kAnyInteger, &value, sizeof value);
    }
    const ArgumentType type = shared_.type_of(given.type(), "reader_of_class");
    if (type.reader == Reader::kOther) return false;
    if (type.reader != Reader::kScalar) return read_array(given, i, type);
    Py_buffer buffer;
    if (PyObject_GetBuffer(given.ptr(), &buffer, PyBUF_SIMPLE) != 0) throw nb::python_error();
    set_value(i, type.number, buffer.buf, type.bytes);
    PyBuffer_Release(&buffer);
    return true;
  }

  bool read_array(nb::handle array, size_t i, const ArgumentType& type) {
    const bool is_cupy = type.reader == Reader::kCuPy;
    const nb::object memory = is_cupy ? nb::getattr(array, shared_.data) : nb::object();
    const int gpu = nb::cast<int>(is_cupy ? nb::getattr(memory, shared_.device_id)
                                          : array.attr(shared_.get_device)());
    if (gpu < 0) return false;
    if (model_.reader == Reader::kOther) std::tie(model_, model_gpu_) = std::pair(type, gpu);
    const nb::object contiguous = is_cupy ? nb::getattr(array, shared_.contiguous, nb::none())
                                          : array.attr(shared_.is_contiguous)();
    const ArgumentType element =
        shared_.type_of(nb::getattr(array, shared_.dtype), "reader_of_dtype");
    if (contiguous.ptr() != Py_True || element.reader == Reader::kOther) return false;
    const auto address = nb::cast<Address>(is_cupy ? nb::getattr(memory, shared_.ptr)
                                                   : array.attr(shared_.data_ptr)());
    arguments_[i] = {Passing::kArray, element.number, element.bytes,
                     from_python<const void*>(address),
                     needs_lengths_ ? nb::cast<int64_t>(nb::getattr(array, shared_.nbytes)) : 0};
    note_gpu(gpu, i);
    return true;
  }

  void read_in_python(nb::handle given, size_t i) {
    kept_.push_back(shared_.helpers.attr("describe")(given, i + 1, stream_));
    const auto [passing, number, element_bytes, address, bytes, gpu, owner] =
        nb::cast<std::tuple<int, int, int, Address, int64_t, int, nb::object>>(kept_.back());
    arguments_[i] = {static_cast<Passing>(passing), static_cast<Number>(number), element_bytes,
                     from_python<const void*>(address), bytes};
    if (gpu >= 0) note_gpu(gpu, i);
  }

  void note_gpu(int gpu, size_t i) {
    if (gpu_ >= 0 && gpu != gpu_)
      refuse("argument {} is on GPU {}, but another is on GPU {}", i + 1, gpu, gpu_);
    gpu_ = gpu;
  }

  // Arguments that do not name their GPU are taken to be on the stream's, or on the current one.
  void enter(bool stream_is_chosen) {
    const bool names_a_context = stream_ > reinterpret_cast<Address>(CU_STREAM_PER_THREAD);
    const std::optional<int> current = current_gpu();
    if (gpu_ < 0 ? current || names_a_context : current == gpu_ && !stream_is_chosen) return;
    const nb::gil_scoped_release unlocked;
    before_ = enter_gpu(std::max(gpu_, 0), stream_);
    entered_ = true;
  }

  Shared& shared_ = Shared::get();
  std::array<user::Argument, user::kMostArguments> arguments_;
  std::array<std::array<uint64_t, 2>, user::kMostArguments> values_;
  std::vector<nb::object> kept_;
  size_t count_ = 0;
  bool needs_lengths_ = false;
  ArgumentType model_{Reader::kOther};  // The first array's library says which stream is current.
  int model_gpu_ = 0;
  int gpu_ = -1;
  Address stream_ = 0;
  Address before_ = 0;
  bool entered_ = false;
};

class Launcher {
 public:
  // The callbacks are methods of the Python object, so that its cycles can be collected.
  Launcher(user::Description description, bool has_rule) : description_(std::move(description)) {
    if (has_rule) {
      description_.legal = [this](user::Values values) { return ask<bool>("_is_legal", values); };
    }
    description_.launch = [this](user::Values values) {
      const auto g = ask<std::array<int64_t, 7>>("_geometry", values);
      return user::Geometry{{g[0], g[1], g[2]}, {g[3], g[4], g[5]}, g[6]};
    };
    use_records({});
    for (const Field& size : kernel_->family().fields())
      size_names_.push_back(nb::steal(Shared::interned(std::string(size.name).c_str())));
  }

  // A back end keeps its choices for a family, so new records need a new one.
  void use_records(std::string records) {
    description_.first_records = std::move(records);
    kernel_ = std::make_shared<ops::UserKernel>(description_);
  }

  // `keywords` is a dictionary or null.
  ParameterSource launch(const nb::tuple& given, nb::handle keywords) const {
    const std::shared_ptr<const ops::UserKernel> kernel = kernel_;
    nb::handle stream;
    const Problem problem = problem_in(keywords, &stream);
    Launch call(given, stream, false);
    const nb::gil_scoped_release unlocked;
    return kernel->launch(call.context(), problem, call.arguments(), call.stream());
  }

  // Returns the ordinal of the GPU, and the words of `smmforge tune --known-gpu`.
  std::tuple<int, std::vector<std::string>> capture(const std::string& file, const nb::tuple& given,
                                                    const nb::dict& keywords) const {
    const std::shared_ptr<const ops::UserKernel> kernel = kernel_;
    nb::handle stream;
    const Problem problem = problem_in(keywords, &stream);
    Launch call(given, stream, true);
    const nb::gil_scoped_release unlocked;
    const std::string bytes =
        kernel->capture(call.context(), problem, call.arguments(), call.stream());
    // Nobody needs this file after a crash, so it is not worth the wait for the disk.
    if (!(std::ofstream(file, std::ios::binary) << bytes << std::flush))
      fail(Code::kUnavailable, "cannot write {}: {}", file, std::strerror(errno));
    const ContextScope scope(static_cast<CUstream>(call.stream()));
    const DeviceInfo gpu = call.context().backend->device(call.stream());
    return {current_gpu().value_or(0),
            {gpu.name, std::to_string(gpu.arch), std::to_string(gpu.multiprocessors),
             std::to_string(gpu.shared_bytes), Nvrtc::get().version()}};
  }

  nb::bytes compile(int arch, const nb::dict& sizes, const std::string& settings) const {
    const std::shared_ptr<const ops::UserKernel> kernel = kernel_;
    const Problem problem = problem_in(sizes);
    std::string cubin;
    {
      const nb::gil_scoped_release unlocked;
      cubin = kernel->compile(problem, settings, arch);
    }
    return nb::bytes(cubin.data(), cubin.size());
  }

  std::vector<int> sizes_in(const nb::dict& keywords) const {
    const Problem problem = problem_in(keywords);
    return {problem.values.begin(), problem.values.begin() + std::ssize(size_names_)};
  }

 private:
  template <class Answer>
  Answer ask(const char* method, user::Values values) const {
    const nb::gil_scoped_acquire locked;
    return nb::cast<Answer>(
        nb::find(this).attr(method)(std::vector<int>(values.begin(), values.end())));
  }

  Problem problem_in(nb::handle keywords, nb::handle* stream = nullptr) const {
    const auto find = [&](nb::handle name) -> nb::handle {
      return keywords.is_valid() ? PyDict_GetItem(keywords.ptr(), name.ptr()) : nullptr;
    };
    const user::UserFamily& family = kernel_->family();
    std::array<int, Problem{}.values.size()> sizes{};
    for (size_t i = 0; i < size_names_.size(); ++i) {
      const nb::handle value = find(size_names_[i]);
      const std::string_view name = family.fields()[i].name;
      if (!value.is_valid())
        throw user::Mismatch(
            text("{} needs its size {} as a keyword", family.source().entry, name));
      if (PyIndex_Check(value.ptr()) == 0)
        throw user::Mismatch(
            text("{} is {}, but must be an integer", name, nb::repr(value).c_str()));
      const Py_ssize_t size = PyNumber_AsSsize_t(value.ptr(), nullptr);
      if (size == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
      sizes[i] = within(size, 0, INT32_MAX, name.data());
    }
    const size_t given = keywords.is_valid() ? PyDict_Size(keywords.ptr()) : 0;
    if (given > size_names_.size() && stream != nullptr) *stream = find(Shared::get().stream);
    if (given > size_names_.size() + (stream != nullptr && stream->is_valid() ? 1 : 0)) {
      throw user::Mismatch(text("{} has the sizes [{}], but was given the keywords {}",
                                family.source().entry, family.space().spelt_sizes(),
                                nb::repr(nb::list(keywords)).c_str()));
    }
    return family.problem(sizes);
  }

  user::Description description_;
  std::shared_ptr<const ops::UserKernel> kernel_;
  std::vector<nb::object> size_names_;
};

}  // namespace

void define_kernels(nb::module_& module) {
  nb::class_<Launcher>(module, "Launcher")
      .def(
          "__init__",
          [](Launcher* made, const std::string& name, const std::optional<nb::bytes>& source,
             const nb::bytes& file, const std::vector<std::string>& options,
             const std::string& sizes, const std::string& tunables, bool has_rule, double tolerance,
             uint64_t scratch, const nb::bytes& records) {
            user::SourceRequest request{name, {}, file.c_str(), options};
            if (source) request.text.emplace(source->c_str(), source->size());
            new (made) Launcher({.source = std::make_shared<user::Source>(read_source(request)),
                                 .sizes = sizes,
                                 .tunables = tunables,
                                 .tolerance = tolerance,
                                 .scratch = scratch,
                                 .last_records = {records.c_str(), records.size()}},
                                has_rule);
          },
          nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
          nb::arg(), nb::arg(), nb::arg())
      .def("__call__",
           [](const Launcher& self, const nb::args& given, const nb::kwargs& keywords) {
             static const std::array names{Shared::interned(name_of(ParameterSource::kExact)),
                                           Shared::interned(name_of(ParameterSource::kNeighbour)),
                                           Shared::interned(name_of(ParameterSource::kHeuristic))};
             return nb::borrow(names.at(static_cast<int>(self.launch(given, keywords))));
           })
      .def("_capture", &Launcher::capture)
      .def("_compile", &Launcher::compile)
      .def("_sizes_in", &Launcher::sizes_in)
      .def("_use_records", &Launcher::use_records);
  module.def("nvrtc_path", [] { return Nvrtc::get().path(); });
}

}  // namespace smmforge::python
