// Finds a product's patches and counts their steps. If that pays, a route can be made of them.
#pragma once

#include "runtime/ops/product/joiner.hpp"
#include "runtime/ops/product/panels.hpp"
#include "runtime/ops/product/patch_route.hpp"
#include "runtime/ops/product/plan.hpp"

namespace smmforge::plan {

class PatchDraft {
 public:
  PatchDraft(const Request& request, const Joiner& joiner, const Plan& plan,
             const DeviceInfo& device);

  // As stack_cycles.
  double cycles() const;

  std::unique_ptr<Route> finish();

 private:
  // Kernels whose patches are equally high, or wide, share a packed operand.
  struct Operand {
    Panels host;
    kernel::join::Lists lists = {};
    kernel::join::Panels panels = {};
    size_t packed = 0;  // in the workspace
  };
  using OperandKey = std::tuple<bool, int, int>;  // whether it is B, the units and the members

  struct Part {
    Variant variant;
    Operand* a;
    Operand* b;
    join::Arguments args = {};
    double steps = 0;

    double cycles() const;
  };

  static std::array<OperandKey, 2> operands_of(const Variant& variant);
  void gather_operands(const std::vector<Variant>& variants);
  void find_patches(Part& part);
  void add_packings(PatchRoute& route);
  PatchRoute::Part finish_part(const Part& part, PatchRoute& route) const;

  const Request& request_;
  const Joiner& joiner_;
  const Plan& plan_;
  int multiprocessors_;
  int header_;
  std::array<std::map<int, patch::Cut>, 2> sides_;
  patch::DepthCut depth_;
  Storage scratch_;
  std::map<OperandKey, Operand> operands_;
  std::vector<Part> parts_;
};

// Cuts the patches that would leave a last round of thread blocks part empty, if that pays.
kernel::patch::Jobs jobs_for(int patches, int thread_blocks, double cycles_each);

}  // namespace smmforge::plan
