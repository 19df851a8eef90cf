#include "runtime/dropin/cp2k/dense/task.hpp"

#include "runtime/ops/matrix/matrix.hpp"

namespace smmforge::cp2k {
namespace {

std::atomic<const Lapack*> loading_libraries = nullptr;

ops::Queue dense_queue(offload::Task& task) {
  auto& queue = task.kept.get<std::optional<ops::Queue>>();
  if (!queue) queue = ops::matrix_queue(task.context, nullptr, Type::kF64);
  return *queue;
}

// A piece on the GPU. Its values follow its tiles.
class StagedPiece {
 public:
  // It uploads the tiles, and with `has_values` the values too.
  StagedPiece(const ops::Queue& queue, const Piece& piece, const double* words, bool has_values)
      : piece_(piece), memory_(queue.scratch<double>(piece.tile_words() + piece.value_words())) {
    const size_t count = piece.tile_words() + (has_values ? piece.value_words() : 0);
    if (count > 0)
      queue.backend().copy_in(memory_.as(), words, count * sizeof(double), queue.stream);
  }

  std::span<const Tile> tiles() const {
    return {memory_.as<Tile>(), static_cast<size_t>(piece_.tiles)};
  }
  double* values() const { return memory_.as<double>() + piece_.tile_words(); }
  size_t value_words() const { return piece_.value_words(); }

 private:
  Piece piece_;
  Buffer memory_;
};

}  // namespace

void warm_up_dense_calls(const ops::Context& context) {
  Backend& backend = *context.backend;
  ops::warm_up_dense({&context, backend.own_stream(nullptr), Lifetime::kOwnStream});
  if (!context.settings.waits_for_kernels()) loading_libraries = &backend.lapack();
}

bool dense_libraries_are_loading() {
  const Lapack* const libraries = loading_libraries;
  return libraries != nullptr && libraries->is_opening();
}

DenseTask::DenseTask(offload::Task& task) : task_(task), queue_(dense_queue(task)) {
  timer_.emplace(task.host, "smmforge_upload");
  std::vector<Key> state_keys;
  size_t inputs = 0;
  for (offload::Reader& request : task.requests) {
    arguments_ = request.get_all<std::byte>();
    state_keys.push_back(request.get<Key>());
    results_.resize(request.get<size_t>());
    for (std::vector<Share>& shares : results_) {
      const auto piece = request.get<Piece>();
      shares.push_back({piece, request.next});
      request.next += piece.tile_words();
    }
    rooms_.push_back(const_cast<double*>(request.next));
    inputs = request.get<size_t>();
  }
  state_key_ = least_key(state_keys);
  for (const std::vector<Share>& shares : results_) check_cover(shares);
  while (inputs_.size() < inputs) inputs_.push_back(read_input());
  queue_.wait();
  timer_.emplace(task.host, "smmforge_compute");
}

Key DenseTask::least_key(const std::vector<Key>& keys) {
  const Key least = std::ranges::min(keys);
  if (least != kNoKey) keeper_ = {least >> 32};
  return least;
}

DenseMatrix DenseTask::read_input() {
  std::optional<Input> input;
  std::vector<Key> keys;
  for (offload::Reader& request : task_.requests) {
    const auto own = request.get<Input>();
    if (input && input->source != own.source) refuse("the ranks differ in what they have kept");
    input = own;
    keys.push_back(own.key);
  }
  const Key key = least_key(keys);
  if (input.value().source == Input::Source::kEarlierInput) return inputs_.at(input->earlier);
  if (input->source == Input::Source::kSent) {
    DenseMatrix sent = assemble();
    if (key != kNoKey) to_keep_.emplace(key, sent);
    return sent;
  }
  const auto& kept = task_.kept.get<KeptByKey>().objects;
  if (!kept.contains(key)) refuse("a matrix is no longer on the GPU");
  return *static_cast<const DenseMatrix*>(kept.at(key).get());
}

DenseMatrix DenseTask::assemble() {
  std::vector<Share> shares;
  for (offload::Reader& request : task_.requests) {
    const auto piece = request.get<Piece>();
    shares.push_back({piece, request.next});
    request.next += piece.tile_words() + piece.value_words();
  }
  check_cover(shares);
  const Piece& first = shares.front().piece;
  const bool is_shared = task_.leaders.size() > 1;
  const DenseMatrix whole = first.is_sparse || is_shared
                                ? DenseMatrix::constant(queue_, first.type, first.rows, first.cols)
                                : DenseMatrix(queue_, first.type, first.rows, first.cols);
  for (const Share& share : shares) {
    const StagedPiece staged(queue_, share.piece, share.tiles, true);
    spread_tiles(whole, staged.tiles(), staged.values());
  }
  return is_shared ? sum_over_pools(whole) : whole;
}

void DenseTask::check_cover(const std::vector<Share>& shares) const {
  const Piece& first = shares.front().piece;
  if (first.is_sparse) return;
  double owned = 0;
  for (const Share& share : shares) owned += static_cast<double>(share.piece.owned);
  task_.leaders.sum({&owned, 1});
  if (owned != 1.0 * first.rows * first.cols)
    refuse("a full matrix that is not shared out among its ranks is not covered");
}

DenseMatrix DenseTask::sum_over_pools(const DenseMatrix& own) const {
  constexpr size_t kMostWords = 1 << 24;
  offload::Words words(own.rows() * own.cols() * size_of(own.type()) / sizeof(double));
  own.to_host(words.data());
  for (size_t first = 0; first < words.size(); first += kMostWords)
    task_.leaders.sum(std::span(words).subspan(first, std::min(kMostWords, words.size() - first)));
  return DenseMatrix::from_host(queue_, own.type(), own.rows(), own.cols(), words.data());
}

void DenseTask::agree_on(DenseMatrix& matrix) const {
  if (task_.leaders.size() == 1) return;
  if (task_.leaders.rank() > 0) scale_and_shift(matrix, 0);
  matrix = sum_over_pools(matrix);
}

void DenseTask::agree_on(std::span<double> numbers) const {
  if (task_.leaders.rank() > 0) std::ranges::fill(numbers, 0);
  task_.leaders.sum(numbers);
}

// The results overwrite the inputs in the requests, but not their own tiles.
void DenseTask::reply(const std::vector<DenseMatrix>& results, std::span<const double> numbers) {
  queue_.wait();
  timer_.emplace(task_.host, "smmforge_download");
  for (size_t i = 0; i < results_.size(); ++i) {
    const DenseMatrix& result = results.at(i);
    std::vector<StagedPiece> staged;
    for (const auto& [piece, tiles] : results_[i]) {
      if (piece.type != result.type() || piece.rows != result.rows() || piece.cols != result.cols())
        refuse("the result does not have its matrix's shape");
      const StagedPiece& own = staged.emplace_back(queue_, piece, tiles, false);
      collect_tiles(result, own.tiles(), own.values());
    }
    for (size_t rank = 0; rank < staged.size(); ++rank) {
      const size_t words = staged[rank].value_words();
      if (words == 0) continue;
      queue_.backend().download(rooms_[rank], staged[rank].values(), words * sizeof(double),
                                queue_.stream);
      rooms_[rank] += words;
    }
  }
  task_.reply.put(keeper_);
  task_.reply.put_all(numbers);
  for (const auto& [key, matrix] : to_keep_)
    task_.kept.get<KeptByKey>().objects[key] = std::make_shared<DenseMatrix>(matrix);
}

}  // namespace smmforge::cp2k
