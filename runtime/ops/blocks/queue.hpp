// A queue is a stream of a context, with the helpers that operations on patterns and values need.
#pragma once

#include "generator/cpu/functor_family.hpp"
#include "runtime/ops/context.hpp"
#include "runtime/ops/memo.hpp"

namespace smmforge::ops {

using kernel::Index;

struct Queue {
  const Context* context;
  Stream stream;
  Lifetime lifetime;       // Arrays that outlast a call get this lifetime.
  bool remembers = false;  // It may use the context's memo, which needs the library's own stream.

  Backend& backend() const { return *context->backend; }

  // Before it gives up for want of memory, the context forgets what it remembers.
  Buffer allocate(size_t bytes, Lifetime how_long) const;

  template <class T>
  Buffer scratch(size_t count) const {
    return allocate(count * sizeof(T), Lifetime::kCall);
  }

  // These two wait for the stream.
  void wait() const { backend().synchronize(stream); }

  template <class T>
  T read(const T* from) const {
    T value{};
    backend().download(&value, from, sizeof value, stream);
    return value;
  }

  // Applies the functor to `count` items, with that many threads for each.
  template <class List, class Functor>
  ParameterSource each(const FunctorFamilyOf<List>& family, const Functor& functor, int64_t count,
                       int lanes = 1, Type type = Type::kF64) const {
    if (count == 0) return ParameterSource::kGeneric;
    const kernel::Items args = family.arguments(functor, count, lanes);
    return context->run(family.problem(args.functor, type), args, stream);
  }

  // Turns `count` numbers into the count + 1 sums before each, and waits for the last in 64 bits.
  int64_t accumulate(int* numbers, int count) const;

  // Returns what make() gave for this key before, or calls it if that is no longer known. T must
  // have a bytes() function.
  template <class T, class Make>
  std::shared_ptr<const T> remembered(Memo::Key key, const Make& make) const {
    if (!remembers) return make();
    key.push_back(backend().place(stream));
    std::shared_ptr<const T> value = context->memo->find<T>(key);
    if (value != nullptr) return value;
    value = make();
    context->memo->keep(std::move(key), value, value->bytes());
    return value;
  }
};

// Owns arrays in the back end's memory that are freed together.
class Storage {
 public:
  explicit Storage(const Queue& queue) : queue_(queue) {}
  Storage(const Queue& queue, Lifetime lifetime) : queue_{queue.context, queue.stream, lifetime} {}

  template <class T>
  T* room_for(size_t count) {
    bytes_ += count * sizeof(T);
    return buffers_.emplace_back(queue_.allocate(count * sizeof(T), queue_.lifetime))
        .template as<T>();
  }

  // Makes two arrays with one allocation, for where the GPU is idle until they are there.
  template <class Wide, class Narrow>
  std::pair<Wide*, Narrow*> room_for_both(size_t count) {
    static_assert(sizeof(Wide) % alignof(Narrow) == 0);
    char* const both = room_for<char>(count * (sizeof(Wide) + sizeof(Narrow)));
    return {reinterpret_cast<Wide*>(both), reinterpret_cast<Narrow*>(both + count * sizeof(Wide))};
  }

  template <class T>
  T* zeros(size_t count) {
    T* const array = room_for<T>(count);
    queue_.backend().clear(array, count * sizeof(T), queue_.stream);
    return array;
  }

  template <class T>
  T* copy_of(std::span<const T> values) {
    T* const array = room_for<T>(values.size());
    upload(queue_, array, values.data(), values.size_bytes());
    return array;
  }

  template <class T>
  T* copy_of(const std::vector<T>& values) {
    return copy_of(std::span(values));
  }

  size_t bytes() const { return bytes_; }

  static void upload(const Queue& queue, void* to, const void* from, size_t bytes);

 private:
  Queue queue_;
  std::vector<Buffer> buffers_;
  size_t bytes_ = 0;
};

}  // namespace smmforge::ops
