// Plots as inline SVG.
#pragma once

#include <string>
#include <vector>

namespace smmforge {

// Safe between tags and inside attributes.
std::string escaped(std::string_view words);

struct PlotAxis {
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
  Plot(PlotAxis x, PlotAxis y);

  void dot(Point point, size_t colour, std::string_view tip);
  void line(const std::vector<Point>& points, size_t colour, std::string_view tip);
  void label(Point point, std::string_view words);                     // just above it
  void label_end(Point point, size_t colour, std::string_view words);  // to its right
  void legend(size_t colour, std::string_view name);
  std::string svg() const;

 private:
  Point place(Point point) const;

  PlotAxis x_;
  PlotAxis y_;
  std::string marks_;
  int legends_ = 0;
  std::vector<double> label_heights_;
};

}  // namespace smmforge
