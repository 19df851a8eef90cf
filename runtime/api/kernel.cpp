// The C entry points of users' own kernels.
#include "runtime/ops/user/kernel.hpp"

#include <algorithm>
#include <cstring>

#include "runtime/api/boundary.hpp"
#include "runtime/core/jit/user_source.hpp"

struct smmforge_kernel : smmforge::ops::UserKernel {
  using UserKernel::UserKernel;
};

namespace smmforge {
namespace {

std::string text_or_empty(const char* given) { return given == nullptr ? "" : given; }

user::Description description_of(const smmforge_kernel_description& given) {
  user::SourceRequest request{&required(given.name, "name"), {}, text_or_empty(given.file), {}};
  if (given.source != nullptr) request.text = given.source;
  for (const char* const* option = given.options; option != nullptr && *option != nullptr; ++option)
    request.options.emplace_back(*option);
  user::Description made{.source = std::make_shared<user::Source>(user::read_source(request)),
                         .sizes = text_or_empty(given.sizes),
                         .tunables = text_or_empty(given.tunables),
                         .tolerance = given.tolerance,
                         .scratch = given.scratch,
                         .last_records = text_or_empty(given.records)};
  const auto answer = [](int value, const char* callback) {
    if (value < 0) fail(Code::kStopped, "the kernel's function `{}` has failed", callback);
    return value;
  };
  if (given.legal != nullptr) {
    made.legal = [=](user::Values values) {
      return answer(given.legal(values.data(), given.user), "legal") != 0;
    };
  }
  if (given.launch == nullptr) return made;
  made.launch = [=](user::Values values) {
    std::array<int64_t, 7> g{1, 1, 1, 1, 1, 1, 0};
    answer(given.launch(values.data(), g.data(), given.user), "launch");
    return user::Geometry{{g[0], g[1], g[2]}, {g[3], g[4], g[5]}, g[6]};
  };
  return made;
}

Problem kernel_problem(const smmforge_kernel* kernel, const int32_t* sizes) {
  const user::UserFamily& family = required(kernel, "kernel").family();
  if (!family.fields().empty()) required(sizes, "sizes");
  return family.problem({sizes, family.fields().size()});
}

user::Argument argument_of(const smmforge_argument& given) {
  const user::Argument made{
      static_cast<user::Passing>(within(given.passing, 0, SMMFORGE_CONST_ARRAY, "passing")),
      static_cast<user::Number>(within(given.number, 0, SMMFORGE_BOOL, "number")),
      within(given.element_bytes, 0, INT32_MAX, "element_bytes"), given.data,
      given.passing == SMMFORGE_VALUE ? given.element_bytes : given.bytes};
  if (made.bytes < 0) refuse("an array's length is {} bytes", made.bytes);
  if (made.passing == user::Passing::kValue && made.data == nullptr) refuse("a value is at NULL");
  return made;
}

}  // namespace
}  // namespace smmforge

smmforge_status smmforge_kernel_create(const smmforge_kernel_description* description,
                                       smmforge_kernel** kernel) {
  using namespace smmforge;
  return guarded([&] {
    required(kernel, "kernel") = nullptr;
    *kernel = new smmforge_kernel(description_of(read_struct(description, "description")));
  });
}

void smmforge_kernel_destroy(smmforge_kernel* kernel) { delete kernel; }

smmforge_status smmforge_kernel_launch(smmforge_context* context, const smmforge_kernel* kernel,
                                       const int32_t* sizes, const smmforge_argument* arguments,
                                       int64_t count, void* stream, smmforge_source* source) {
  using namespace smmforge;
  return guarded([&] {
    const Problem problem = kernel_problem(kernel, sizes);
    std::array<user::Argument, user::kMostArguments> read;
    const size_t length = within(count, 0, user::kMostArguments, "count");
    // The caller's struct may be longer or shorter than ours.
    const auto* next = reinterpret_cast<const char*>(arguments);
    for (size_t i = 0; i < length; ++i, next += arguments->struct_size)
      read[i] = argument_of(read_struct(reinterpret_cast<decltype(arguments)>(next), "argument"));
    report(source,
           kernel->launch(required(context, "context"), problem, {read.data(), length}, stream));
  });
}

smmforge_status smmforge_kernel_configurations(const smmforge_kernel* kernel, const int32_t* sizes,
                                               int32_t* values, int64_t capacity, int64_t* count) {
  using namespace smmforge;
  return guarded([&] {
    const Problem problem = kernel_problem(kernel, sizes);
    const user::Space& space = kernel->family().space();
    if (capacity > 0 && !space.tunables().empty()) required(values, "values");
    required(count, "count") = 0;
    const DeviceInfo any_device;
    for (int number = 0; number < space.count(); ++number) {
      const Config config = space.at(number);
      if (!problem.family->conflict({problem, config}, any_device) && ++*count <= capacity)
        values = std::copy_n(config.begin(), space.tunables().size(), values);
    }
  });
}

smmforge_status smmforge_kernel_compile(const smmforge_kernel* kernel, const int32_t* sizes,
                                        const char* settings, int32_t arch, void* cubin,
                                        int64_t capacity, int64_t* bytes) {
  using namespace smmforge;
  return guarded([&] {
    const Problem problem = kernel_problem(kernel, sizes);
    const std::string image = kernel->compile(problem, text_or_empty(settings), arch);
    required(bytes, "bytes") = std::ssize(image);
    if (cubin == nullptr) return;
    if (capacity < *bytes) refuse("capacity is {}, but the cubin has {} bytes", capacity, *bytes);
    image.copy(static_cast<char*>(cubin), image.size());
  });
}
