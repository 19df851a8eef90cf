#include "runtime/solvers/channel.hpp"

namespace smmforge::solvers {

double open_by_rounding(const Control& it, const Filled& filled, double size) {
  const double norm_z = std::sqrt(filled.greatest);
  return it.precision() *
         std::max(filled.greatest / 2, std::sqrt(size) * norm_z * filled.sensitivity / 2);
}

bool has_usable_basis(Control& it, Channel& channel) {
  if (!channel.basis) return true;
  refine(it, *channel.basis);
  return channel.basis->is_usable();
}

void refuse_basis(const Control& it, const Basis& basis) {
  if (basis.is_callers && it.resolves(basis.condition)) {
    refuse("{}: inverse_sqrt is too far from the inverse root of S: Z S Z - I reaches {:.2g}",
           it.report().method, basis.residual);
  }
  it.refuse_condition(basis.condition, 1);
}

void refuse_filling(const Control& it, const Filling& filling, double gap, double error) {
  const std::string_view type = name_of(it.type());
  const double condition = it.report().condition;
  if (condition * gap > 1) it.refuse_condition(condition, error);
  std::string cause = text("{} that {} can resolve", kNoGap, type);
  if (gap > 0 && filling.temperature == 0)
    cause += text(": it is about {:.0e} of the spectrum's width", gap);
  if (condition > 100) cause += text(", and S has a condition of {:.0e}", condition);
  it.refuse_for(cause + (filling.temperature > 0
                             ? ", and the temperature is too low to make up for that"
                             : "; a metal or a radical needs a temperature"));
}

}  // namespace smmforge::solvers
