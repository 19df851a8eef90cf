// Plots as inline SVG.
#pragma once

#include <string>
#include <vector>

namespace smmforge {

// Safe between tags and inside attributes.
std::string escaped(std::string_view words);

struct Axis {
  std::string label;
  double least;
  double most;
  bool logarithmic = false;
};

struct Point {
  double x;
  double y;
};

// `tip` shows when the pointer rests on a mark.
class Plot {
 public:
  Plot(Axis x, Axis y);

  void dot(Point point, size_t colour, std::string_view tip);
  void line(const std::vector<Point>& points, size_t colour, std::string_view tip);
  void legend(size_t colour, std::string_view name);
  std::string svg() const;

 private:
  Point place(Point point) const;

  Axis x_;
  Axis y_;
  std::string marks_;
  int legends_ = 0;
};

}  // namespace smmforge
