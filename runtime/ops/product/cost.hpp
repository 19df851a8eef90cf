// Estimates the time of a product from counts of what the GPU would do. A plain rule turns the
// counts into a time, and a cost model corrects that time where there is one. offers.cpp does the
// counting.
#pragma once

#include "generator/core/cost_model.hpp"
#include "generator/core/type.hpp"

namespace smmforge::ops::product {

// These are the things that are timed and modelled. kBlockwise and kListed are the two forms of the
// route by stacks. kCrossing is a whole product whose operands and result are on the host, and so
// cross the bus.
enum class Algorithm { kBlockwise, kListed, kPatches, kDense, kCrossing };
inline constexpr std::array<std::string_view, 5> kAlgorithmNames{"blockwise", "listed", "patches",
                                                                 "dense", "crossing"};

// These are the nominal rates of one multiprocessor, which convert cycles into counts and back.
inline constexpr double kFlopsACycle = 256;
inline constexpr double kL2BytesACycle = 32;

struct OperationCounts {
  Algorithm algorithm = Algorithm::kBlockwise;
  Type type = Type::kF64;
  double flops = 0;  // These include the flops on padding.
  double l2_bytes = 0;
  double issue_cycles = 0;  // These go to the instructions that find and place the work.
  double memory_bytes = 0;  // For kCrossing, these are the bytes on the bus.
  double launches = 0;
  double parallel = 1e6;  // The work could keep this many multiprocessors busy.

  // The rest describes the blocks, and only the cost model reads it. m, n and k are their mean
  // sides.
  double m = 0;
  double n = 0;
  double k = 0;
  double evenness = 1;    // This is the flops of a mean block product over those of the largest.
  double run = 0;         // A block of C gets this many products on average.
  double neighbours = 0;  // This share of the blocks have their neighbour present.

  // These write and read the text that a trial stores, in which the algorithm is called "way".
  std::string spelt() const;
  static OperationCounts parse(std::string_view words);
};

OperationCounts crossing_counts(double flops, double products, double bytes);

double plain_seconds(const OperationCounts& counts, const DeviceInfo& gpu);
void list_features(const OperationCounts& counts, const DeviceInfo& gpu, Features& features);

// Returns the plain rule's time as the model corrects it. The model may be null.
double estimated_seconds(const OperationCounts& counts, const DeviceInfo& gpu,
                         const CostModel* model);

}  // namespace smmforge::ops::product
