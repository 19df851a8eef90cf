#include "runtime/ops/fields/field.hpp"

#include "runtime/backends/fft.hpp"

namespace smmforge::ops {
namespace {

using fields::RealPart;
using kernel::c128;

Fft::Sides fft_sides(const fields::Mesh& mesh) { return std::to_array(mesh.sides.along); }

Index stored_waves(const fields::Mesh& mesh, bool is_half) {
  return (is_half ? fields::half_sides(mesh.sides) : mesh.sides).product();
}

}  // namespace

MeshField::MeshField(const Queue& queue, const fields::Mesh& mesh)
    : queue_(queue), mesh_(mesh), values_(queue.scratch<double>(mesh.sides.product())) {}

MeshField MeshField::zeros(const Queue& queue, const fields::Mesh& mesh) {
  MeshField made(queue, mesh);
  queue.backend().clear(made.values(), made.points() * sizeof(double), queue.stream);
  return made;
}

void MeshField::add_box(const fields::Box& box, const double* from) {
  const fields::AddBox add{box, mesh_.sides, from, values_.as<double>()};
  queue_.each(fields::family(), add, add.items().product());
}

void MeshField::cut_box(const fields::Box& box, double* to) const {
  queue_.each(fields::family(), fields::CutBox{box, mesh_.sides, values(), to},
              box.sides.product());
}

Waves MeshField::waves() const {
  Waves made(queue_, mesh_, true);
  made.spectrum_.scale = 1 / static_cast<double>(points());
  queue_.backend().fft().forward(fft_sides(mesh_), values(), made.values(), queue_.stream);
  return made;
}

Waves::Waves(const Queue& queue, const fields::Mesh& mesh, bool is_half)
    : queue_(queue),
      mesh_(mesh),
      values_(queue.scratch<c128>(stored_waves(mesh, is_half))),
      spectrum_{values_.as<c128>(), mesh.sides, is_half} {}

Waves Waves::zeros(const Queue& queue, const fields::Mesh& mesh) {
  Waves made(queue, mesh, false);
  queue.backend().clear(made.values(), stored_waves(mesh, false) * sizeof(c128), queue.stream);
  return made;
}

void Waves::set_from_list(const int* places, Index count, const double* list) {
  queue_.each(fields::family(),
              fields::FromList{places, reinterpret_cast<const c128*>(list), values_.as<c128>()},
              count);
}

void Waves::add(const Waves& coarser) {
  queue_.each(fields::family(),
              fields::AddSpectrum{coarser.spectrum_, mesh_.sides, values_.as<c128>()},
              coarser.mesh_.sides.product());
}

void Waves::copy_to_list(const int* places, Index count, double* list) const {
  queue_.each(fields::family(), fields::ToList{places, spectrum_, reinterpret_cast<c128*>(list)},
              count);
}

void Waves::put_real_part(const Waves& half, double factor, int derivative, bool adds) const {
  RealPart part{spectrum_, half.mesh_, derivative, adds, half.values_.as<c128>()};
  part.from.scale *= factor;
  queue_.each(fields::family(), part, stored_waves(half.mesh_, true));
}

MeshField Waves::transformed_back() && {
  MeshField made(queue_, mesh_);
  queue_.backend().fft().backward(fft_sides(mesh_), values(), made.values(), queue_.stream);
  return made;
}

MeshField Waves::field(const fields::Mesh& mesh, double factor) const {
  Waves half(queue_, mesh, true);
  put_real_part(half, factor, RealPart::kNoDerivative, false);
  return std::move(half).transformed_back();
}

MeshField Waves::derivative(int axis) const {
  Waves half(queue_, mesh_, true);
  put_real_part(half, 1, axis, false);
  return std::move(half).transformed_back();
}

void add_divergence(MeshField& to, double factor, std::span<const MeshField> vector) {
  Waves half(to.queue(), to.mesh(), true);
  for (int axis = 0; axis < 3; ++axis)
    vector[axis].waves().put_real_part(half, factor, axis, axis > 0);
  to.add_box({{}, to.mesh().sides}, std::move(half).transformed_back().values());
}

}  // namespace smmforge::ops
