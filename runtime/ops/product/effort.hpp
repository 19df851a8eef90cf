// How long a product would take. Each way of doing it counts what the hardware would do. A plain
// rule turns the counts into a time, and a cost model, where there is one, corrects that.
#pragma once

#include "generator/core/cost_model.hpp"
#include "generator/core/type.hpp"

namespace smmforge::ops::product {

// The last is a whole product, with its operands and its result on the host.
enum class Way { kBlockwise, kListed, kPatches, kDense, kCrossing };
inline constexpr std::array<std::string_view, 5> kWayNames{"blockwise", "listed", "patches",
                                                           "dense", "crossing"};

// The nominal rates of a multiprocessor, in which the counts are stated.
inline constexpr double kFlopsACycle = 256;
inline constexpr double kL2BytesACycle = 32;

struct Effort {
  Way way = Way::kBlockwise;
  Type type = Type::kF64;
  double flops = 0;  // with the padding
  double l2_bytes = 0;
  double issue_cycles = 0;  // of the instructions that find and place the work
  double memory_bytes = 0;  // or, for a crossing, those on the bus
  double launches = 0;
  double parallel = 1e6;  // how many multiprocessors it could keep busy

  // Of the blocks, for the model alone.
  double m = 0;  // these three are means
  double n = 0;
  double k = 0;
  double evenness = 1;  // a mean product's flops over those of the largest
  double run = 0;       // products for each block of C
  double neighbours = 0;

  // As a trial stores it, and back.
  std::string spelt() const;
  static Effort parse(std::string_view words);
};

Effort crossing_effort(double flops, double products, double bytes);

double plain_seconds(const Effort& effort, const DeviceInfo& gpu);
void list_features(const Effort& effort, const DeviceInfo& gpu, Features& features);

// The model may be null.
double estimated_seconds(const Effort& effort, const DeviceInfo& gpu, const CostModel* model);

}  // namespace smmforge::ops::product
