#include "tuning/search/tuner.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <set>
#include <utility>

#include "generator/core/error.hpp"
#include "generator/user/family.hpp"
#include "tuning/timing/timer.hpp"

namespace smmforge {
namespace {

using Kind = Request::Kind;

constexpr double kLeastSlice = 3;      // A study learns little in fewer seconds.
constexpr double kFinalsShare = 0.15;  // The finals get this share of a slice, or what they need.
constexpr double kFinalsGrace = 2;     // They may overrun the budget by so many seconds.
constexpr double kLoadPatience = 600;
constexpr double kRoofsWorthIt = 4;  // With fewer seconds of budget, the roofs are not measured.

// A user's kernel may hang in many configurations, so a trial does not get the whole deadline. It
// gets this many times what the default configuration took with its copies, or at least the seconds
// below.
constexpr double kPatienceOverDefault = 25;
constexpr double kLeastPatience = 3;
constexpr double kUsersLoadPatience = 20;  // A load gets this beyond the deadline.

bool is_of_users(const Study& study) { return user::family_of(study.problem) != nullptr; }

// Candidates stay out of the user's kernel cache.
class ScratchCache {
 public:
  ScratchCache() : path_(std::filesystem::temp_directory_path() / "smmforge-tune-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr)
      fail(Code::kUnavailable, "cannot make {}: {}", path_, std::strerror(errno));
  }
  ScratchCache(const ScratchCache&) = delete;
  ~ScratchCache() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

Settings for_workers(Settings settings, const Machine& machine, const ScratchCache& cache) {
  settings.backend = machine.backend;
  settings.jit = Jit::kSync;
  settings.stats = settings.shipped_params = false;
  settings.params.clear();
  settings.capture_dir.clear();
  settings.cache_dir = cache.path();
  return settings;
}

class Tuner {
 public:
  Tuner(const std::vector<Study>& studies, const Settings& settings, const Machine& machine,
        const TuneOptions& options, Store& store, TuneObserver& observer)
      : studies_(studies),
        machine_(machine),
        options_(options),
        store_(store),
        observer_(observer),
        catalogue_(settings),
        settings_(for_workers(settings, machine, cache_)),
        timer_(timing_service(settings_, studies)),
        workers_{&timer_},
        roofs_(store.roofs(machine.device.name)) {
    for (int i = 0; i < options.compilers && !machine.device.is_cpu(); ++i) {
      workers_.push_back(
          &compilers_.emplace_back(compile_service(settings_, machine.device, studies)));
    }
  }

  void run() {
    // The flops of a user's kernel are not known, so the roofs would say nothing of it.
    const bool needs_roofs = !roofs_ && !std::ranges::all_of(studies_, is_of_users);
    if (needs_roofs && seconds_until(options_.end) > kRoofsWorthIt) measure_roofs();
    double weight_left = 0;
    for (const Study& study : studies_) weight_left += study.weight;
    for (; study_ < studies_.size() && goes_on(); weight_left -= studies_[study_++].weight) {
      const double left = seconds_until(options_.end);
      run_study(
          std::min(left, std::max(kLeastSlice, left * studies_[study_].weight / weight_left)));
    }
  }

 private:
  bool goes_on(double grace = 0) {
    stopped_ = stopped_ || !observer_.on_progress(study_, parts_);
    return !stopped_ && seconds_until(options_.end) > -grace;
  }

  // Returns nothing if the tuner stops first.
  std::optional<Reply> ask(const Request& request, double patience, double grace = 0) {
    if (!goes_on(grace)) return std::nullopt;
    timer_.send(request, patience);
    for (; goes_on(grace); Worker::await_any(std::array{&timer_})) {
      if (auto reply = timer_.collect()) return reply;
    }
    timer_.stop();
    return std::nullopt;
  }

  // A busy machine makes the roofs too low, so the better of two measurements stays.
  void measure_roofs() {
    const auto reply = ask({Kind::kRoofs}, options_.patience);
    if (!reply || reply->status != Status::kOk) return;
    const Roofs old = roofs_.value_or(Roofs{});
    roofs_ = {std::max(old.flops_per_second, reply->flops),
              std::max(old.bytes_per_second, reply->bytes)};
    store_.put_roofs(machine_.device.name, *roofs_);
  }

  // Only arithmetic gives a bound, since a trial's data may fit in a cache. The roof is that of
  // doubles, and some GPUs have 64 times as many units for floats.
  bool is_impossible(const Reply& reply, double seconds) const {
    constexpr double kBeyondDoubt = 2;
    if (!roofs_ || !is_time(seconds)) return false;
    const double units = reply.in_double ? 1 : (machine_.device.is_cpu() ? 2 : 64);
    return reply.flops / seconds > kBeyondDoubt * units * roofs_->flops_per_second;
  }

  // If a time beats the roof, the roof is measured again, and then the time. A time that still
  // beats it is discarded.
  Reply within_roof(Request request, Reply reply) {
    const auto impossible = [&](double seconds) { return is_impossible(reply, seconds); };
    if (std::ranges::none_of(reply.numbers, impossible)) return reply;
    if (!std::exchange(doubted_roofs_, true)) measure_roofs();
    if (std::ranges::none_of(reply.numbers, impossible)) return reply;
    request.best_lead = 0;
    reply = ask(request, options_.patience).value_or(reply);
    std::ranges::replace_if(reply.numbers, impossible, 0);
    return reply;
  }

  void run_study(double slice) {
    const Clock::time_point end = in_seconds(slice);
    const Study& study = studies_[study_];
    for (const StudyPart& part : study.parts) {
      const size_t share = options_.most_trials / study.parts.size();
      parts_.emplace_back(store_, catalogue_, machine_, study.problem, part, options_.strategy,
                          std::max<size_t>(share, 1), options_.seed);
    }
    fault_.clear();
    loaded_ = doubted_roofs_ = false;
    fatal_probes_.clear();
    trial_patience_ = options_.patience;
    search_until(end, slice * kFinalsShare);
    // Every part has its first final timing before any has a second.
    for (int timing = 0; timing < kMostTimings; ++timing) {
      for (size_t part = 0; part < parts_.size() && fault_.empty(); ++part) {
        if (timing == 0 || parts_[part].has_contradiction()) run_finals(part);
      }
    }
    observer_.on_done(study_, parts_, fault_);
    parts_.clear();
  }

  void run_finals(size_t part) {
    const std::vector<Config> finalists = parts_[part].finalists();
    if (finalists.empty()) return;
    Request request{Kind::kFinals, study_, part, finalists.size()};
    std::ranges::copy(finalists, request.configs.begin());
    // A user's kernel may be slow, or may have cost the worker its life just before.
    const double grace = is_of_users(studies_[study_]) ? options_.patience : kFinalsGrace;
    std::optional<Reply> reply = ask(request, kLoadPatience, grace);
    if (!reply) return;
    reply = within_roof(request, *reply);
    if (reply->status == Status::kOk) return parts_[part].conclude(*reply);
    fault_ = text("the final timing failed: {}", reply->detail.data());
    timer_.stop();
  }

  void search_until(Clock::time_point end, double least_reserve) {
    for (;;) {
      double reserve = 0;
      for (const PartSearch& part : parts_) reserve += part.finals_seconds();
      // However short the slice, each part gets a trial.
      const bool in_time = seconds_until(end) > std::max(reserve, least_reserve) ||
                           std::ranges::count(parts_, 0U, &PartSearch::trials) > 0;
      const bool open = goes_on() && in_time && fault_.empty();
      if (open) hand_out();
      if (!timer_.busy() && (!open || std::ranges::none_of(workers_, &Worker::busy))) break;
      if (!goes_on()) break;
      Worker::await_any(workers_);
      collect(open);
    }
    for (Worker* worker : workers_) {
      if (worker->busy()) worker->stop();
    }
    compiling_.clear();
    compiled_.clear();
  }

  std::optional<Request> next_candidate() {
    for (size_t i = 0; i < parts_.size(); ++i) {
      const size_t part = turn_++ % parts_.size();
      if (const auto config = parts_[part].propose())
        return Request{Kind::kCompile, study_, part, 1, {*config}};
    }
    return std::nullopt;
  }

  std::string source_of(const Request& request) const {
    const Problem& problem = studies_[study_].problem;
    return problem.family->program({problem, request.configs[0]}).source;
  }

  // What is compiled long before it is timed was chosen on old knowledge. A user's kernel may take
  // seconds to compile or almost no time, so there all cores work until a queue forms.
  bool is_far_ahead() const {
    constexpr size_t kLongestQueue = 4;
    // Candidates that share a program all wait for its one compile.
    size_t waiting = 0;
    for (const auto& [source, requests] : compiling_) waiting += requests.size() - 1;
    if (is_of_users(studies_[study_]))
      return compiled_.size() + waiting >= std::max(kLongestQueue, loaded_ ? 0 : compilers_.size());
    return compiled_.size() + std::ranges::count_if(compilers_, &Worker::busy) > compilers_.size();
  }

  void hand_out() {
    feed_timer();
    for (;;) {
      const auto idle = std::ranges::find_if_not(compilers_, &Worker::busy);
      if (is_far_ahead() || (idle == compilers_.end() && !compilers_.empty())) break;
      const std::optional<Request> request = next_candidate();
      if (!request) break;
      if (compilers_.empty()) {
        compiled_.push_back(*request);
      } else if (const std::string source = source_of(*request); !compiling_.contains(source)) {
        idle->send(*request, options_.patience);
        compiling_[source] = {*request};
      } else {
        compiling_[source].push_back(*request);
      }
    }
    feed_timer();
  }

  void feed_timer() {
    const bool has_work = !compiled_.empty() || !compiling_.empty();
    if (timer_.busy() || !has_work) return;
    while (fatal_probes_.contains(next_probe_)) ++next_probe_;
    if (!loaded_ || !timer_.running()) {
      timer_.send({Kind::kLoad, study_}, is_of_users(studies_[study_])
                                             ? kUsersLoadPatience + options_.patience
                                             : kLoadPatience);
    } else if (next_probe_ < probes_) {
      timer_.send({Kind::kProbe, study_, 0, next_probe_++}, trial_patience_);
    } else if (!compiled_.empty()) {
      compiled_.front().kind = Kind::kTrial;
      timer_.send(parts_[compiled_.front().part].with_best(compiled_.front()), trial_patience_);
      compiled_.pop_front();
    }
  }

  void hear_of_load(const Reply& reply) {
    const bool of_users = is_of_users(studies_[study_]);
    loaded_ = reply.status == Status::kOk;
    probes_ = reply.probes;
    next_probe_ = 0;
    if (!loaded_) {
      fault_ = text("{}{}", of_users ? "its default configuration must give the reference: " : "",
                    reply.detail.data());
    } else if (of_users) {
      trial_patience_ = std::min(options_.patience,
                                 std::max(kLeastPatience, kPatienceOverDefault * reply.numbers[0]));
    }
  }

  // Such a kernel may have spoilt the process's context or the workload's inputs. Wrong answers are
  // common in a user's kernel, and there the worker only uploads the inputs again.
  bool spoils_worker(const Reply& reply) const {
    if (is_of_users(studies_[study_]))
      return reply.status == Status::kLaunchError && !reply.refused;
    return reply.status == Status::kLaunchError || reply.status == Status::kWrongAnswer;
  }

  void collect(bool open) {
    for (Worker* worker : workers_) {
      std::optional<Reply> reply = worker->collect();
      if (!reply) continue;
      const Request request = worker->request();
      if (request.kind == Kind::kTrial) reply = within_roof(request, *reply);
      const bool ok = reply->status == Status::kOk;
      if (request.kind == Kind::kLoad) {
        hear_of_load(*reply);
      } else if (request.kind == Kind::kProbe) {
        if (!ok) fatal_probes_.insert(request.count);
      } else if (request.kind == Kind::kCompile) {
        const auto waiting = compiling_.extract(source_of(request));
        for (const Request& each : waiting.mapped()) {
          ok ? compiled_.push_back(each) : parts_[each.part].hear(each.configs[0], *reply);
        }
      }
      if (spoils_worker(*reply) || (request.kind == Kind::kProbe && !ok)) worker->stop();
      if (request.kind != Kind::kTrial) continue;
      if (open) feed_timer();  // The next trial runs while this one goes to the disk.
      parts_[request.part].hear(request.configs[0], *reply);
    }
  }

  const std::vector<Study>& studies_;
  const Machine& machine_;
  const TuneOptions& options_;
  Store& store_;
  TuneObserver& observer_;
  const Catalogue catalogue_;
  const ScratchCache cache_;
  const Settings settings_;
  Worker timer_;
  std::deque<Worker> compilers_;
  std::vector<Worker*> workers_;
  std::optional<Roofs> roofs_;
  bool stopped_ = false;

  size_t study_ = 0;
  std::deque<PartSearch> parts_;
  std::map<std::string, std::vector<Request>> compiling_;  // Candidates may share a program.
  std::deque<Request> compiled_;
  size_t turn_ = 0;
  bool loaded_ = false;
  size_t probes_ = 0;
  size_t next_probe_ = 0;
  std::set<size_t> fatal_probes_;
  double trial_patience_ = 0;
  bool doubted_roofs_ = false;
  std::string fault_;
};

}  // namespace

void tune(const std::vector<Study>& studies, const Settings& settings, const Machine& machine,
          const TuneOptions& options, Store& store, TuneObserver& observer) {
  Tuner(studies, settings, machine, options, store, observer).run();
}

}  // namespace smmforge
