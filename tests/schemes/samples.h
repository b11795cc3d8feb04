// The databases that every scheme must serve, each with keys to ask for and their right answers.
#pragma once

#include <functional>

#include "tests/support/databases.h"
#include "tests/support/devices.h"

namespace blindfetch::testing {

struct Sample {
  SharedDatabase database;
  std::vector<std::string> keys;
  std::vector<KeptAnswer> answers;  // from the input, not from the layout's own code
};

struct NamedSample {
  std::string name;
  std::function<Sample()> make;
  Effort effort = Effort::kSmall;
};

std::vector<NamedSample> samples();

// Some rows of `numbered_csv`, and a key that it lacks.
Sample numbered_table(size_t rows);
// Every record of an array of seeded bytes.
Sample every_record(size_t count, size_t record_size);
Sample array_sample(const std::string& records, size_t record_size,
                    const std::vector<size_t>& indices);

}  // namespace blindfetch::testing
