#pragma once

namespace warpglass::collect::measure {

// A way of watching a GPU that holds nothing up. It needs the GPU's counters to itself, and so takes turns with other
// samplers and with measurements. Everything here throws Refusal, after which it must be stopped.
class Sampler {
 public:
  Sampler() = default;
  Sampler(const Sampler&) = delete;
  Sampler& operator=(const Sampler&) = delete;
  virtual ~Sampler() = default;

  // Whether it says something of single kernels, and not only of the whole GPU.
  virtual bool follows_kernels() const { return false; }

  // Whether the hardware's buffer has filled, after which it gathers nothing until it is stopped and started.
  virtual bool overflowed() const = 0;

  virtual void start() = 0;
  // Sends what it has gathered.
  virtual void collect() = 0;
  // Sends the rest, and frees the counters.
  virtual void stop() = 0;
};

}  // namespace warpglass::collect::measure
