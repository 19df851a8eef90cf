// The tuner's work: one job for each problem.
#pragma once

#include "tuning/workloads/workload.hpp"

namespace smmforge {

// The cases that one record is to serve. A candidate's time is the geometric mean over them.
struct JobPart {
  CallSize call_size;
  std::vector<Case> cases;

  // Names the cases, for a record.
  std::string workload() const;
};

struct Job {
  Problem problem;
  double weight = 0;
  std::vector<JobPart> parts = {};
};

struct Shard {
  int index = 0;
  int count = 1;
};

// The shard's share of the jobs, the heaviest first. Every shard must be given the same cases.
std::vector<Job> jobs_for(const std::vector<Case>& cases, Shard shard = {});

}  // namespace smmforge
