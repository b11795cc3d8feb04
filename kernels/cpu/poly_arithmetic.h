// Arithmetic on polynomials in the host's memory, on the calling thread.
#pragma once

#include "kernels/cpu/dispatch.h"
#include "kernels/device.h"

namespace blindfetch::cpu {

// The part of the CPU device that a client needs: it has no matrices, threads or memory of its own.
// Each function does what Device's function of that name does, and is done when it returns. Except
// for `uniform`, whose seeds are public, none branches on the values or keeps a copy of them.
class PolyArithmetic {
 public:
  // Takes the loops to run, which must outlive this object.
  explicit PolyArithmetic(const PolyKernels& isa = best_poly_kernels()) : isa_(&isa) {}

  void ntt(const RingView& ring, const Polys& polys) const;
  void inverse_ntt(const RingView& ring, const Polys& polys) const;
  void lift(const RingView& ring, const Polys& to, const Polys& from, uint32_t modulus) const;
  void uniform(const RingView& ring, const Polys& to, const Polys& seeds) const;
  static void make_factors(const RingView& ring, const Polys& polys,
                           const PolyKernels& isa = best_poly_kernels());
  void multiply(const RingView& ring, const Polys& to, const Polys& from, const Polys& factors,
                Output output) const;
  void switch_modulus(const RingView& ring, const Polys& to, const Polys& from,
                      uint32_t bits) const;
  static void pack(const BitFields& fields, Rows<uint8_t> to, Rows<const uint32_t> from);
  void unpack(const BitFields& fields, Rows<uint32_t> to, Rows<const uint8_t> from) const;

 private:
  void fill_uniform(size_t degree, uint32_t* to, const uint32_t* seed, uint32_t index,
                    uint32_t prime) const;

  const PolyKernels* isa_;
};

}  // namespace blindfetch::cpu
