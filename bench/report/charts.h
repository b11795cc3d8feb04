// A report's charts, as scripts that make gnuplot print SVG. The report must have a point.
#pragma once

#include "bench/figures.h"

namespace blindfetch::bench {

// Throughput against batch at the largest shape, under the device's limits: a panel a device.
std::string batch_chart(const Json& report);

// Traffic against the server's time at the least batch and slot size: a panel a size.
std::string traffic_chart(const Json& report);

}  // namespace blindfetch::bench
