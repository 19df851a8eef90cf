// Instantiates every template with the host's compiler, for its warnings and for clang-tidy.
#include "batch/kernel.cuh"
#include "coo/kernel.cuh"
#include "dense/kernel.cuh"
#include "elementwise/kernel.cuh"
#include "fields/functional/kernel.cuh"
#include "gaussians/collocate/kernel.cuh"
#include "gaussians/expansion/kernel.cuh"
#include "gaussians/integrate/kernel.cuh"
#include "hll/kernel.cuh"
#include "norms/kernel.cuh"
#include "pattern/unite/kernel.cuh"
#include "pencil/kernel.cuh"
#include "probe/kernel.cuh"
#include "product/blockwise/kernel.cuh"
#include "product/masked/kernel.cuh"
#include "scan/kernel.cuh"
#include "smm/kernel.cuh"
#include "sort_stack/kernel.cuh"
#include "transpose/kernel.cuh"
#include "user/device.cuh"

template class smmforge::device::BlockProduct<double, 23, 23, 23>;

namespace smmforge::kernel {
namespace smm {
template void multiply_stack<f64, Specialisation{8,
                                                 32,
                                                 22,
                                                 22,
                                                 true,
                                                 Sum::kAtomic,
                                                 Math::kMma16,
                                                 4,
                                                 3,
                                                 1,
                                                 1,
                                                 4,
                                                 1,
                                                 3,
                                                 1,
                                                 Load::kDirect,
                                                 1,
                                                 Flush::kBulk,
                                                 false,
                                                 true}>(const Arguments&);
template void multiply_stack<c64, Specialisation{8,          9,
                                                 9,          9,
                                                 false,      Sum::kOrdered,
                                                 Math::kFma, 1,
                                                 2,          2,
                                                 1,          4,
                                                 0,          3,
                                                 1,          Load::kAsync,
                                                 2,          Flush::kAtomic,
                                                 true,       false}>(const Arguments&);
}  // namespace smm
template void patch::multiply_patches<
    f64, patch::Specialisation{3, 3, 6, smm::Math::kMma16, 5, 3, 1, 2, 1, 64, 1, 1},
    patch::WholePieces>(const Arguments&);
template void batch::multiply_batch<f64, batch::Tiling{smm::Math::kMma16, 3, 3, 3, 4}>(
    const Arguments&);
template void patch::multiply_any_patches<c64, smm::Math::kFma, 4, patch::WholePieces>(
    const Arguments&);
template void patch::multiply_any_patches<f64, smm::Math::kMma16, 4, masked::MaskedPieces>(
    const Arguments&);
template void blockwise::multiply_blocks<c128, smm::Math::kMma16, 2, 1, 2, 4>(const Arguments&);
template void run_items<elementwise::Functors, c64, kAnyFunctor, 128, 2>(const Items&);
template void run_items<dense::Functors, f64, kAnyFunctor, 256, 1>(const Items&);
template void functional::evaluate<functional::kAllTerms, 2>(const Arguments&);
template void collocate::collocate_brick<gaussians::Specialisation{2, true, 8, 1, 1, 1, 8}>(
    const Arguments&);
template void integrate::integrate_brick<gaussians::Specialisation{2, true, 4, 0, 1, 0, 8}>(
    const Arguments&);
template void expansion::transform_tasks<2, 2, true>(const Arguments&);
template void hll::fill<c64, 128, 4>(const Arguments&);
template void hll::sum_pieces<c64, 128, 4, 4>(const Arguments&);
template void hll::multiply_packed<c64, 128, 4, true>(const Arguments&);
template void hll::multiply<c64, 128, 4, 4, true>(const Arguments&);
template void norms::block_norms<f32, 4, 8>(const Arguments&);
template void pencil::move_tile<f32, true, pencil::Route{}, pencil::kDotTile>(const Arguments&);
template void pencil::move_tile<f32, false, pencil::Route{}, pencil::kDotTile>(const Arguments&);
template void pencil::dot_tiles<f32, pencil::Route{}, 8>(const Arguments&);
template void transpose::transpose_blocks<f32, transpose::Specialisation{0, 0, 128, 4, 1024}>(
    const Arguments&);
}  // namespace smmforge::kernel
