// Where each part of a byte matrix lies in panel order, which isa_kernels.h describes.
#pragma once

#include "base/sizes.h"
#include "kernels/cpu/isa_kernels.h"
#include "kernels/device.h"

namespace blindfetch::cpu {

// Rows are padded to whole bands, and columns to whole panels. Less than a band is padded to pairs
// of quads only, or a few wide rows would take many times their size.
inline size_t stored_rows(size_t rows) { return round_up(rows, rows < kBandRows ? 8 : kBandRows); }

// The panels of a matrix, or of a block of one.
class Panels {
 public:
  explicit Panels(const ByteMatrix& matrix)
      : words_(matrix.memory.data<uint32_t>()),
        count_(divide_up(matrix.columns, kPanelColumns)),
        bands_(divide_up(matrix.rows, kBandRows)),
        quads_(stored_rows(matrix.whole_rows) / 4) {
    words_ = quad(matrix.top, matrix.left);
  }

  size_t count() const { return count_; }
  size_t bands() const { return bands_; }
  size_t rows() const { return 4 * quads_; }

  // The word that holds `row`, a multiple of 4, and the next three rows of a column.
  uint32_t* quad(size_t row, size_t column) const {
    const size_t quads_before = (column / kPanelColumns * quads_) + (row / 4);
    return words_ + (quads_before * kPanelColumns) + (column % kPanelColumns);
  }

  const int8_t* band(size_t panel, size_t band) const {
    return reinterpret_cast<const int8_t*>(quad(band * kBandRows, panel * kPanelColumns));
  }

 private:
  uint32_t* words_;
  size_t count_;
  size_t bands_;
  size_t quads_;  // from one panel to the next
};

}  // namespace blindfetch::cpu
