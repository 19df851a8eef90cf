// Objects that a rank has its leader keep between calls, such as a task list on the GPU.
//
// The rank holds a Ticket for each, and writes it into every request that needs the object. It also
// lists all tickets that it still holds. So the leader frees the other objects of that rank, and no
// call is needed for that.
#pragma once

#include <map>

#include "runtime/offload/outbox.hpp"

namespace smmforge::offload {

class Ticket {
 public:
  Ticket();
  Ticket(const Ticket&) = delete;
  ~Ticket();

  // Returns true if the request must go on with all that the object is made from. That is so until
  // a call has been confirmed, and again after one that was not.
  bool write(Outbox& request);

  bool is_deposited() const { return is_deposited_; }

  // The reply has come, so the leader has the object.
  void confirm() { is_deposited_ = true; }

 private:
  int64_t number_;
  bool is_deposited_ = false;
};

struct ReadTicket {
  explicit ReadTicket(Reader& request);

  int64_t owner;
  int64_t number;
  bool brings_object;
  std::span<const int64_t> held;
};

// It belongs in Task::kept.
template <class T>
class Depot {
 public:
  // Returns the ticket's object. If the request brings it, it is made anew from `arguments`.
  template <class... Arguments>
  T& object(const ReadTicket& ticket, const Arguments&... arguments) {
    std::map<int64_t, T>& own = objects_[ticket.owner];
    std::erase_if(own, [&](const auto& each) {
      return each.first == ticket.number ? ticket.brings_object
                                         : std::ranges::count(ticket.held, each.first) == 0;
    });
    if (ticket.brings_object) return own.try_emplace(ticket.number, arguments...).first->second;
    return own.at(ticket.number);
  }

 private:
  std::map<int64_t, std::map<int64_t, T>> objects_;
};

}  // namespace smmforge::offload
