#include "tuning/report/plot.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "generator/core/error.hpp"

namespace smmforge {
namespace {

constexpr double kLeft = 70;
constexpr double kRight = 700;
constexpr double kTop = 15;
constexpr double kBottom = 325;

const char* colour_at(size_t index) {
  constexpr std::array kColours{"#1f6fb4", "#e07b16", "#2a9148", "#c4322f", "#8058b0", "#7a5548"};
  return kColours.at(index % kColours.size());
}

double fraction(const PlotAxis& axis, double value) {
  const auto scaled = [&](double v) { return axis.logarithmic ? std::log(v) : v; };
  const double share =
      (scaled(value) - scaled(axis.least)) / (scaled(axis.most) - scaled(axis.least));
  return std::clamp(share, 0.0, 1.0);
}

// Round values: 1, 2 and 5 times a power of ten.
std::vector<double> ticks_of(const PlotAxis& axis) {
  std::vector<double> round;
  for (int power = -9; power < 18; ++power) {
    for (const double digit : {1, 2, 5}) round.push_back(digit * std::pow(10, power));
  }
  std::vector<double> ticks;
  if (axis.logarithmic) {
    const size_t step = axis.most / axis.least > 3000 ? 3 : 1;
    for (size_t i = 0; i < round.size(); i += step) ticks.push_back(round[i]);
  } else {
    const double step =
        *std::lower_bound(round.begin(), round.end() - 1, (axis.most - axis.least) / 8);
    for (int i = 0; i <= 8; ++i) ticks.push_back((std::ceil(axis.least / step) + i) * step);
  }
  std::erase_if(ticks, [&](double tick) { return tick < axis.least || tick > axis.most; });
  return ticks;
}

}  // namespace

std::string escaped(std::string_view words) {
  std::string safe;
  for (const char c : words) {
    safe += std::string_view("&<>\"'").find(c) == std::string::npos ? std::string(1, c)
                                                                    : text("&#{};", int{c});
  }
  return safe;
}

Plot::Plot(PlotAxis x, PlotAxis y) : x_(std::move(x)), y_(std::move(y)) {}

Point Plot::place(Point point) const {
  return {kLeft + (kRight - kLeft) * fraction(x_, point.x),
          kBottom - (kBottom - kTop) * fraction(y_, point.y)};
}

void Plot::dot(Point point, size_t colour, std::string_view tip) {
  const auto [x, y] = place(point);
  marks_ += text(
      "<circle cx='{:.1f}' cy='{:.1f}' r='4' fill='{}' opacity='.7'><title>{}</title></circle>\n",
      x, y, colour_at(colour), escaped(tip));
}

void Plot::line(const std::vector<Point>& points, size_t colour, std::string_view tip) {
  std::string corners;
  for (const Point& point : points)
    corners += text("{:.1f},{:.1f} ", place(point).x, place(point).y);
  marks_ += text(
      "<polyline points='{}' fill='none' stroke='{}' stroke-width='1.5' opacity='.7'>"
      "<title>{}</title></polyline>\n",
      corners, colour_at(colour), escaped(tip));
}

void Plot::label(Point point, std::string_view words) {
  const auto [x, y] = place(point);
  marks_ += text("<text x='{:.1f}' y='{:.1f}' font-size='11' text-anchor='middle'>{}</text>\n", x,
                 y - 7, escaped(words));
}

// The labels stand in the right margin, each as near to its line's height as the others allow.
void Plot::label_end(Point point, size_t colour, std::string_view words) {
  constexpr double kLineHeight = 12;
  constexpr size_t kLongest = 36;
  const auto [x, wanted] = place(point);
  const auto is_free = [&](double y) {
    return y >= kTop && y <= kBottom + 2 * kLineHeight &&
           std::ranges::none_of(label_heights_,
                                [&](double other) { return std::abs(other - y) < kLineHeight; });
  };
  double y = wanted;
  for (int step = 1; !is_free(y) && step < 2 * kBottom; ++step) y += step % 2 == 0 ? -step : step;
  label_heights_.push_back(y);
  marks_ += text(
      "<path d='M{0:.1f} {1:.1f}H{2}L{3} {4:.1f}' fill='none' stroke='{5}' stroke-dasharray='1 3'/>"
      "<text x='{3}' y='{4:.1f}' dx='2' dy='3' font-size='10' fill='{5}'>{6}{7}</text>\n",
      x, wanted, kRight, kRight + 10, y, colour_at(colour), escaped(words.substr(0, kLongest)),
      words.size() > kLongest ? "..." : "");
}

void Plot::legend(size_t colour, std::string_view name) {
  marks_ += text("<text x='{}' y='{}' fill='{}'>{}</text>\n", kRight + 12,
                 kTop + 12 + 18 * legends_++, colour_at(colour), escaped(name));
}

std::string Plot::svg() const {
  std::string frame;
  for (const double tick : ticks_of(x_)) {
    frame += text(
        "<path d='M{0:.1f} {1}V{2}' stroke='#ddd'/><text x='{0:.1f}' y='{3}' "
        "text-anchor='middle'>{4:g}</text>\n",
        place({tick, y_.least}).x, kTop, kBottom, kBottom + 18, tick);
  }
  for (const double tick : ticks_of(y_)) {
    frame += text(
        "<path d='M{1} {0:.1f}H{2}' stroke='#ddd'/><text x='{3}' y='{0:.1f}' dy='4' "
        "text-anchor='end'>{4:g}</text>\n",
        place({x_.least, tick}).y, kLeft, kRight, kLeft - 6, tick);
  }
  return text(
      "<svg viewBox='0 0 900 370' font-size='13' role='img'>\n{}"
      "<text x='{}' y='364' text-anchor='middle'>{}</text>\n"
      "<text transform='translate(14 {}) rotate(-90)' text-anchor='middle'>{}</text>\n{}</svg>\n",
      frame, (kLeft + kRight) / 2, escaped(x_.label), (kTop + kBottom) / 2, escaped(y_.label),
      marks_);
}

}  // namespace smmforge
