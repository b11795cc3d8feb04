// What the tests of the programs' defaults share. They use the programs alone, as a user does.
#pragma once

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "base/text.h"
#include "tests/cli/expect.h"
#include "tests/support/databases.h"

namespace blindfetch::testing {

using ::testing::HasSubstr;
using ::testing::Not;

class Defaults : public ::testing::Test {
 protected:
  // Into `database_`.
  Finished build(const std::string& name, std::string_view text,
                 const Command& options = {}) const {
    return run(Command{"blindfetch-server", "build", folder_.write(name, text), "-o", database_} +
               options);
  }

  Finished update(const Command& options) const {
    return run(Command{"blindfetch-server", "update", database_} + options);
  }

  nlohmann::json inspect() const {
    return nlohmann::json::parse(run({"blindfetch-server", "inspect", database_, "--json"}).out);
  }

  // The records that a key has in a fresh build of the text.
  nlohmann::json records(const std::string& name, std::string_view text, const std::string& key,
                         const Command& options = {}) const {
    const Served served(Command{folder_.write(name, text), "--scheme", "trivial"} + options);
    return nlohmann::json::parse(served.client({"get", "--json", "--", key}).out).at("records");
  }

  static std::vector<std::string> lines_of(const std::string& text) {
    std::vector<std::string> lines;
    std::istringstream stream(text);
    for (std::string line; std::getline(stream, line);) lines.push_back(line);
    return lines;
  }

  // "key0" and so on, one a line.
  static std::string numbered_keys(size_t count) {
    std::string keys;
    for (size_t i = 0; i < count; ++i) keys += concat("key", i, '\n');
    return keys;
  }

  // Of ASCII text, with a byte-order mark.
  static std::string utf16(std::string_view text) {
    std::string wide = "\xFF\xFE";
    for (const char c : text) wide += std::string{c, 0};
    return wide;
  }

  // A command of the shell, with the programs on its path.
  Finished shell(const std::string& script) const {
    return run({"/bin/bash", "-c", "PATH=$1:$PATH && cd \"$2\" && " + script, "bash",
                program_path(""), folder_.path()});
  }

  Folder folder_;
  std::string database_ = folder_ / "live.bfdb";
};

}  // namespace blindfetch::testing
