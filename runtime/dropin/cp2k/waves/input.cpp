#include "runtime/dropin/cp2k/waves/input.hpp"

#include "runtime/dropin/cp2k/grid/pw_grid.hpp"
#include "runtime/dropin/cp2k/host/symbols.hpp"

namespace smmforge::cp2k {
namespace {

struct InputProcedures {
  static const InputProcedures& get() {
    static const auto& found = *new InputProcedures;
    return found;
  }

  void read(const void* section, std::string_view path, int* logical, int* integer,
            double* real) const {
    value(section, path.data(), {}, {}, {}, {}, logical, integer, real, {}, {}, {}, {}, {}, {},
          path.size(), 0, 0);
  }

  std::string prefix = "__input_section_types_MOD_section_vals_";
  HostFunction<void(const void*, const char*, void*, void*, void*, void*, int*, int*, double*,
                    void*, void*, void*, void*, void*, void*, size_t, size_t, size_t)>
      value{prefix + "val_get"};
  HostFunction<const void*(const void*, const char*, void*, void*, size_t)> named{prefix +
                                                                                  "get_subs_vals"};
  HostFunction<const void*(const void* const*, const int*, void*)> numbered{prefix +
                                                                            "get_subs_vals2"};
};

void read_pbe(const InputSection& pbe, fields::Functional& functional) {
  enum Parametrisation { kOriginal = 11, kRevised = 12, kForSolids = 13 };
  functional.pbe_exchange = pbe.real("SCALE_X");
  functional.pbe_correlation = pbe.real("SCALE_C");
  const int kind = pbe.integer("PARAMETRIZATION");
  if (kind == kRevised) {
    functional.kappa = 1.245;
  } else if (kind == kForSolids) {
    functional.beta = 0.046;
    functional.mu = 10.0 / 81;
  } else if (kind != kOriginal) {
    refuse("this variant of PBE is not covered");
  }
}

}  // namespace

bool InputSection::logical(std::string_view path) const {
  int value = 0;
  InputProcedures::get().read(section_, path, &value, nullptr, nullptr);
  return value != 0;
}

int InputSection::integer(std::string_view path) const {
  int value = 0;
  InputProcedures::get().read(section_, path, nullptr, &value, nullptr);
  return value;
}

double InputSection::real(std::string_view path) const {
  double value = 0;
  InputProcedures::get().read(section_, path, nullptr, nullptr, &value);
  return value;
}

InputSection InputSection::subsection(std::string_view path) const {
  return InputSection(
      InputProcedures::get().named(section_, path.data(), nullptr, nullptr, path.size()));
}

std::vector<InputSection> InputSection::present_subsections() const {
  std::vector<InputSection> all;
  for (int number = 1;
       const void* found = InputProcedures::get().numbered(&section_, &number, nullptr); ++number)
    all.emplace_back(found);
  return all;
}

fields::Functional functional_in(const InputSection& xc) {
  if (xc.integer("XC_GRID%XC_DERIV") != 0 || xc.integer("XC_GRID%XC_SMOOTH_RHO") != 0 ||
      xc.real("DENSITY_SMOOTH_CUTOFF_RANGE") != 0)
    refuse("smoothing and derivatives by splines are not covered");
  fields::Functional functional{.density_cutoff = xc.real("DENSITY_CUTOFF"),
                                .gradient_cutoff = xc.real("GRADIENT_CUTOFF")};
  const InputSection list = xc.subsection("XC_FUNCTIONAL");
  bool has_term = false;
  for (const InputSection& term : list.present_subsections()) {
    if (!term.logical("_SECTION_PARAMETERS_")) continue;
    has_term = true;
    if (term == list.subsection("PADE")) {
      functional.pade = 1;
    } else if (term == list.subsection("PBE")) {
      read_pbe(term, functional);
    } else if (term == list.subsection("BECKE88")) {
      functional.becke88 = term.real("SCALE_X");
    } else if (term == list.subsection("LYP")) {
      functional.lyp = term.real("SCALE_C");
    } else {
      refuse("functionals other than PADE, PBE, BECKE88 and LYP are not covered");
    }
  }
  if (!has_term) refuse("an empty functional is not covered");
  return functional;
}

void require_waves() {
  require_grids();
  InputProcedures::get();
}

}  // namespace smmforge::cp2k
