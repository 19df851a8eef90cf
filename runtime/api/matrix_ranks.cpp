// The C entry points that spread a matrix over the caller's MPI ranks, and bring it back.
#include "runtime/api/matrix_call.hpp"

smmforge_status smmforge_matrix_distribute(const smmforge_matrix* matrix, int32_t communicator,
                                           int32_t whole, smmforge_matrix** result) {
  using namespace smmforge;
  return guarded([&] {
    if (result != nullptr) *result = nullptr;
    const int threads = matrix != nullptr ? matrix->context->settings.threads : 1;
    MatrixCall::run_on(
        ranks_of(communicator, threads), "distribute", {matrix}, [&](MatrixCall& call) {
          const ops::Matrix& given = value_of(matrix, "matrix");
          if (matrix->ranks != nullptr) refuse("the matrix is already spread over ranks");
          call.agree_on(whole != 0);
          call.give(result,
                    call.grid() != nullptr ? call.grid()->distributed(given, whole != 0) : given);
        });
  });
}

smmforge_status smmforge_matrix_collect(const smmforge_matrix* matrix, const int32_t* owners,
                                        smmforge_matrix** result) {
  using namespace smmforge;
  return MatrixCall::run("collect", {matrix}, {result}, [&](MatrixCall& call) {
    const ops::Matrix& part = value_of(matrix, "matrix");
    const std::span given(owners, owners != nullptr ? part.row_sizes().size() : 0);
    call.agree_on(given);
    if (call.grid() != nullptr) return call.give(result, call.grid()->collected(part, given), true);
    for (const int32_t owner : given) within(owner, 0, 0, "an owner");
    call.give(result, part, true);
  });
}
