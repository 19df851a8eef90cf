// What a database holds, as one HTML page that needs nothing else.
#pragma once

#include "tuning/store/store.hpp"

namespace smmforge {

// `on_step` is told of each long step as it begins.
std::string html_report(const Store& store,
                        const std::function<void(const std::string&)>& on_step = nullptr);

// Such as "smm 23x23x23 f64 transposed atomic, long".
std::string title_of(const Record& record);
std::string problem_title(const Record& record);  // without the size of call

}  // namespace smmforge
