// The databases that every scheme must serve, each with keys to ask for and their right answers.
#pragma once

#include <functional>

#include "tests/support/databases.h"

namespace blindfetch::testing {

struct Sample {
  SharedDatabase database;
  std::vector<std::string> keys;
  std::vector<Answer> answers;  // from the input, not from the layout's own code
};

struct NamedSample {
  std::string name;
  std::function<Sample()> make;
  bool quick = false;  // small enough for the reference and the emulators
};

std::vector<NamedSample> samples();

// Some rows of `numbered_csv`, and a key that it lacks.
Sample numbered_table(size_t rows);
Sample array_sample(const std::string& records, size_t record_size,
                    const std::vector<size_t>& indices);

}  // namespace blindfetch::testing
