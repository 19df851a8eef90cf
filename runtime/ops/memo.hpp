// What a context remembers between operations on matrices: patterns, and plans made from them.
#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <typeindex>
#include <vector>

namespace smmforge::ops {

// What was used longest ago goes first. Any thread may use it.
class Memo {
 public:
  using Key = std::vector<uint64_t>;

  template <class T>
  std::shared_ptr<const T> find(const Key& key) {
    return std::static_pointer_cast<const T>(find(typeid(T), key));
  }

  // `bytes` is what the value holds in the back end's memory.
  template <class T>
  void keep(Key key, std::shared_ptr<const T> value, size_t bytes) {
    keep({typeid(T), std::move(key), std::move(value), bytes});
  }

  // False if there was nothing.
  bool forget_all();

 private:
  struct Entry {
    std::type_index type;
    Key key;
    std::shared_ptr<const void> value;
    size_t bytes;
  };

  std::shared_ptr<const void> find(std::type_index type, const Key& key);
  void keep(Entry entry);

  std::mutex mutex_;
  std::list<Entry> entries_;  // newest first
  size_t bytes_ = 0;
};

}  // namespace smmforge::ops
