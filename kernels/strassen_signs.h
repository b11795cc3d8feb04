// The seven products of one level of Strassen's algorithm.
#pragma once

namespace blindfetch {

// The sign of each quarter of the factors, the matrix and the sums. Quarters go row by row.
struct StrassenSigns {
  int factors[4];
  int matrix[4];
  int sums[4];
};

inline constexpr StrassenSigns kStrassenProducts[7] = {
    {{1, 0, 0, 1}, {1, 0, 0, 1}, {1, 0, 0, 1}},  {{0, 0, 1, 1}, {1, 0, 0, 0}, {0, 0, 1, -1}},
    {{1, 0, 0, 0}, {0, 1, 0, -1}, {0, 1, 0, 1}}, {{0, 0, 0, 1}, {-1, 0, 1, 0}, {1, 0, 1, 0}},
    {{1, 1, 0, 0}, {0, 0, 0, 1}, {-1, 1, 0, 0}}, {{-1, 0, 1, 0}, {1, 1, 0, 0}, {0, 0, 0, 1}},
    {{0, 1, 0, -1}, {0, 0, 1, 1}, {1, 0, 0, 0}},
};

}  // namespace blindfetch
