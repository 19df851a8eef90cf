// Real fields on a periodic mesh, and their Fourier coefficients, in the back end's memory. They
// are used and freed on their queue's stream.
#pragma once

#include "generator/fields/family.hpp"
#include "runtime/ops/blocks/queue.hpp"

namespace smmforge::ops {

class Waves;

class MeshField {
 public:
  // The values are not set.
  MeshField(const Queue& queue, const fields::Mesh& mesh);
  static MeshField zeros(const Queue& queue, const fields::Mesh& mesh);

  const Queue& queue() const { return queue_; }
  const fields::Mesh& mesh() const { return mesh_; }
  Index points() const { return mesh_.sides.product(); }
  double* values() const { return values_.as<double>(); }

  // Every element of the box is added to its point, however often the box wraps around.
  void add_box(const fields::Box& box, const double* from);
  void cut_box(const fields::Box& box, double* to) const;

  // The field is the sum of these coefficients times exp(i q r).
  Waves waves() const;

 private:
  Queue queue_;
  fields::Mesh mesh_;
  Buffer values_;
};

class Waves {
 public:
  // Makes room for all of the mesh's coefficients, which so need not be those of a real field.
  static Waves zeros(const Queue& queue, const fields::Mesh& mesh);

  // Only waves that began as zeros have these three.
  double* values() const { return values_.as<double>(); }
  void set_from_list(const int* places, Index count, const double* list);
  // Each of the other's coefficients goes to the one with its Miller indices.
  void add(const Waves& coarser);

  void copy_to_list(const int* places, Index count, double* list) const;

  // The real part of the sum of those waves that `mesh` can hold, times a factor.
  MeshField field(const fields::Mesh& mesh, double factor = 1) const;
  MeshField derivative(int axis) const;

  friend void add_divergence(MeshField& to, double factor, std::span<const MeshField> vector);

 private:
  friend class MeshField;

  Waves(const Queue& queue, const fields::Mesh& mesh, bool is_half);

  void put_real_part(const Waves& half, double factor, int derivative, bool adds) const;
  MeshField transformed_back() &&;

  Queue queue_;
  fields::Mesh mesh_;
  Buffer values_;
  fields::Spectrum spectrum_;
};

// Adds a multiple of the divergence of a field with three Cartesian components.
void add_divergence(MeshField& to, double factor, std::span<const MeshField> vector);

}  // namespace smmforge::ops
