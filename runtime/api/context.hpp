#pragma once

#include "runtime/backends/backend.hpp"
#include "smmforge.h"

// Code inside the project makes one directly, with settings that the C API does not offer.
struct smmforge_context {
  explicit smmforge_context(smmforge::Settings chosen);
  smmforge_context(const smmforge_context&) = delete;

  bool on_gpu() const { return settings.backend == smmforge::BackendKind::kCuda; }

  const smmforge::Settings settings;
  const std::unique_ptr<smmforge::Backend> backend;
};
