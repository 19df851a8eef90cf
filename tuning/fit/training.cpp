#include "tuning/fit/training.hpp"

#include <numeric>
#include <utility>

#include "tuning/data/array.hpp"

namespace smmforge {
namespace {

constexpr int kEpochs = 80;
constexpr size_t kGroupsAStep = 8;
constexpr double kRate = 4e-3;
constexpr double kWarmingSteps = 100;
constexpr float kDecay = 0.3F;
constexpr double kOutlier = 0.05;  // a larger error pulls no harder
constexpr double kDoubt = 0.1;     // of a choice between two costs

constexpr size_t kFirst = Network::kFirst;
constexpr size_t kSecond = Network::kSecond;

struct Lesson {
  std::vector<std::vector<float>> inputs;  // for each sample
  std::vector<Aim> aims;
};

void centre(std::vector<double>& values, const std::vector<Aim>& aims) {
  double sum = 0;
  double weight = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    sum += aims[i].weight * values[i];
    weight += aims[i].weight;
  }
  for (double& value : values) value -= sum / weight;
}

// The gradient of the cost that a choice would meet, if it took each sample with a chance that
// falls with its predicted cost. A fit of the errors alone shrugs off the few kernels that look
// fast and are very slow, and those are the ones that a search finds.
std::vector<double> choosing_slopes(const std::vector<Network::Activity>& activities,
                                    const std::vector<Aim>& aims) {
  const float least = std::ranges::min(activities, {}, &Network::Activity::cost).cost;
  std::vector<double> slopes;
  double all = 0;
  double met = 0;
  for (size_t i = 0; i < aims.size(); ++i) {
    const double chance = slopes.emplace_back(std::exp((least - activities[i].cost) / kDoubt));
    all += chance;
    met += chance * aims[i].cost;
  }
  for (size_t i = 0; i < aims.size(); ++i) slopes[i] *= (met / all - aims[i].cost) / all / kDoubt;
  return slopes;
}

// The gradient of a hidden layer's weights, from that of its sums.
template <size_t Units>
void add_gradient(std::span<const float> inputs, const std::array<float, Units> of_sums,
                  float* gradient) {
  for (const float input : inputs) {
    for (size_t unit = 0; unit < Units; ++unit) gradient[unit] += input * of_sums[unit];
    gradient += Units;
  }
  for (size_t unit = 0; unit < Units; ++unit) gradient[unit] += of_sums[unit];
}

class Trainer {
 public:
  Trainer(std::span<const SampleGroup* const> groups, uint64_t seed)
      : inputs_(groups.front()->front().features.size()), random_(seed) {
    for (const SampleGroup* group : groups) {
      Lesson& lesson = lessons_.emplace_back(Lesson{{}, aims_of(*group)});
      for (const Sample& sample : *group) {
        std::vector<float>& inputs = lesson.inputs.emplace_back(sample.features);
        std::ranges::transform(inputs, inputs.begin(), Network::input_for);
      }
    }
    for (size_t i = 0; i < inputs_; ++i) standardise(i);
    draw_weights(0, inputs_ * kFirst, 1 / std::sqrt(inputs_));
    draw_weights(Network::second_at(inputs_), kFirst * kSecond, 1 / std::sqrt(kFirst));
    draw_weights(Network::last_at(inputs_), kSecond, 0.1 / std::sqrt(kSecond));
  }

  Network run() {
    const size_t all = kEpochs * lessons_.size();
    for (size_t done = 0; done < all; ++done) {
      if (done % lessons_.size() == 0) random_.shuffle(lessons_);
      learn(lessons_[done % lessons_.size()]);
      if ((done + 1) % kGroupsAStep != 0) continue;
      const auto so_far = static_cast<double>(done);
      step(static_cast<float>(kRate * std::min(1.0, so_far / kGroupsAStep / kWarmingSteps) *
                              (1 - so_far / static_cast<double>(all))));
    }
    // The first layer takes over the standardising.
    std::vector<float>& weights = network_.weights;
    for (size_t at = 0; at < inputs_ * kFirst; ++at) {
      weights[at] *= scales_[at / kFirst];
      weights[inputs_ * kFirst + at % kFirst] -= weights[at] * means_[at / kFirst];
    }
    return network_;
  }

 private:
  // An input that never varied teaches nothing, and is ignored.
  void standardise(size_t input) {
    const auto mean_of = [&](const auto& change) {
      double sum = 0;
      double count = 0;
      for (Lesson& lesson : lessons_) {
        for (std::vector<float>& inputs : lesson.inputs) sum += change(inputs[input]);
        count += static_cast<double>(lesson.inputs.size());
      }
      return static_cast<float>(sum / count);
    };
    const float mean = means_.emplace_back(mean_of([](float x) { return x; }));
    const float variance = mean_of([&](float x) { return (x - mean) * (x - mean); });
    const float scale = scales_.emplace_back(variance > 1e-6 ? 1 / std::sqrt(variance) : 0);
    for (Lesson& lesson : lessons_) {
      for (std::vector<float>& inputs : lesson.inputs)
        inputs[input] = (inputs[input] - mean) * scale;
    }
  }

  void draw_weights(size_t first, size_t count, double deviation) {
    for (float& weight : std::span(network_.weights).subspan(first, count))
      weight = static_cast<float>(deviation * std::sqrt(3) * (random_.below(2001) / 1000.0 - 1));
  }

  void learn(const Lesson& lesson) {
    std::vector<Network::Activity> activities(lesson.aims.size());
    std::vector<double> errors(lesson.aims.size());
    for (size_t i = 0; i < errors.size(); ++i) {
      activities[i] = network_.run(lesson.inputs[i]);
      errors[i] = activities[i].cost - lesson.aims[i].cost;
    }
    centre(errors, lesson.aims);
    for (double& error : errors) error = std::clamp(error, -kOutlier, kOutlier);
    centre(errors, lesson.aims);
    const std::vector<double> choosing = choosing_slopes(activities, lesson.aims);
    for (size_t i = 0; i < errors.size(); ++i) {
      propagate(lesson.inputs[i], activities[i],
                static_cast<float>(lesson.aims[i].weight * errors[i] + choosing[i]));
    }
  }

  void propagate(std::span<const float> inputs, const Network::Activity& activity, float error) {
    const size_t second_at = Network::second_at(inputs_);
    const size_t last_at = Network::last_at(inputs_);
    std::array<float, kSecond> of_second{};
    for (size_t unit = 0; unit < kSecond; ++unit) {
      gradient_[last_at + unit] += error * activity.second[unit];
      of_second[unit] = activity.second[unit] > 0 ? error * network_.weights[last_at + unit] : 0;
    }
    std::array<float, kFirst> of_first{};
    for (size_t unit = 0; unit < kFirst; ++unit) {
      if (activity.first[unit] == 0) continue;
      of_first[unit] = std::transform_reduce(of_second.begin(), of_second.end(),
                                             &network_.weights[second_at + unit * kSecond], 0.0F);
    }
    add_gradient(activity.first, of_second, &gradient_[second_at]);
    add_gradient(inputs, of_first, gradient_.data());
  }

  void step(float rate) {
    // It keeps the averages of a unit that is never active from becoming denormal, and so slow.
    constexpr float kTiny = 1e-16F;
    for (size_t i = 0; i < gradient_.size(); ++i) {
      const float slope = std::exchange(gradient_[i], 0);
      mean_slopes_[i] += 0.1F * (slope + kTiny - mean_slopes_[i]);
      mean_squares_[i] += 0.01F * (slope * slope + kTiny - mean_squares_[i]);
      network_.weights[i] -=
          rate * (mean_slopes_[i] / std::sqrt(mean_squares_[i]) + kDecay * network_.weights[i]);
    }
  }

  size_t inputs_;
  Random random_;
  std::vector<Lesson> lessons_;
  std::vector<float> means_;
  std::vector<float> scales_;
  Network network_{std::vector<float>(Network::size_for(inputs_))};
  std::vector<float> gradient_ = network_.weights;
  std::vector<float> mean_slopes_ = gradient_;
  std::vector<float> mean_squares_ = gradient_;
};

}  // namespace

Network train_network(std::span<const SampleGroup* const> groups, uint64_t seed) {
  return Trainer(groups, seed).run();
}

}  // namespace smmforge
