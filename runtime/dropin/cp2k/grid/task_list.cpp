#include "runtime/dropin/cp2k/grid/task_list.hpp"

#include <numbers>
#include <set>

#include "generator/cpu/thread_pool.hpp"
#include "runtime/dropin/cp2k/host/symbols.hpp"

namespace smmforge::cp2k {
namespace {

// CP2K's grid_basis_set.
struct HostBasis {
  int sets;
  int functions;
  int row_length;
  int most_primitives;
  const int* least_l;
  const int* greatest_l;
  const int* primitives;
  const int* set_functions;
  const int* first_functions;
  const double* weights;    // [function][row_length]
  const double* exponents;  // [set][most_primitives]
};

kernel::Range add_kind(ops::GaussianSystem& system, const HostBasis& basis) {
  using gaussians::monomials;
  for (int set = 0, next_function = 0; set < basis.sets;
       next_function += basis.set_functions[set++]) {
    const int l = basis.greatest_l[set];
    if (l > gaussians::kMostL) refuse("an angular momentum of {} is not covered", l);
    if (basis.first_functions[set] != next_function + 1) refuse("a basis with gaps is not covered");
    std::vector<double> weights;
    for (int primitive = 0; primitive < basis.primitives[set]; ++primitive) {
      for (int function = 0; function < basis.set_functions[set]; ++function) {
        const double* const row = basis.weights + ((next_function + function) * basis.row_length +
                                                   primitive * monomials(l));
        for (int a = 0; a < monomials(l); ++a)
          weights.push_back(a < monomials(basis.least_l[set] - 1) ? 0 : row[a]);
      }
    }
    system.add_set(
        l, basis.set_functions[set],
        std::span(basis.exponents + ptrdiff_t{set} * basis.most_primitives, basis.primitives[set]),
        weights.data());
  }
  return system.end_kind();
}

struct LiveLists {
  static LiveLists& get() {
    static auto& instance = *new LiveLists;
    return instance;
  }

  std::mutex mutex;
  std::set<const void*> lists;
};

}  // namespace

TaskList* TaskList::of(const void* handle) {
  const std::lock_guard lock(LiveLists::get().mutex);
  return LiveLists::get().lists.contains(handle) ? static_cast<TaskList*>(const_cast<void*>(handle))
                                                 : nullptr;
}

bool TaskList::any_exists() {
  const std::lock_guard lock(LiveLists::get().mutex);
  return !LiveLists::get().lists.empty();
}

TaskList::TaskList() {
  const std::lock_guard lock(LiveLists::get().mutex);
  LiveLists::get().lists.insert(this);
}

TaskList::~TaskList() {
  static const HostFunction<void(void*)> free_list("grid_free_task_list");
  if (hosts_ != nullptr) free_list(hosts_);
  const std::lock_guard lock(LiveLists::get().mutex);
  LiveLists::get().lists.erase(this);
}

void TaskList::set_geometry(const FortranCall& call) {
  const auto number = [&](int i) { return static_cast<size_t>(call.by_value<int>(i)); };
  is_orthorhombic_ = call.by_value<uint8_t>(0) != 0;
  const auto [tasks, levels, atoms, kinds, blocks] =
      std::array{number(1), number(2), number(3), number(4), number(5)};
  int next = 6;
  const auto copy = [&]<class T>(std::vector<T>& to, size_t count) {
    const auto* const from = call.pointer<const T>(next++);
    to.assign(from, from + count);
  };
  copy(block_offsets_, blocks);
  copy(positions_, 3 * atoms);
  copy(kinds_, atoms);
  copy(bases_, kinds);
  for (std::vector<int>& column : columns_) copy(column, tasks);
  copy(radii_, tasks);
  copy(separations_, 3 * tasks);
  for (std::vector<int>& sizes : level_sizes_) copy(sizes, 3 * levels);
  for (std::vector<double>& steps : level_steps_) copy(steps, 9 * levels);

  hosts_is_current_ = false;
  ticket_.emplace();
  failures_ = 0;
  obstacle_.clear();
  points_ = core_seconds_ = 0;
  try {
    describe();
    measure();
  } catch (const Failure& failure) {
    obstacle_ = failure.what();
  }
}

void TaskList::describe() {
  system_ = {};
  system_.is_stepped = is_orthorhombic_;
  for (size_t i = 0; i < level_sizes_[0].size() / 3; ++i) {
    gaussians::Level level{};
    for (size_t k = 0; int* sizes : {level.period, level.sides, level.shift, level.border})
      std::copy_n(&level_sizes_.at(k++)[3 * i], 3, sizes);
    std::memcpy(level.step, &level_steps_[0][9 * i], sizeof level.step);
    std::memcpy(level.inverse, &level_steps_[1][9 * i], sizeof level.inverse);
    system_.add_level(level);
  }
  std::vector<kernel::Range> kinds;
  kinds.reserve(bases_.size());
  for (const void* basis : bases_)
    kinds.push_back(basis != nullptr ? add_kind(system_, *static_cast<const HostBasis*>(basis))
                                     : system_.end_kind());
  for (size_t atom = 0; atom < kinds_.size(); ++atom)
    system_.add_atom(&positions_[3 * atom], kinds.at(kinds_[atom] - 1));
}

// A core of the host needs about a nanosecond for a point, and more for each degree. Without the
// stepped ball it needs three times as long.
void TaskList::measure() {
  std::vector<double> points_in_unit_ball;
  for (const gaussians::Level& level : system_.levels) {
    double density = 4 * std::numbers::pi / 3;
    for (int axis = 0; axis < 3; ++axis) density *= gaussians::plane_density(level, axis);
    points_in_unit_ball.push_back(density);
  }
  length_ = 0;
  for (size_t i = 0; i < radii_.size(); ++i) {
    const gaussians::Task each = task(i);
    const auto set = [&](int side) -> const gaussians::Set& {
      return system_.sets[system_.atoms[each.atom[side]].first_set + each.set[side]];
    };
    length_ = std::max<int64_t>(
        length_, each.block + int64_t{set(0).atom_functions} * set(1).atom_functions);
    const double touched =
        points_in_unit_ball[each.level] * each.radius * each.radius * each.radius;
    points_ += touched;
    core_seconds_ +=
        touched * (0.9e-9 + 0.27e-9 * (set(0).l + set(1).l)) * (is_orthorhombic_ ? 1 : 3);
  }
}

gaussians::Task TaskList::task(size_t number) const {
  const auto index = [&](Column column) { return columns_[column][number] - 1; };
  const double* const apart = &separations_[3 * number];
  return {index(kLevel),
          columns_[kMask][number],
          {index(kAtomI), index(kAtomJ)},
          {index(kSetI), index(kSetJ)},
          {index(kPrimitiveI), index(kPrimitiveJ)},
          block_offsets_[index(kBlock)],
          radii_[number],
          {apart[0], apart[1], apart[2]}};
}

void* TaskList::hosts_list() {
  if (std::exchange(hosts_is_current_, true)) return hosts_;
  const auto count = [](const auto& array, size_t each = 1) {
    return static_cast<int>(array.size() / each);
  };
  const auto data = [](const auto& arrays) {
    return std::apply([](const auto&... array) { return std::tuple(array.data()...); }, arrays);
  };
  const auto arguments =
      std::tuple_cat(std::tuple(is_orthorhombic_, count(radii_), count(level_sizes_[0], 3),
                                count(kinds_), count(bases_), count(block_offsets_)),
                     data(std::tie(block_offsets_, positions_, kinds_, bases_)), data(columns_),
                     data(std::tie(radii_, separations_)), data(level_sizes_), data(level_steps_),
                     std::tuple(&hosts_));
  std::apply(
      [](auto... words) {
        HostFunction<void(decltype(words)...)>("grid_create_task_list")(words...);
      },
      arguments);
  return hosts_;
}

const ops::GaussianSystem& TaskList::system() const {
  if (!obstacle_.empty()) refuse("{}", obstacle_);
  return system_;
}

void TaskList::write(offload::Outbox& request, ThreadPool& threads) {
  constexpr int kMostFailures = 2;
  constexpr double kTasksPerThread = 5000;
  const ops::GaussianSystem& own = system();
  if (failures_++ >= kMostFailures) refuse("earlier calls with this task list failed");
  if (!ticket_->write(request)) return;
  request.put(own.is_stepped);
  request.put_all<gaussians::Level>(own.levels);
  request.put_all<gaussians::Atom>(own.atoms);
  request.put_all<gaussians::Set>(own.sets);
  request.put_all<double>(own.exponents);
  request.put_all<double>(own.weights);
  request.put(radii_.size());
  auto* const sent = reinterpret_cast<gaussians::Task*>(
      request.append(offload::words_for(radii_.size() * sizeof(gaussians::Task))));
  threads.run_over(tasks(), static_cast<double>(tasks()) / kTasksPerThread,
                   [&](int64_t begin, int64_t end) {
                     for (int64_t i = begin; i < end; ++i) sent[i] = task(i);
                   });
}

void TaskList::confirm() {
  ticket_->confirm();
  failures_ = 0;
}

SentList::SentList(offload::Reader& request) {
  system.is_stepped = request.get<bool>();
  system.levels = request.get_all<gaussians::Level>();
  system.atoms = request.get_all<gaussians::Atom>();
  system.sets = request.get_all<gaussians::Set>();
  system.exponents = request.get_all<double>();
  system.weights = request.get_all<double>();
  tasks = request.view_all<gaussians::Task>();
}

}  // namespace smmforge::cp2k
