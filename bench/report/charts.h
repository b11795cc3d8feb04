// The benchmarks' charts, as scripts that make gnuplot print SVG. Each needs at least one point.
#pragma once

#include "bench/figures.h"

namespace blindfetch::bench {

// Returns the chart of throughput against batch size for the largest database, under the device's
// limits. It has a panel for each device.
std::string batch_chart(const Json& report);

// Returns the chart of traffic against the server's time, at the least batch and slot size. It has
// a panel for each device and database size.
std::string traffic_chart(const Json& report);

// Returns the chart of median and 99th-percentile latency against look-ups a second, for the real
// and the null server. It takes the array that `blindfetch-bench served` prints.
std::string latency_chart(const Json& points);

}  // namespace blindfetch::bench
