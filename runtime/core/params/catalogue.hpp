// The records that a context can use: the user's files, then the shipped ones.
#pragma once

#include "runtime/core/params/choice.hpp"
#include "runtime/core/params/record.hpp"

namespace smmforge {

class Catalogue {
 public:
  struct File {
    std::string name;
    size_t records;
    std::string fault;  // why it is not used
  };

  // A file that cannot be used is left out, with a warning.
  explicit Catalogue(const Settings& settings);

  const std::vector<File>& files() const { return files_; }

  Choice choose(const Problem& problem, CallSize call_size, const DeviceInfo& device) const;

  // Legal configurations from records for like problems on like devices, the most alike first.
  std::vector<Choice> alike(const Problem& problem, CallSize call_size, const DeviceInfo& device,
                            size_t most) const;

  // The first recorded device whose name holds this word.
  std::optional<DeviceInfo> device_called(std::string_view word) const;

 private:
  struct Entry {
    Problem problem;
    Record record;
    size_t file;
    bool current;  // measured with today's templates
  };

  template <class Read>
  void add(const std::string& name, const Read& read);

  std::vector<Variant> pinned_;
  std::vector<File> files_;
  std::vector<Entry> entries_;
};

}  // namespace smmforge
