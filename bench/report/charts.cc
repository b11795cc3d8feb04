#include "bench/report/charts.h"

#include <algorithm>
#include <array>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "schemes/api/scheme_server.h"

namespace blindfetch::bench {
namespace {

// Every name that goes into a script is one of ours: a scheme's, or a kind of device.
std::string style_of(const std::string& scheme) {
  constexpr std::array kColours{"0072B2", "D55E00", "009E73", "CC79A7", "8C564B", "7F7F7F",
                                "E69F00", "56B4E9", "6A3D9A", "A6A600", "E31A1C", "000000"};
  constexpr std::array kMarks{7, 5, 9, 11, 13, 15, 6, 4, 8, 10, 12, 2};
  const std::span<const ServerScheme> all = server_schemes();
  const auto index =
      static_cast<size_t>(std::ranges::find(all, scheme, &ServerScheme::name) - all.begin());
  return concat("linecolor rgb '#", kColours[index % kColours.size()], "' pointtype ",
                kMarks[index % kMarks.size()]);
}

// The points of each value of a field.
std::map<Json, Json> group(const Json& points, const char* field) {
  std::map<Json, Json> groups;
  for (const Json& point : points) groups[point[field]].push_back(point);
  return groups;
}

Json with_least(const Json& points, const char* field) {
  return group(points, field).begin()->second;
}
Json with_most(const Json& points, const char* field) {
  return group(points, field).rbegin()->second;
}

std::string shape_of(const Json& point) {
  return concat(format_size(point["size"]), " in slots of ", format_size(point["slot_size"]), ", ",
                point["device"].get<std::string>());
}

// A panel's curves, and their data.
class Plot {
 public:
  void add(const std::string& how, const std::string& points) {
    curves_.push_back("'-' with " + how);
    data_ += points + "e\n";
  }
  std::string script(const std::string& title) const {
    return concat("set title '", title, "'\nplot ", join(curves_), '\n', data_);
  }

 private:
  std::vector<std::string> curves_;
  std::string data_;
};

// Panels lie one under another, on logarithmic axes.
std::string chart(const std::string& settings, const std::vector<std::string>& panels) {
  return concat("set terminal svg size 760,", 400 * panels.size(),
                " font 'sans-serif,13' noenhanced background '#FFFFFF'\n"
                "set logscale xy\nunset mxtics\nunset mytics\nset grid linecolor rgb '#DDDDDD' "
                "dashtype solid\n"
                "set key outside right top Left reverse\nset pointsize 0.7\n",
                settings, "set multiplot layout ", panels.size(), ",1\n", join(panels, ""),
                "unset multiplot\n");
}

}  // namespace

std::string batch_chart(const Json& report) {
  std::vector<std::string> panels;
  for (const auto& [device, all] : group(report["points"], "device")) {
    const Json points = with_least(with_most(all, "size"), "slot_size");
    const Json limits = group(report["limits"], "device").at(device)[0];
    const double most = with_most(points, "batch")[0]["batch"];
    const double read = limits["read_gb_per_s"];
    const double multiply = limits["peak_products_per_s"].get<double>() / 4e9;
    Plot plot;
    plot.add("lines linecolor rgb '#555555' dashtype 2 title 'one read a batch'",
             concat("1 ", read, '\n', 2 * most, ' ', 2 * most * read, '\n'));
    plot.add("lines linecolor rgb '#0072B2' dashtype 3 linewidth 2 title 'multiply peak (lwe)'",
             concat("1 ", multiply, '\n', 2 * most, ' ', multiply, '\n'));
    for (const auto& [scheme, curve] : group(points, "scheme")) {
      std::string data;
      for (const Json& point : curve) data += concat(point["batch"], ' ', point["gb_per_s"], '\n');
      plot.add(concat("linespoints ", style_of(scheme), " title ", scheme), data);
    }
    panels.push_back(plot.script(shape_of(points[0])));
  }
  return chart(
      "set xlabel 'queries in a batch'\nset ylabel 'GB of database a second, over all queries'\n"
      "set logscale x 2\nset autoscale xfix\n",
      panels);
}

std::string traffic_chart(const Json& report) {
  std::vector<std::string> panels;
  for (const auto& [device, all] : group(report["points"], "device")) {
    for (const auto& [size, sized] : group(all, "size")) {
      const Json points = with_least(with_least(sized, "slot_size"), "batch");
      Plot plot;
      std::string corners;
      for (const Json& point : points) {
        const double ms = point["ms_per_query"];
        const double kb =
            (point["bytes_up"].get<double>() + point["bytes_down"].get<double>()) / 1e3;
        plot.add(concat("points ", style_of(point["scheme"]), " title ", point["scheme"]),
                 concat(ms, ' ', kb, '\n'));
        corners += concat(ms / 1.5, ' ', kb / 1.5, '\n', ms * 1.5, ' ', kb * 1.5, '\n');
      }
      plot.add("points pointtype -1 notitle", corners);  // unseen, to keep the others off the edge
      panels.push_back(plot.script(shape_of(points[0])));
    }
  }
  return chart(
      "set xlabel 'server time for a look-up, ms'\nset ylabel 'KB up and down'\nset format xy "
      "'%.10g'\n",
      panels);
}

std::string latency_chart(const Json& points) {
  Plot plot;
  const auto add_server = [&](const std::string& name, const std::string& prefix,
                              const std::string& style) {
    std::string medians;
    std::string tails;
    for (const auto& [streams, same] : group(points, "streams")) {
      const Json& point = same[0];
      const Json& rate = point[prefix + "lookups_per_s"];
      medians += concat(rate, ' ', point[prefix + "p50_ms"], '\n');
      tails += concat(rate, ' ', point[prefix + "p99_ms"], '\n');
    }
    plot.add(concat("linespoints ", style, " title '", name, ", median'"), medians);
    plot.add(concat("linespoints ", style, " dashtype 2 title '", name, ", p99'"), tails);
  };
  const std::string scheme = points[0]["scheme"];
  add_server(scheme, "", style_of(scheme));
  add_server("null server", "null_", "linecolor rgb '#555555' pointtype 6");
  // The shape ends with the device's kind, which is then "simulated".
  const char* warning = points[0]["simulated"] == true ? " H100: nothing was computed" : "";
  return chart("set xlabel 'look-ups a second'\nset ylabel 'latency, ms'\nset format xy '%.10g'\n",
               {plot.script(shape_of(points[0]) + warning)});
}

}  // namespace blindfetch::bench
