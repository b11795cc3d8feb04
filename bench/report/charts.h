// A report's charts, as scripts that make gnuplot print SVG. The report must have a point.
#pragma once

#include "bench/figures.h"

namespace blindfetch::bench {

// Returns the chart of throughput against batch size for the largest database, under the device's
// limits. It has a panel for each device.
std::string batch_chart(const Json& report);

// Returns the chart of traffic against the server's time, at the least batch and slot size. It has
// a panel for each device and database size.
std::string traffic_chart(const Json& report);

}  // namespace blindfetch::bench
