// The records and cost models that a context can use: the user's files, then the shipped ones.
#pragma once

#include <memory>

#include "generator/core/cost_model.hpp"
#include "runtime/core/params/choice.hpp"
#include "runtime/core/params/record.hpp"

namespace smmforge {

class Catalogue {
 public:
  struct File {
    std::string name;
    size_t records = 0;
    size_t models = 0;  // of those
    size_t stale = 0;   // of those, how many were measured with other templates than today's
    std::string fault;  // why it is not used
  };

  // A file that cannot be used is left out, with a warning. Fails only if memory runs out.
  explicit Catalogue(const Settings& settings);

  std::vector<File> files() const;

  Choice choose(const Problem& problem, CallSize call_size, const DeviceInfo& device) const;

  // What no record would have: the choice of the first model that covers the problem, or the
  // rule's.
  Config untuned(const Problem& problem, CallSize call_size, const DeviceInfo& device) const;

  // By that model. Empty if there is none.
  Estimate estimate(const Problem& problem, CallSize call_size, const DeviceInfo& device) const;

  struct NamedModel {
    const std::string& file;
    const CostModel& costs;
  };

  // In the order of the files, and in each the device's own first.
  std::vector<NamedModel> models(std::string_view family, const DeviceInfo& device) const;

  // Null if there is none.
  const CostModel* route_model(const DeviceInfo& device) const;

  // Legal configurations from records for like problems on like devices, the most alike first. A
  // user's kernel has no rule to fall back on, so its records count however far away they are.
  std::vector<Choice> alike(const Problem& problem, CallSize call_size, const DeviceInfo& device,
                            size_t most) const;

  // The first recorded device whose name holds this word.
  std::optional<DeviceInfo> device_called(std::string_view word) const;

 private:
  struct Entry;
  struct Model;
  struct Loaded;
  using Files = std::vector<std::shared_ptr<const Loaded>>;

  template <class Read>
  static std::shared_ptr<const Loaded> load(const std::string& name, const Read& read,
                                            const Settings& settings = {});
  static Files load_shipped();

  // Adds the records that a user's kernel brings with it.
  Files files_for(const Problem& problem) const;
  static std::vector<NamedModel> models_in(const Files& files, std::string_view family,
                                           const DeviceInfo& device);
  std::vector<Choice> within(double farthest, const Problem& problem, CallSize call_size,
                             const DeviceInfo& device, size_t most) const;
  std::optional<Config> modelled(const Problem& problem, CallSize call_size,
                                 const DeviceInfo& device) const;

  std::vector<Variant> pinned_;
  Files files_;
};

}  // namespace smmforge
