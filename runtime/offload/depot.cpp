#include "runtime/offload/depot.hpp"

#include <mutex>
#include <random>
#include <utility>

namespace smmforge::offload {
namespace {

struct HeldTickets {
  static HeldTickets& get() {
    static auto& instance = *new HeldTickets;
    return instance;
  }

  const int64_t owner = [] {
    std::random_device random;
    return std::uniform_int_distribution<int64_t>()(random);
  }();
  std::mutex mutex;
  int64_t issued = 0;
  std::vector<int64_t> numbers;
};

}  // namespace

Ticket::Ticket() {
  HeldTickets& held = HeldTickets::get();
  const std::lock_guard lock(held.mutex);
  number_ = held.numbers.emplace_back(held.issued++);
}

Ticket::~Ticket() {
  HeldTickets& held = HeldTickets::get();
  const std::lock_guard lock(held.mutex);
  std::erase(held.numbers, number_);
}

bool Ticket::write(Outbox& request) {
  HeldTickets& held = HeldTickets::get();
  const std::lock_guard lock(held.mutex);
  const bool brings_object = !std::exchange(is_deposited_, false);
  request.put(held.owner);
  request.put(number_);
  request.put(brings_object);
  request.put_all<int64_t>(held.numbers);
  return brings_object;
}

ReadTicket::ReadTicket(Reader& request)
    : owner(request.get<int64_t>()),
      number(request.get<int64_t>()),
      brings_object(request.get<bool>()),
      held(request.view_all<int64_t>()) {}

}  // namespace smmforge::offload
