#include "runtime/offload/agreement.hpp"

#include <unistd.h>

#include <fstream>

#include "generator/core/error.hpp"

namespace smmforge::offload {
namespace {

// What each rank tells the others about itself.
struct Introduction {
  size_t version;
  size_t kernel;  // the same on one machine, in all its containers
  size_t node;    // the same where processes can share memory
  Segment::Address mailbox;
  Segment::Address journal;
  Take take;
  unsigned subjects;
  int pool;
  bool loose_filter;
  bool verify;
};

Introduction introduction(const PreloadSettings& settings, const Pool* pool,
                          const Journal* journal) {
  std::string boot;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  std::error_code ignored;
  const std::string ipc = std::filesystem::read_symlink("/proc/self/ns/ipc", ignored);
  const std::hash<std::string> hash;
  return {hash(SMMFORGE_VERSION),
          hash(boot),
          hash(boot + name.data() + ipc),
          pool != nullptr ? pool->mailbox()->address() : Segment::Address{},
          journal != nullptr ? journal->address() : Segment::Address{},
          settings.take,
          settings.subjects,
          settings.pool,
          settings.loose_filter,
          settings.verify};
}

void settle_settings(const std::vector<Introduction>& all, Agreement& agreed) {
  PreloadSettings& settings = agreed.settings;
  const auto values = [](const Introduction& x) {
    return std::tie(x.take, x.subjects, x.pool, x.loose_filter, x.verify);
  };
  for (const Introduction& each : all) {
    if (each.version != all.front().version)
      refuse("the ranks have different releases of smmforge");
    if (values(each) != values(all.front()))
      agreed.notes.insert("the ranks' settings differ, so all use the most cautious of them");
    settings.take = std::min(settings.take, each.take);
    settings.subjects &= each.subjects;
    settings.pool = std::min(settings.pool, each.pool);
    settings.loose_filter &= each.loose_filter;
    settings.verify |= each.verify;
  }
}

void find_nodes(const std::vector<Introduction>& all, int rank, Agreement& agreed) {
  std::map<size_t, int> first_ranks;
  for (int other = 0; other < std::ssize(all); ++other) {
    first_ranks.try_emplace(all[other].node, other);
    if (all[other].kernel == all[rank].kernel && all[other].node != all[rank].node) {
      agreed.notes.insert(
          "some ranks of one machine cannot pool their work, since their host names or IPC "
          "namespaces differ");
    }
  }
  agreed.node = first_ranks.at(all[rank].node);
  agreed.nodes = static_cast<int>(first_ranks.size());
}

// The first rank with a journal speaks for the job, and the first of each node lends it to the
// rest.
void choose_journal(const std::vector<Introduction>& all, int rank, Agreement& agreed) {
  const auto has_journal = [](const Introduction& x) { return x.journal.id >= 0; };
  const auto speaker = std::ranges::find_if(all, has_journal);
  agreed.speaks = rank == (speaker == all.end() ? 0 : speaker - all.begin());
  const auto keeper = std::ranges::find_if(
      all, [&](const Introduction& x) { return has_journal(x) && x.node == all[rank].node; });
  if (keeper == all.end()) return;
  agreed.keeps_journal = keeper - all.begin() == rank;
  if (!agreed.keeps_journal) agreed.journal = Journal::open(keeper->journal);
}

// Neighbours must all see each other, or they would disagree on who leads. If any cannot, each rank
// is a pool of its own.
void find_neighbours(const Ranks& job, const std::vector<Introduction>& all, const Pool& pool,
                     Agreement& agreed) {
  double failures = 0;
  try {
    for (int other = 0; other < job.size(); ++other) {
      if (all[other].node != all[job.rank()].node) continue;
      if (other != job.rank() && !pool.why_not_shared().empty())
        fail(Code::kUnavailable, "{}", pool.why_not_shared());
      agreed.neighbours.push_back({other, other == job.rank()
                                              ? pool.mailbox()
                                              : std::make_shared<Segment>(all[other].mailbox)});
    }
  } catch (const Failure& failure) {
    failures = 1;
    agreed.notes.insert(text("the ranks cannot pool their work: {}", failure.what()));
  }
  job.sum({&failures, 1});
  if (failures > 0) agreed.neighbours = {{job.rank(), pool.mailbox()}};
}

}  // namespace

Agreement agree(const Ranks& job, const PreloadSettings& own, const Pool* pool) {
  Agreement agreed{.settings = own, .journal = Journal::open(own.journal)};
  const std::vector<Introduction> all =
      job.gather_plain(introduction(own, pool, agreed.journal.get()));
  settle_settings(all, agreed);
  find_nodes(all, job.rank(), agreed);
  choose_journal(all, job.rank(), agreed);
  if (agreed.settings.take != Take::kNone) find_neighbours(job, all, *pool, agreed);
  return agreed;
}

}  // namespace smmforge::offload
