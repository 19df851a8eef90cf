// A cost model as a record of a parameter file, so that all that keeps records keeps it too. See
// docs/formats.md.
#pragma once

#include "generator/core/cost_model.hpp"
#include "runtime/core/params/record.hpp"

namespace smmforge {

inline bool is_model(const Record& record) { return record.family == "model"; }

// What stands for a family in the trials and the model of a product's routes.
inline constexpr std::string_view kRoutes = "routes";

// Of the templates that a family's times depend on, or those of the routes.
std::string hash_for(std::string_view family);

// `subject` is a record of the family and device that the trials were for.
Record record_of(const CostModel& model, const Record& subject);

// Each refuses a record that is damaged.
std::string_view modelled_family(const Record& record);
CostModel model_in(const Record& record);

}  // namespace smmforge
