// What a database holds, as one HTML page that needs nothing else.
#pragma once

#include "tuning/store/store.hpp"

namespace smmforge {

std::string html_report(const Store& store);

// Such as "smm 23x23x23 f64 transposed atomic, long".
std::string title_of(const Record& record);
std::string problem_title(const Record& record);  // without the size of call

}  // namespace smmforge
