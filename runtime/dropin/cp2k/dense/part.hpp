// One rank's share of a matrix of the host's, as an input or a result of a dense call.
#pragma once

#include "runtime/dropin/cp2k/dense/request.hpp"
#include "runtime/dropin/cp2k/sparse/comparison.hpp"
#include "runtime/dropin/cp2k/sparse/host_matrix.hpp"
#include "runtime/offload/outbox.hpp"

namespace smmforge::cp2k {

class Part {
 public:
  Part(MpiHandle communicator, Type type, int rows, int cols)
      : communicator_(communicator), type_(type), rows_(rows), cols_(cols) {}
  Part(const Part&) = delete;
  virtual ~Part() = default;

  MpiHandle communicator() const { return communicator_; }
  Type type() const { return type_; }
  int rows() const { return rows_; }
  int cols() const { return cols_; }

  // Returns the bytes of all ranks, if no block is missing.
  virtual double bytes() const { return 1.0 * rows_ * cols_ * size_of(type_); }

  // Returns the share of all possible blocks that this rank has, if it is a sparse matrix.
  virtual std::optional<double> share_of_blocks() const { return std::nullopt; }

  // Writes a Piece, its tiles and its values.
  virtual void send(offload::Outbox& request, ThreadPool& threads) = 0;

  // Writes a Piece and the tiles of a result. The two functions below then take its values.
  virtual Piece ask_for(offload::Outbox& request) = 0;
  virtual void compare(const double* values, Comparison& comparison) = 0;
  virtual void store(const double* values, ThreadPool& threads) = 0;

 protected:
  // Adds a rectangle in tiles that each suit a warp.
  static void add_tiles(std::vector<Tile>& tiles, const Tile& whole);

  Piece write_tiles(offload::Outbox& request, const std::vector<Tile>& tiles, int64_t elements,
                    std::optional<int64_t> owned) const;

 private:
  MpiHandle communicator_;
  Type type_;
  int rows_;
  int cols_;
};

using SharedPart = std::shared_ptr<Part>;

}  // namespace smmforge::cp2k
