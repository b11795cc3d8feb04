#include "server/log.h"

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <nlohmann/json.hpp>

#include "base/error.h"
#include "base/text.h"

namespace blindfetch::log {
namespace {

struct Sink {
  Sink() { use(Format::kText); }

  void use(Format wanted) {
    format = wanted;
    if (format == Format::kText) {
      logger.set_pattern("%Y-%m-%d %H:%M:%S %l: %v");
    } else {
      logger.set_pattern(R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l",%v)",
                         spdlog::pattern_time_type::utc);
    }
  }

  spdlog::logger logger{"blindfetch", std::make_shared<spdlog::sinks::stderr_sink_mt>()};
  Format format = Format::kText;
  size_t rank = 0;
};

Sink& sink() {
  static Sink one;
  return one;
}

// Without the opening brace.
std::string members(std::string_view event, std::string_view message,
                    std::initializer_list<Field> fields) {
  nlohmann::ordered_json object{{"event", event}, {"message", message}};
  if (sink().rank != 0) object["rank"] = sink().rank;
  for (const Field& field : fields) {
    std::visit([&](const auto& value) { object[field.name] = value; }, field.value);
  }
  return printable_json(object.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace))
      .substr(1);
}

}  // namespace

void start(Format format, size_t rank) {
  sink().use(format);
  sink().rank = rank;
}

void write(Level level, std::string_view event, std::string_view message,
           std::initializer_list<Field> fields) {
  constexpr std::array kLevels{spdlog::level::info, spdlog::level::warn, spdlog::level::err};
  const std::string line =
      sink().format == Format::kJson
          ? members(event, message, fields)
          : (sink().rank != 0 ? concat("rank ", sink().rank, ": ") : "") + printable(message);
  sink().logger.log(kLevels.at(static_cast<size_t>(level)), spdlog::string_view_t(line));
}

}  // namespace blindfetch::log
