// What every entry point does that takes matrices. If those are spread over ranks, the call is
// collective, and it succeeds on all ranks or fails on all with the same status and message.
#pragma once

#include "runtime/api/matrix_handle.hpp"
#include "runtime/distributed/grid.hpp"

// The ranks of one of the caller's communicators.
struct smmforge_ranks : smmforge::distributed::Grid {
  using Grid::Grid;

  // Returns on all ranks, or throws the same Failure on all.
  void together(const std::function<void()>& body) const;

  mutable int64_t failures = 0;  // counts the calls that have failed on all ranks
};

namespace smmforge {

// Some may be null. It points into a list, which a braced one is until the end of the call.
struct Operands : std::span<const smmforge_matrix* const> {
  using span::span;
  Operands(const std::initializer_list<const smmforge_matrix*>& list)  // NOLINT: implicit
      : span(list.begin(), list.size()) {}
};

// A caller's array, or nothing if the array is null or the count is one that will be refused.
template <class T>
std::span<T> listed(T* array, int64_t count) {
  const bool is_sound = array != nullptr && count > 0 && count <= kMostEntries;
  return {array, is_sound ? static_cast<size_t>(count) : 0};
}

class MatrixCall {
 public:
  using Body = std::function<void(MatrixCall&)>;

  // It sets each result that is not null to null first. `name` is the function's.
  template <class Work>
  static smmforge_status run(const char* name, Operands operands,
                             std::initializer_list<smmforge_matrix**> results,
                             const Work& work) noexcept {
    for (smmforge_matrix** result : results) {
      if (result != nullptr) *result = nullptr;
    }
    return guarded([&] { run_where_they_are(name, operands, work); });
  }

  // The same on these ranks, whatever the operands are spread over.
  static void run_on(const std::shared_ptr<const smmforge_ranks>& ranks, const char* name,
                     Operands operands, const Body& body);

  // Null if the matrices are whole.
  const distributed::Grid* grid() const;
  const solvers::Algebra& algebra() const;

  // Refuses unless all ranks give the same arguments. One that differs could leave ranks waiting.
  template <class... Plain>
  void agree_on(const Plain&... arguments) const {
    if (grid() == nullptr) return;
    std::string bytes;
    (append(bytes, arguments), ...);
    grid()->require_same(bytes, text("the arguments of smmforge_matrix_{}", name_));
  }

  // The type in which the operands meet, which is complex if any of them is.
  Type type() const;
  // One of the operands, in that type.
  ops::Matrix operand(const smmforge_matrix* matrix, const char* name) const;

  // The caller gets the handle only if the whole call succeeds. By default the result is spread as
  // the operands are.
  void give(smmforge_matrix** to, ops::Matrix value, bool is_whole = false);

 private:
  MatrixCall(std::shared_ptr<const smmforge_ranks> ranks, const char* name, Operands operands);

  static void run_where_they_are(const char* name, Operands operands, const Body& body);

  template <class T>
  static void append(std::string& bytes, const T& argument) {
    if constexpr (requires { argument.size(); }) {
      for (const auto& each : argument) append(bytes, each);
    } else {
      bytes.append(reinterpret_cast<const char*>(&argument), sizeof argument);
    }
  }

  void agree_on_the_call() const;

  std::shared_ptr<const smmforge_ranks> ranks_;
  const char* name_;
  std::vector<const smmforge_matrix*> operands_;  // none is null
  std::vector<std::pair<smmforge_matrix**, std::unique_ptr<smmforge_matrix>>> results_;
};

// Ranks that share the communicator with this Fortran handle. The first call for a communicator is
// collective, and copies it, so that our messages never meet the caller's.
std::shared_ptr<const smmforge_ranks> ranks_of(int32_t communicator, int threads);

}  // namespace smmforge
