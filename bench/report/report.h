// `blindfetch-bench report`: every scheme over a grid of shapes, beside the machine's limits and
// other libraries' products.
#pragma once

#include <filesystem>
#include <ostream>
#include <vector>

#include "kernels/open_device.h"

namespace blindfetch::bench {

// The command's options. The grid has a point for each scheme, device, size, slot size and batch.
struct Report {
  std::vector<std::string> schemes;  // empty for all
  std::vector<std::string> devices;  // empty for the CPU, and a GPU if there is one
  std::vector<uint64_t> sizes;
  std::vector<uint64_t> slot_sizes;
  std::vector<size_t> batches{1, 4, 16, 64};
  size_t rounds = 3;
  double patience = 10;          // the seconds that one point of the grid may take
  DeviceOptions device;          // but for its kind
  std::filesystem::path folder;  // for the JSON, the tables and the charts; empty for none
};

// Measures the grid and prints the results, and also writes them to the folder if there is one.
// Throws kInput for a bad option before any long work.
void run_report(Report report, bool json, std::ostream& out);

}  // namespace blindfetch::bench
